"""Choosing the Prefect server for a run, and starting one if need be.

Whatever happens to a server once the work has begun, the work goes on.
"""

import atexit
import contextlib
import importlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from uuid import UUID

from ...core.environment import prefect_environment
from ...core.errors import RunFailed
from .server import LocalServer, configured_url, logged_in, require_reachable

# One for all the runs of this process, since it takes seconds to start.
_embedded: LocalServer | None = None
# Threads take turns to start it, and to import Prefect, whose modules import each other in circles.
_starting = threading.Lock()


@contextlib.contextmanager
def connected(warn: Callable[[str], None]) -> Iterator[bool]:
    """Point Prefect at a server for the block. Gives False if the embedded one cannot start."""
    with prefect_environment():
        with _starting:
            if "prefect" not in sys.modules and not os.environ.get("PREFECT_API_URL"):
                _embedded_server()  # Importing Prefect takes a while: let it start meanwhile.
            for name in ("prefect.flow_engine", "prefect.task_engine"):
                importlib.import_module(name)
            from prefect.context import FlowRunContext

            from .background import sending_to

            # A subflow of the caller's is on the caller's server.
            is_subflow = FlowRunContext.get() is not None
            url = None if is_subflow else _configured_url() or _embedded_url(warn)
            is_embedded = _embedded is not None
        with contextlib.ExitStack() as stack:
            if url:
                stack.enter_context(logged_in(url, is_started_here=is_embedded))
                stack.enter_context(sending_to(url))
            yield is_subflow or bool(url)


def crash_if_killed(flow_run: UUID) -> None:
    """Have the embedded server mark the run as crashed if this process ends before it does."""
    if _embedded:
        _embedded.watch(flow_run)


def _configured_url() -> str | None:
    if url := configured_url():
        _stop_embedded_server()
        with logged_in(url):
            require_reachable(url, "--no-tracking runs without a server.")
    return url


def _embedded_url(warn: Callable[[str], None]) -> str | None:
    try:
        return _embedded_server().wait()
    except RunFailed as error:
        _stop_embedded_server()
        warn(f"{error} Going on without tracking. Check PREFECT_HOME, or use --no-tracking.")
        return None


def _embedded_server() -> LocalServer:
    global _embedded
    if _embedded is None or not _embedded.alive:
        _stop_embedded_server()
        _embedded = LocalServer()
    return _embedded


@atexit.register
def _stop_embedded_server() -> None:
    global _embedded
    if _embedded is not None:
        server, _embedded = _embedded, None
        server.stop()
