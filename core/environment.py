"""Setting environment variables for a while, for libraries that take no such argument."""

import contextlib
import os
import threading
from collections import Counter
from collections.abc import Iterator

_lock = threading.Lock()
_users: Counter[str] = Counter()
_before: dict[str, str | None] = {}


@contextlib.contextmanager
def variables(**values: str) -> Iterator[None]:
    """Each goes back to what it was once the last thread that needs it has left its block."""
    with _lock:
        _before.update({name: os.environ.get(name) for name in values if not _users[name]})
        _users.update(values.keys())
        os.environ.update(values)
    try:
        yield
    finally:
        with _lock:
            _users.subtract(values.keys())
            for name in (name for name in values if not _users[name]):
                os.environ.pop(name, None)
                if (value := _before.pop(name)) is not None:
                    os.environ[name] = value


def prefect_environment() -> contextlib.AbstractContextManager[None]:
    """Analytics off, and no proxy for loopback. Import and use Prefect inside this block."""
    defaults = {"DO_NOT_TRACK": "1", "PREFECT_SERVER_ANALYTICS_ENABLED": "false"}
    values = {name: os.environ.get(name, value) for name, value in defaults.items()}
    if any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in os.environ):
        direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
        is_exempt = direct == "*" or "127.0.0.1" in direct.split(",")
        values["no_proxy"] = direct if is_exempt else f"{direct},127.0.0.1".lstrip(",")
    return variables(**values)
