"""A Prefect server that lives only as long as its standard input stays open.

The kernel closes that pipe however the parent ends, `kill -9` included. The parent writes the ids
of its flow runs there, and reads the API's address from standard output. This file runs as a
script: `server_main.py embedded|full PORT`.
"""

import asyncio
import base64
import contextlib
import gc
import hmac
import os
import random
import re
import socket
import sys
import tempfile
import threading
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import uvicorn
    from starlette.responses import Response
    from starlette.types import ASGIApp, Message, Receive, Scope, Send

_BUSY_ATTEMPTS = 30
_SHUTDOWN_SECONDS = 8
_FINAL_STATES = ["COMPLETED", "FAILED", "CRASHED"]
# Prefect's UI fetches a run's artifacts once, and its log only while it sees the run at work. But
# it fetches all that it shows when its tab comes back into view, which this script pretends.
_REFRESH = """<script>
setInterval(() => {
  if (location.pathname.includes("/runs/flow-run/")) dispatchEvent(new Event("visibilitychange"));
}, 4000);
</script>"""


class _Parent:
    def __init__(self) -> None:
        self.gone = threading.Event()
        self.flow_runs: list[str] = []
        self.uninterruptible = threading.Lock()
        """Held from the first write to Prefect's database, which half a migration would ruin."""
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        # Unbuffered: a daemon thread that holds a buffer's lock aborts the interpreter's exit.
        with open(0, "rb", buffering=0, closefd=False) as pipe:
            self.flow_runs = pipe.read().decode().split()
        self.gone.set()
        if self.uninterruptible.acquire(blocking=False):
            os._exit(0)


def _patient(app: "ASGIApp") -> "ASGIApp":
    """Repeat a request that Prefect answers with 503.

    Its transactions read before they write, and SQLite refuses such a write at once if another
    came between. Prefect's Python client then asks again, but a script or a browser may not.
    """

    async def patient(scope: "Scope", receive: "Receive", send: "Send") -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        received: list[Message] = []

        async def attempt(is_last: bool) -> bool:
            replay, is_busy = received[:], False

            async def receive_again() -> "Message":
                if replay:
                    return replay.pop(0)
                received.append(await receive())
                return received[-1]

            async def send_unless_busy(message: "Message") -> None:
                nonlocal is_busy
                is_busy |= message.get("status") == 503 and not is_last
                if not is_busy:
                    await send(message)

            try:
                await app(dict(scope), receive_again, send_unless_busy)
            except Exception:  # Starlette raises the error too, once it has answered.
                if not is_busy:
                    raise
            return not is_busy

        for number in range(1, _BUSY_ATTEMPTS + 1):
            if await attempt(is_last=number == _BUSY_ATTEMPTS):
                return
            await asyncio.sleep(random.uniform(0, 0.03 * number))

    return patient


def _local_only(app: "ASGIApp") -> "ASGIApp":
    """Refuse other sites' pages, which any browser on this machine would let start runs.

    Such a page sends its own Origin or, if its name was pointed at loopback, its own Host.
    """
    from starlette.datastructures import Headers
    from starlette.responses import PlainTextResponse

    variable = "PREFECT_SERVER_CORS_ALLOWED_ORIGINS"
    trusted = {urlsplit(one.strip()).netloc for one in os.environ.get(variable, "").split(",")}
    trusted.discard("")

    def is_local(headers: Headers) -> bool:
        host = headers.get("host", "")
        origin = headers.get("origin", f"http://{host}").partition("://")[2]
        is_loopback = re.fullmatch(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", host)
        return bool(is_loopback or host in trusted) and origin in {host, *trusted}

    async def local_only(scope: "Scope", receive: "Receive", send: "Send") -> None:
        if scope["type"] == "lifespan" or is_local(Headers(scope=scope)):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            refusal = f"This server answers its own pages only. Name a proxy in {variable}."
            await PlainTextResponse(refusal, 403)(scope, receive, send)

    return local_only


def _with_reports(app: "ASGIApp") -> "ASGIApp":
    """Answer /api/reports/RUN, the link that `report_links.py` gives a run."""

    async def with_reports(scope: "Scope", receive: "Receive", send: "Send") -> None:
        asked = scope["type"] == "http" and re.fullmatch(r"/api/reports/(\d[\w-]+)", scope["path"])
        await (await _report(asked[1], scope) if asked else app)(scope, receive, send)

    return with_reports


async def _report(run: str, scope: "Scope") -> "Response":
    from prefect.settings import PREFECT_HOME, PREFECT_SERVER_API_AUTH_STRING
    from starlette.responses import HTMLResponse, PlainTextResponse

    login = base64.b64encode(PREFECT_SERVER_API_AUTH_STRING.value().encode())
    if not hmac.compare_digest(
        dict(scope["headers"]).get(b"authorization", b""), b"Basic " + login
    ):
        return PlainTextResponse("Log in.", 401, {"WWW-Authenticate": 'Basic realm="Prefect"'})
    pointer = PREFECT_HOME.value() / "pivotmt-reports" / run
    if not os.path.isfile(pointer):
        return PlainTextResponse(f"This server knows no report of run {run}.", 404)
    if scope["method"] == "HEAD":
        return HTMLResponse()
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        command = ["-P", "-m", "pivotmt", "report", run, "--db", pointer.read_bytes()]
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            *(*command, "--out", page),
            stdin=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
        )
        _, complaint = await process.communicate()
        if process.returncode:
            return PlainTextResponse(complaint, 404)
        # The page holds users' text, so its script gets no access to the API.
        headers = {"Content-Security-Policy": "sandbox allow-scripts"}
        return HTMLResponse(page.read_bytes(), headers=headers)


def _keep_run_pages_fresh() -> None:
    """Add our script to the copy of the UI that Prefect has just made for this server."""
    from prefect.settings import PREFECT_HOME

    for page in (PREFECT_HOME.value() / "ui").rglob("index.html"):
        if _REFRESH not in (html := page.read_text(encoding="utf-8")):
            page.write_text(html.replace("</body>", f"{_REFRESH}</body>"), encoding="utf-8")


async def _serve(server: "uvicorn.Server", listener: socket.socket, parent: _Parent) -> None:
    from filelock import FileLock
    from prefect.settings import get_current_settings

    # Two servers that migrate one new database at once both fail.
    with FileLock(get_current_settings().home / "pivotmt-server.lock"):
        parent.uninterruptible.acquire()
        serving = asyncio.create_task(server.serve([listener]))
        while not server.started and not serving.done():
            await asyncio.sleep(0.02)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
    if server.started:
        with contextlib.suppress(OSError):
            print(url, flush=True)
    while not parent.gone.is_set() and not serving.done():
        await asyncio.sleep(0.05)
    watchdog = threading.Timer(_SHUTDOWN_SECONDS, os._exit, [1])
    watchdog.start()
    if not serving.done():
        with contextlib.suppress(Exception):
            await _close_records(url, parent.flow_runs)
    server.should_exit = True
    await serving


async def _close_records(url: str, flow_runs: list[str]) -> None:
    from uuid import UUID

    from prefect.client.orchestration import PrefectClient
    from prefect.settings import PREFECT_API_AUTH_STRING
    from prefect.states import Crashed

    async with PrefectClient(url, auth_string=PREFECT_API_AUTH_STRING.value()) as client:
        for flow_run in flow_runs:  # Prefect refuses this for a run that has finished.
            await client.set_flow_run_state(
                UUID(flow_run), Crashed(message="The process was killed.")
            )
        # Task runs are recorded from a queue in memory: wait until they stop changing.
        before, finished = None, {"task_runs": {"state": {"type": {"any_": _FINAL_STATES}}}}
        while flow_runs:
            count = (await client.request("POST", "/task_runs/count", json=finished)).json()
            if count == before:
                break
            before = count
            await asyncio.sleep(0.2)


def main(mode: str, port: str) -> None:
    parent = _Parent()
    listener = socket.create_server(("127.0.0.1", int(port)))
    gc.disable()  # Start-up makes many objects and frees few.
    os.umask(0o077)  # What the server writes is its owner's alone, in a home that is not too.
    import uvicorn
    from prefect.context import refresh_global_settings_context

    # A script has no relative imports, and the type checker does not know the package's name.
    from pivotmt.flows.tracking import home  # pyright: ignore[reportMissingImports]

    os.environ[home.PASSWORD_VARIABLE] = os.environ["PREFECT_API_AUTH_STRING"] = home.password()
    refresh_global_settings_context()
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=mode == "embedded", final=True)
    if mode == "full":
        _keep_run_pages_fresh()
    gc.freeze()
    gc.enable()
    app = _local_only(_with_reports(_patient(app)))
    config = uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    with home.port_lock(listener.getsockname()[1]) as lock:
        asyncio.run(_serve(server, listener, parent))
    Path(lock.lock_file).unlink(missing_ok=True)
    os._exit(0 if server.started else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
