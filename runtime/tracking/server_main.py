"""A Prefect server that lives only as long as its standard input stays open.

The kernel closes that pipe however the parent ends, `kill -9` included. The parent writes the ids
of its flow runs there, and reads the API's address from standard output. This file runs as a
script: `server_main.py embedded|full PORT`.
"""

import asyncio
import contextlib
import gc
import os
import socket
import sys
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import uvicorn

_SHUTDOWN_SECONDS = 8
_FINAL_STATES = ["COMPLETED", "FAILED", "CRASHED"]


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
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=mode == "embedded", final=True)
    gc.freeze()
    gc.enable()
    config = uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    asyncio.run(_serve(server, listener, parent))
    os._exit(0 if server.started else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
