"""What our own servers keep in `PREFECT_HOME`: their password, their ports and their history."""

import re
import secrets
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from ...core.environment import prefect_environment
from ...core.errors import RunFailed

if TYPE_CHECKING:
    from prefect.settings import Settings

PASSWORD_VARIABLE = "PREFECT_SERVER_API_AUTH_STRING"


def password_file() -> Path | None:
    """None where Prefect's own setting gives the password."""
    settings = _settings()
    return None if settings.server.api.auth_string else settings.home / "pivotmt-password"


def password() -> str:
    """The `name:password` of our servers. The first call makes one."""
    settings = _settings()
    if given := settings.server.api.auth_string:
        return given.get_secret_value()
    path = password_file()
    assert path
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists() or not path.read_text().strip():
                # A temporary file is its owner's alone from its first moment.
                with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
                    draft.write(f"pivotmt:{secrets.token_urlsafe(24)}\n")
                Path(draft.name).replace(path)
            return path.read_text().strip()
    except OSError as error:
        raise RunFailed(f"Cannot keep a password in {path} ({error.strerror}).") from error


def port_lock(port: int | str) -> FileLock:
    """A server of ours holds this while it listens. The next to take its port will not."""
    return FileLock(_settings().home / "pivotmt-ports" / str(port))


def is_our_server(url: str | None) -> bool:
    """Told without asking the server, since one of somebody else must never see our password."""
    address = re.fullmatch(r"http://(?:127\.0\.0\.1|localhost):(\d+)/api/?", url or "")
    if not address or not Path((lock := port_lock(address[1])).lock_file).exists():
        return False
    try:
        with lock.acquire(timeout=0.05, poll_interval=0.01):
            return False
    except Timeout:
        return True


def history_file() -> Path | None:
    """The SQLite file of our servers. None if they were given a database of another kind."""
    url = _settings().server.database.connection_url
    kind, _, name = (url.get_secret_value() if url else "").partition(":///")
    return Path(name) if kind.startswith("sqlite") else None


def may_quote_text(asked: bool | None) -> bool:
    """Whether the current server may be sent text. Unasked, only one that `forget` reaches may."""
    from prefect.settings import get_current_settings

    if asked is not None:
        return asked
    return is_our_server(get_current_settings().api.url) and history_file() is not None


def _settings() -> "Settings":
    """As a server that starts now would read them, whatever this process has overridden."""
    with prefect_environment():
        from prefect.settings import Settings

    return Settings()
