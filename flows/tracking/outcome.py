"""`@flow`: a Prefect flow that imports Prefect only for a tracked run.

A flow's parameters are its form in the Prefect UI. A deployment calls the flow with them, and
`running` checks them. A command makes the same checks first, so that a typo is told before a
server starts, and hands its checked `Request` to the same flow. Text and streams travel in the
request alone, because Prefect stores parameters.
"""

import contextlib
import inspect
import json
import signal
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from ...core.errors import RunFailed
from ...core.process import tune_process
from ...core.records import Json
from ...core.settings.load import anchor_paths
from ...pipeline.run import Run
from ...storage.runs import storable
from .. import tracking
from .server import without_password

if TYPE_CHECKING:
    import prefect
    from prefect.states import State


class Request:
    """A command's checked input. A subclass's constructor makes every check, and no long work."""

    run: Run
    name: str
    """The run's name: `translate news.txt deu→fra`."""
    parameters: Json
    """What the UI and the table `runs` show: paths and names, never text."""


# The keywords that name files, and are no settings.
_FILES = ("input", "out", "outputs", "details", "summary")

Result = TypeVar("Result")
Checked = TypeVar("Checked", bound=Request)


@dataclass
class _Call:
    """One call of a flow. Its outcome is kept here, where no fault of a server can change it."""

    request: Request | None = None
    tracked: bool = True
    server_lost: bool = False
    results: list[Any] = field(default_factory=list)
    error: BaseException | None = None


_call: ContextVar[_Call | None] = ContextVar("call", default=None)


class Flow(Generic[Result]):
    def __init__(self, fn: Callable[..., Result], name: str, run_name: str | None) -> None:
        self.fn, self.name, self.run_name = fn, name, run_name
        self.fields = set(inspect.signature(fn).parameters)

    def start(self, request: Request) -> Result:
        """Run the flow on a checked request: in Prefect, unless tracking is off."""
        settings = request.run.settings
        given = settings.model_dump(mode="json", exclude_unset=True)
        shown = json.loads(storable(json.dumps(given | request.parameters, ensure_ascii=False)))
        form = dict.fromkeys(self.fields) | self.form(shown)
        with contextlib.ExitStack() as stack:
            tracked = settings.tracking and not settings.dry_run
            tracked = tracked and stack.enter_context(tracking.connected(request.run.note))
            stack.callback(_call.reset, _call.set(call := _Call(request, tracked)))
            return self._start_in_prefect(call, request, form) if tracked else self.fn(**form)

    def form(self, arguments: Json) -> Json:
        """A command's keywords as the flow takes them: those without a field under `settings`."""
        others = {name: value for name, value in arguments.items() if name not in self.fields}
        return {name: arguments[name] for name in self.fields & set(arguments)} | {
            "settings": others
        }

    @cached_property
    def in_prefect(self) -> "prefect.Flow[..., State | None]":
        import prefect

        @prefect.flow(
            name=self.name,
            flow_run_name=self.run_name,
            persist_result=False,
            retries=0,
            log_prints=False,
        )
        @wraps(self.fn)
        def guarded(*arguments: Any, **form: Any) -> Any:
            given = inspect.signature(self.fn).bind(*arguments, **form).arguments
            return _final_state(lambda: self.fn(*arguments, **form), given)

        return cast("prefect.Flow[..., State | None]", guarded)

    def _start_in_prefect(self, call: _Call, request: Request, form: Json) -> Result:
        from prefect.exceptions import Abort

        # As a string, the name would be read as a format template.
        named = self.in_prefect.with_options(
            flow_run_name=lambda: request.name, validate_parameters=False
        )
        try:
            named(**form, return_state=True)
        except (Exception, Abort) as error:
            reason = without_password(str(error).partition("\n")[0] or type(error).__name__)
            if not call.results and not call.error:
                raise RunFailed(
                    f"Prefect could not start the run ({reason}). Run again, or use --no-tracking."
                ) from error
            request.run.note(f"Prefect's record of this run is incomplete ({reason}).")
        if call.error:
            raise call.error
        if not call.results:
            raise RunFailed("The run was cancelled in Prefect before it began.")
        return call.results[0]


def flow(name: str, run_name: str | None = None) -> Callable[[Callable[..., Result]], Flow[Result]]:
    """`run_name` is a template for a deployment's run, which has it until its checks pass."""
    return lambda fn: Flow(fn, name, run_name)


@contextlib.contextmanager
def running(check: type[Checked], form: Json) -> Iterator[Checked]:
    """A flow's first step: get the request, and record the block in DuckDB and in Prefect."""
    call = _call.get()
    assert call, "A flow runs through `start` or `in_prefect`."
    if call.request is None and _is_deployment():
        tune_process()  # The process was started for this run alone.
    request = cast(Checked, call.request) or check(**_keywords(form))
    with contextlib.ExitStack() as stack:
        if call.tracked:
            from .publisher import Publisher

            publisher = Publisher(request.run, request.name)
            stack.callback(lambda: setattr(call, "server_lost", not publisher.connected))
            stack.enter_context(publisher)
            tracking.crash_if_killed(publisher.flow_run.id)
        with request.run.recorded(request.name, request.parameters):
            yield request


def _is_deployment() -> bool:
    from prefect.runtime import deployment

    return bool(deployment.id)


def _keywords(form: Json) -> Json:
    """A field that is left empty comes from the config or the environment."""
    others = {name.replace("-", "_"): value for name, value in (form["settings"] or {}).items()}
    filled = {name: value for name, value in form.items() if value not in (None, "", [])}
    filled.pop("settings", None)
    keywords: Json = others | filled | {"tracking": True}
    if not (config := keywords.get("config")):
        return keywords
    config = Path(config).expanduser().absolute()
    return anchored(keywords, config.parent) | {"config": str(config)}


def anchored(keywords: Json, folder: Path) -> Json:
    """A command's keywords, with each relative path starting at `folder`, as a config's do."""
    texts = {key: str(v) if isinstance(v, Path) else v for key, v in keywords.items()}
    files = [key for key in _FILES if isinstance(texts.get(key), str)]
    own = {key: str(folder / Path(texts[key]).expanduser()) for key in files}
    return anchor_paths(texts, folder) | own


def _final_state(steps: Callable[[], object], form: Json) -> "State | None":
    from prefect.exceptions import Abort, TerminationSignal
    from prefect.states import Cancelled

    from .background import keep_logs_short
    from .failures import failed_state

    keep_logs_short(is_deployment := _call.get() is None and _is_deployment())
    token = _call.set(call := _call.get() or _Call())
    try:
        call.results.append(steps())
    except Exception as error:
        call.error = error
    except BaseException as error:
        call.error = KeyboardInterrupt()  # In case recording the interruption fails too.
        if isinstance(error, KeyboardInterrupt) and is_deployment:
            # The signal of a cancel looks like this once it has come through a DuckDB query.
            raise TerminationSignal(signal.SIGTERM) from None
        if not (isinstance(error, KeyboardInterrupt) and call.request):
            raise
    finally:
        _call.reset(token)
    if call.server_lost and call.request:
        # The one way out on which Prefect does not call the server for another minute.
        raise Abort("its server went away")
    if call.error is None:
        return None
    if isinstance(call.error, KeyboardInterrupt):  # Prefect would call it a crash.
        return Cancelled(message="Interrupted by Ctrl-C.")
    is_raised_later = call.request is not None
    return failed_state(call.error, form, is_raised_later)
