"""Starting a Prefect server of our own, and asking whether one answers."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from uuid import UUID

from ...core.environment import prefect_environment
from ...core.errors import InputError, RunFailed
from .home import is_our_server, password

_START_SECONDS = 300
_STOP_SECONDS = 30
_PROBE_SECONDS = 5


def configured_url() -> str | None:
    """The server that PREFECT_API_URL or the active Prefect profile names."""
    with prefect_environment():
        from prefect.settings import get_current_settings

    return get_current_settings().api.url or None


@contextlib.contextmanager
def logged_in(url: str, *, is_started_here: bool = False) -> Iterator[None]:
    """Point Prefect at the server for the block, with our password if the server is ours."""
    from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

    settings: dict[Any, str] = {PREFECT_API_URL: url}
    # A server that was started elsewhere may have been given a password that only the user knows.
    if is_started_here or (not PREFECT_API_AUTH_STRING.value() and is_our_server(url)):
        settings[PREFECT_API_AUTH_STRING] = password()
    with temporary_settings(settings):
        yield


def why_unreachable() -> str | None:
    """Ask the server of Prefect's current settings once. None if it answers."""
    from prefect.client.orchestration import get_client
    from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

    try:
        with (
            temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}),
            get_client(sync_client=True, httpx_settings={"timeout": _PROBE_SECONDS}) as client,
        ):
            client.api_version()
    except Exception as error:  # Prefect may use either of two HTTP libraries.
        status = getattr(getattr(error, "response", None), "status_code", None)
        if isinstance(error, ValueError) and status is None:
            return "it is not Prefect's API, whose address ends in /api"
        if status == 401:
            return "HTTP 401: set PREFECT_API_AUTH_STRING to its name:password"
        return f"HTTP {status}" if status else without_password(str(error) or type(error).__name__)
    return None


def require_reachable(url: str, way_out: str) -> None:
    if reason := why_unreachable():
        raise InputError(
            f"Cannot reach the Prefect server at {without_password(url)} ({reason}). Start it, or "
            f"correct PREFECT_API_URL or the Prefect profile. {way_out}"
        )


def without_password(text: str) -> str:
    return re.sub(r"//[^/\s]*@", "//", text)


class LocalServer:
    """A server on loopback that cannot outlive this process. It starts in the background.

    With `ui_port` it has the UI and the scheduler; without, it is Prefect's embedded API alone.
    """

    def __init__(self, ui_port: int | None = None) -> None:
        self._url = ""
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        if ui_port is None:
            arguments = ["embedded", "0"]
            own = {"PREFECT_UI_ENABLED": "false", "PREFECT_API_BLOCKS_REGISTER_ON_START": "false"}
        else:
            arguments = ["full", str(ui_port)]
            own = _full_server_settings(ui_port)
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("server_main.py"), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
            env=own | dict(os.environ),
            start_new_session=True,  # After Ctrl-C it is still needed, to record the end.
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def wait(self) -> str:
        """The API's address, once it answers."""
        if not self._url:
            assert self._process.stdout
            timer = threading.Timer(_START_SECONDS, self._process.kill)
            timer.daemon = True
            timer.start()
            lines = (line.decode(errors="replace").strip() for line in self._process.stdout)
            self._url = next((line for line in lines if line.startswith("http://")), "")
            timer.cancel()
        if not self._url:
            raise RunFailed(f"Prefect's server did not start ({self.last_words()}).")
        return self._url

    def last_words(self) -> str:
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines() or ["no message"]
        errors = [line for line in lines if re.match(r"[\w.]+(Error|Exception)\b", line)]
        return without_password((errors or lines)[-1])

    def watch(self, flow_run: UUID) -> None:
        """Have the run marked as crashed if this process ends before it does."""
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.write(f"{flow_run}\n".encode())

    def stop(self) -> None:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.close()
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._process.stdout.close()
        self._log.close()


def _full_server_settings(port: int) -> dict[str, str]:
    from prefect.settings import get_current_settings

    address = f"http://127.0.0.1:{port}"
    return {
        "PREFECT_SERVER_API_PORT": str(port),
        "PREFECT_UI_URL": address,
        "PREFECT_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # By default the UI is copied into Prefect's installed package, which may be read-only.
        "PREFECT_UI_STATIC_DIRECTORY": str(get_current_settings().home / "ui"),
        # By default a run that waits for its turn asks only every 30 s.
        "PREFECT_SERVER_DEPLOYMENTS_CONCURRENCY_SLOT_WAIT_SECONDS": "5",
        # With leases in memory, a deployment that was running at a crash stays blocked for good.
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": (
            "prefect.server.concurrency.lease_storage.filesystem"
        ),
    }
