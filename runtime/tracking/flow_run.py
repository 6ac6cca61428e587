"""The flow run around a command's work."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from uuid import UUID

from prefect import Flow
from prefect.context import FlowRunContext
from prefect.exceptions import Abort
from prefect.settings import PREFECT_API_URL, temporary_settings
from prefect.states import Failed, State

from ...core.errors import PivotmtError, RunFailed
from ...core.recipes import Recipe, Runtime
from ...core.records import Json, Row
from ...tasks.tracked import run_as_task
from ..runner import Runner
from .background import quiet_background
from .publisher import Publisher
from .server import without_password

if TYPE_CHECKING:
    from ..run import Run

Result = TypeVar("Result")

deployed: ContextVar[bool] = ContextVar("deployed", default=False)
"""Set by our deployable flows, whose flow run is the command's own and needs no subflow."""


def inside_flow() -> bool:
    return FlowRunContext.get() is not None


def run_nested(run: "Run", name: str, body: Callable[[], Result], parameters: Json) -> Result:
    """Run within the current flow run, with its server and its logging."""
    if deployed.get():
        publisher = Publisher(run)
        publisher.rename(name)
        with _publishing(run, publisher):
            return body()
    return _Work(run, body).as_flow(name, parameters)


def run_on_server(
    url: str,
    run: "Run",
    name: str,
    body: Callable[[], Result],
    parameters: Json,
    on_start: Callable[[UUID], None] | None = None,
) -> Result:
    with temporary_settings({PREFECT_API_URL: url}), quiet_background():
        return _Work(run, body, on_start).as_flow(name, parameters)


class _Work(Generic[Result]):
    """Keeps the body's outcome out of Prefect's hands, so that no fault of a server changes it."""

    def __init__(
        self, run: "Run", body: Callable[[], Result], on_start: Callable[[UUID], None] | None = None
    ) -> None:
        self._run, self._body, self._on_start = run, body, on_start
        self._results: list[Result] = []
        self._error: BaseException | None = None

    def as_flow(self, name: str, parameters: Json) -> Result:
        shown = parameters | {"run": self._run.id}
        try:
            self._flow(name, shown)(**shown, return_state=True)
        except (Exception, Abort) as error:
            reason = without_password(str(error).partition("\n")[0] or type(error).__name__)
            if not self._results and not self._error:
                raise RunFailed(
                    f"Prefect could not start the run ({reason}). Run again, or use --no-tracking."
                ) from error
            self._run.note(f"Prefect's record of this run is incomplete ({reason}).")
        if self._error:
            raise self._error
        if not self._results:
            raise RunFailed("The run was cancelled in Prefect before it began.")
        return self._results[0]

    def _flow(self, name: str, shown: Json) -> Flow[..., State | None]:
        def work(**_: Any) -> State | None:
            return self._inside_flow()

        # The UI lists a flow's parameters by its signature.
        keywords = [inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY) for key in shown]
        work.__signature__ = inspect.Signature(keywords)  # pyright: ignore[reportFunctionMemberAccess]
        return Flow(
            work,
            name=f"pivotmt-{self._run.command}",
            flow_run_name=lambda: name,  # A string would be read as a format template.
            validate_parameters=False,
            persist_result=False,
            retries=0,
            log_prints=False,
        )

    def _inside_flow(self) -> State | None:
        publisher = Publisher(self._run)
        if self._on_start:
            self._on_start(publisher.flow_run.id)
        try:
            with _publishing(self._run, publisher):
                self._results.append(self._body())
        except Exception as error:
            self._error = error
        except BaseException:
            self._error = KeyboardInterrupt()  # In case recording the interruption fails too.
            raise
        if not publisher.connected:
            # The one way out on which Prefect does not call the server for another minute.
            raise Abort("its server went away")
        if self._error and not isinstance(self._error, PivotmtError):
            raise self._error  # A bug: its traceback belongs in the flow run's log.
        return Failed(message=str(self._error)) if self._error else None


@contextlib.contextmanager
def _publishing(run: "Run", publisher: Publisher) -> Iterator[None]:
    runner = run.runner
    run.runner = _TaskRunner(runner, publisher)
    run.watchers.append(publisher)
    try:
        with publisher:
            yield
    finally:
        run.runner = runner
        run.watchers.remove(publisher)


class _TaskRunner(Runner):
    """Makes each chunk of another runner a Prefect task."""

    def __init__(self, inner: Runner, publisher: Publisher) -> None:
        self._inner, self._publisher = inner, publisher
        self.local = inner.local

    @property
    def slots(self) -> int:
        return self._inner.slots

    def compute(
        self, name: str, stage: str, recipe: Recipe, inputs: list[Json], runtime: Runtime
    ) -> list[Row]:
        def work() -> list[Row]:
            return self._inner.compute(name, stage, recipe, inputs, runtime)

        return run_as_task(stage, name, work) if self._publisher.connected else work()
