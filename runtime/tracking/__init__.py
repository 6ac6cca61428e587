"""Running a command as a Prefect flow: choosing the server, and starting one if need be.

Tracking only watches. Whatever happens to a server once the work has begun, the work goes on.
"""

import atexit
import logging
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from ...core.errors import RunFailed
from ...core.records import Json
from .server import LocalServer, configured_url, require_reachable

if TYPE_CHECKING:
    from ..run import Run

Result = TypeVar("Result")

logger = logging.getLogger("pivotmt")

# One for all the runs of this process, since it takes seconds to start.
_embedded: LocalServer | None = None


def run_tracked(
    run: "Run",
    name: str,
    body: Callable[[], Result],
    parameters: Json,
    warm_up: Callable[[], None] | None,
) -> Result:
    """Run `body` as the flow run `name`. `warm_up` is called while an embedded server starts."""
    if "prefect" not in sys.modules and not os.environ.get("PREFECT_API_URL"):
        _embedded_server()  # Importing Prefect to read its profile takes a while: start meanwhile.
    url = configured_url()
    from . import flow_run

    if flow_run.inside_flow():
        return flow_run.run_nested(run, name, body, parameters)
    if url:
        _stop_embedded_server()
        require_reachable(url, "--no-tracking runs without a server.")
        return flow_run.run_on_server(url, run, name, body, parameters)

    server = _embedded_server()
    if warm_up and run.runner.local:
        try:
            warm_up()
        except Exception:  # The run will meet the same fault, and knows what to do about it.
            logger.debug("Warming up failed.", exc_info=True)
    try:
        url = server.wait()
    except RunFailed as error:
        _stop_embedded_server()
        run.note(f"{error} Going on without tracking. Check PREFECT_HOME, or use --no-tracking.")
    if not url:
        return body()
    return flow_run.run_on_server(url, run, name, body, parameters, server.watch)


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
