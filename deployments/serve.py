"""Serving deployments on their schedules, with a Prefect server unless one is configured."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import UUID

from ..core.environment import prefect_environment
from ..core.errors import InputError, PivotmtError, RunFailed
from ..core.records import Json
from ..core.settings import Settings
from ..core.settings.load import load_settings
from ..flows.forms import with_plain_boxes
from ..flows.start import FLOWS
from ..flows.tracking.home import PASSWORD_VARIABLE, is_our_server, password_file
from ..flows.tracking.server import (
    LocalServer,
    configured_url,
    logged_in,
    require_reachable,
    without_password,
)
from .schedules import Deployment, read_deployments

if TYPE_CHECKING:
    from prefect.deployments.runner import RunnerDeployment


Announce = Callable[[str, str | None, Sequence[Deployment]], None]
"""Is told the UI's address, where our own server's password is, and what is served."""

logger = logging.getLogger("pivotmt")


def serve(config: Path | None, port: int, flags: Json, announce: Announce) -> None:
    """Serve until Ctrl-C or SIGTERM. `announce` is called when all is ready."""
    with prefect_environment(), contextlib.ExitStack() as stack:
        from prefect.settings import PREFECT_UI_URL, temporary_settings

        url, deployments = configured_url(), read_deployments(config, flags)
        server = None
        if url:
            stack.enter_context(logged_in(url))
            require_reachable(url, "With none configured, `pivotmt serve` starts its own.")
        else:
            server = stack.enter_context(contextlib.closing(_KeptServer(_free_port(port))))
            url = server.wait()
            ui = url.removesuffix("/api")
            stack.enter_context(logged_in(url, is_started_here=True))
            stack.enter_context(temporary_settings({PREFECT_UI_URL: ui}))
        login = str(password_file() or PASSWORD_VARIABLE) if is_our_server(url) else None
        address = without_password(PREFECT_UI_URL.value() or url)
        try:
            asyncio.run(_serve(deployments, server, lambda: announce(address, login, deployments)))
        except PivotmtError:
            raise
        except Exception as error:
            logger.debug("Serving failed.", exc_info=True)
            raise RunFailed(f"Serving stopped: {_reason(error)}. Check the server.") from error


def _reason(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return without_password(str(error).partition("\n")[0].rstrip(".") or type(error).__name__)


def _free_port(port: int) -> int:
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            return probe.getsockname()[1]
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on port {port} ({getattr(error, 'strerror', None) or error}). Choose "
            "another with --port. If a Prefect server is there, use it by setting "
            f"PREFECT_API_URL=http://127.0.0.1:{port}/api."
        ) from None


class _KeptServer:
    """Our own server, started again if it dies. Prefect's clients wait a minute for that."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._server = LocalServer(port)

    def wait(self) -> str:
        return self._server.wait()

    async def keep(self) -> None:
        while True:
            await asyncio.sleep(1)
            if not self._server.alive:
                logger.warning("The Prefect server died. Starting it again.")
                self._server.stop()
                self._server = LocalServer(self._port)
                await asyncio.to_thread(self._server.wait)

    def close(self) -> None:
        self._server.stop()


async def _serve(
    deployments: Sequence[Deployment], server: _KeptServer | None, on_ready: Callable[[], None]
) -> None:
    from prefect.runner import Runner

    from .turns import drop_overlapping_runs

    if not {"PREFECT_LOGGING_LEVEL", "PREFECT_DEBUG_MODE"} & set(os.environ):
        # These speak of each run's process, under an id or a name that the run does not keep.
        for name in ("prefect.runner.state_proposer", "prefect.flow_runs.runner"):
            logging.getLogger(name).setLevel(logging.WARNING)
    # A run that is fetched ahead of its time would take the deployment's one slot early.
    runner = Runner(name="pivotmt", prefetch_seconds=0, limit=None)
    ids = [await runner.aadd_deployment(await _for_prefect(one)) for one in deployments]
    if server:
        await _crash_leftovers(ids)
    signal.signal(signal.SIGINT, runner.handle_sigterm)
    on_ready()
    keeping = asyncio.create_task(server.keep()) if server else None
    if keeping:
        keeping.add_done_callback(lambda task: task.cancelled() or runner.handle_sigterm())
    dropping = asyncio.create_task(drop_overlapping_runs(ids))
    await runner.start()
    dropping.cancel()
    if keeping and not keeping.cancel():
        keeping.result()


async def _for_prefect(deployment: Deployment) -> "RunnerDeployment":
    from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
    from prefect.schedules import Cron, Interval
    from prefect.types.entrypoint import EntrypointType

    flow, schedules = FLOWS.load(deployment.command), []
    if deployment.cron:
        schedules.append(Cron(deployment.cron, timezone=deployment.timezone))
    elif deployment.interval:
        schedules.append(Interval(deployment.interval, timezone=deployment.timezone))
    served = await flow.ato_deployment(
        deployment.name,
        description=deployment.description,
        parameters=_parameters(flow.parameters.properties, deployment.arguments),
        schedules=schedules,
        concurrency_limit=ConcurrencyLimitConfig(
            limit=1, collision_strategy=ConcurrencyLimitStrategy.ENQUEUE
        ),
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    served.entrypoint = f"pivotmt.flows.deployable.{deployment.command}"
    form = served._parameter_openapi_schema  # Prefect has no public way to give one.
    form.properties = with_plain_boxes(form.properties)
    return served


def _parameters(fields: Collection[str], arguments: Json) -> Json:
    """A form's values, each in the type that the form expects: a list for `"a,b"`, say."""
    given = {key: value for key, value in arguments.items() if key in Settings.model_fields}
    typed = arguments | load_settings(given).model_dump(mode="json", include=set(given))
    others = {name: value for name, value in typed.items() if name not in fields}
    return {name: value for name, value in typed.items() if name in fields} | {"settings": others}


async def _crash_leftovers(deployments: Sequence[UUID]) -> None:
    """Runs that were at work when an earlier `serve` was killed still hold their slots."""
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import FlowRunFilter
    from prefect.states import Crashed

    unfinished = FlowRunFilter.model_validate(
        {
            "deployment_id": {"any_": deployments},
            "state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}},
        }
    )
    async with get_client() as client:
        for run in await client.read_flow_runs(flow_run_filter=unfinished):
            crashed = Crashed(message="`pivotmt serve` was killed during this run.")
            await client.set_flow_run_state(run.id, crashed, force=True)
