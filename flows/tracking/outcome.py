"""Running a command inside its flow, and turning how it ended into the flow run's state."""

import contextlib
import inspect
import logging
import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, cast

from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient
from prefect.context import FlowRunContext
from prefect.exceptions import Abort, Pause, TerminationSignal
from prefect.logging import get_run_logger
from prefect.states import Cancelled, State

from ...core.errors import RunFailed
from ...core.process import tune_process
from ...core.records import Json
from ...core.settings import Settings
from ...pipeline.run import Run
from ...tasks.prefect_runner import PrefectRunner
from ...tasks.workers import workers_for
from ..forms import form_of, in_words_of_form, keywords_of, keywords_of_filled, overridden_fields
from . import crash_if_killed
from .background import keep_logs_short, log_as, send_logs
from .failures import failed_state
from .names import is_typed, plain_name
from .publisher import Publisher, RunPage
from .server import without_password

FLOW_OPTIONS: dict[str, Any] = {"persist_result": False, "retries": 0, "log_prints": False}

logger = logging.getLogger("pivotmt")
keep_logs_short()  # Prefect logs a run's first lines before the flow's body begins.


class TrackedRun(Run):
    """A run whose chunks are Prefect's tasks, and whose progress shows on its flow run's page."""

    def __init__(self, command: str, settings: Settings, page: RunPage) -> None:
        self._page = page
        self._publisher: Publisher | None = None
        runner = PrefectRunner(settings.retries, workers_for(settings), lambda: self.is_connected)
        super().__init__(command, settings, runner)

    @property
    def is_connected(self) -> bool:
        return self._publisher is None or self._publisher.connected

    def status_after(self, error: BaseException) -> str:
        return "paused" if isinstance(error, Pause) else super().status_after(error)

    @contextlib.contextmanager
    def recorded(self, name: str, parameters: Json) -> Iterator[None]:
        self._publisher = Publisher(self, name, self._page)
        with self._publisher:
            crash_if_killed(self._publisher.flow_run.id)
            with super().recorded(name, parameters):
                yield


@dataclass
class _Outcome:
    """How a command ended. It is kept here, where no fault of the server can change it."""

    runs: list[TrackedRun] = field(default_factory=list)
    results: list[Any] = field(default_factory=list)
    error: BaseException | None = None

    def new_run(self, page: RunPage, command: str, settings: Settings) -> Run:
        self.runs.append(TrackedRun(command, settings, page))
        return self.runs[-1]


def start_flow(flow: Flow[..., State | None], keywords: Json) -> Any:
    """Run a flow for a caller in this process, and give the command's result or raise its error."""
    own, outcome = flow.with_options(validate_parameters=False), _Outcome()
    vars(own)["outcome"] = outcome
    try:
        own(**form_of(inspect.signature(flow.fn).parameters, keywords), return_state=True)
    except (Exception, Abort) as error:
        reason = without_password(str(error).partition("\n")[0] or type(error).__name__)
        if not outcome.results and not outcome.error:
            raise RunFailed(
                f"Prefect could not start the run ({reason}). Run again, or use --no-tracking."
            ) from error
        logger.warning(f"Prefect's record of this run is incomplete ({reason}).")
    if outcome.error:
        raise outcome.error
    if not outcome.results:
        raise RunFailed("The run was cancelled in Prefect before it began.")
    return outcome.results[0]


def run_command(work: Callable[..., object], form: Json) -> State | None:
    """A flow's body: call the command's plain function with the flow's parameters."""
    context = FlowRunContext.get()
    assert context and context.flow and context.flow_run, "Only a flow calls this."
    awaited: _Outcome | None = getattr(context.flow, "outcome", None)
    flow_run, client = context.flow_run, cast(SyncPrefectClient, context.client)
    outcome, is_deployment = awaited or _Outcome(), bool(flow_run.deployment_id)
    page = RunPage(is_typed(flow_run), str if awaited else partial(in_words_of_form, form))
    if is_deployment:  # The process was started for this run alone.
        tune_process()
        log_as(flow_run)
    if not page.keeps_name:
        flow_run.name = plain_name(context.flow.name, form)
        with contextlib.suppress(Exception):  # No fault of the server stops the work.
            client.set_flow_run_name(flow_run.id, flow_run.name)
    try:
        keywords = keywords_of(form) if awaited else _keywords_of_filled(form)
        outcome.results.append(work(partial(outcome.new_run, page), **keywords))
    except Exception as error:
        outcome.error = error
    except BaseException as error:
        outcome.error = KeyboardInterrupt()  # In case recording the interruption fails too.
        if isinstance(error, KeyboardInterrupt) and is_deployment:
            # The signal of a cancel looks like this once it has come through a DuckDB query.
            raise TerminationSignal(signal.SIGTERM) from None
        if not (isinstance(error, KeyboardInterrupt) and awaited):
            raise
    if awaited and not all(run.is_connected for run in outcome.runs):
        # This is the one way out on which Prefect does not call the server for another minute.
        raise Abort("its server went away")
    if isinstance(outcome.error, KeyboardInterrupt):  # Prefect would call it a crash.
        return Cancelled(message="Interrupted by Ctrl-C.")
    state = outcome.error and failed_state(outcome.error, form, is_raised_later=bool(awaited))
    if is_deployment:
        send_logs()
    return state


def _keywords_of_filled(form: Json) -> Json:
    for name in overridden_fields(form):
        get_run_logger().warning("The field `%s` has no effect, since `settings` sets it.", name)
    return keywords_of_filled(form)
