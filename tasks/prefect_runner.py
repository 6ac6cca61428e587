"""`@task`: a Prefect task that imports Prefect only when a tracked run calls it."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

from ..core.errors import PivotmtError

Result = TypeVar("Result")

BACKOFF_SECONDS = 1.0


class _TaskFailed(Exception):
    """Stands for a task's fault in Prefect's records."""


class Task(Generic[Result]):
    def __init__(self, fn: Callable[..., Result], name: str) -> None:
        self.fn, self.name = fn, name

    def run(self, arguments: tuple[Any, ...], label: str, retries: int, tracked: bool) -> Result:
        """Call it, and after a fault again. A `PivotmtError` would recur, so it is not retried."""
        pauses = [BACKOFF_SECONDS * 2**retry for retry in range(retries)]
        if tracked:
            return self._in_prefect(label, pauses, partial(self.fn, *arguments))
        for pause in pauses:
            try:
                return self.fn(*arguments)
            except PivotmtError:
                raise
            except Exception:
                time.sleep(pause)
        return self.fn(*arguments)

    def _in_prefect(self, label: str, pauses: list[float], work: Callable[[], Result]) -> Result:
        import prefect
        from prefect.cache_policies import NO_CACHE
        from prefect.exceptions import TerminationSignal
        from prefect.states import Cancelled
        from prefect.utilities.annotations import quote

        interruptions: list[BaseException] = []
        faults: list[Exception] = []

        # Prefect searches every argument and result for futures, which is slow for many rows.
        # It looks neither into a `partial` nor into a `quote`.
        @prefect.task(
            name=self.name,
            description=self.fn.__doc__,
            task_run_name=lambda: label,  # A string would be read as a format template.
            retries=len(pauses),
            retry_delay_seconds=pauses[:50] or None,  # Prefect takes no more, and repeats the last.
            retry_condition_fn=lambda *_: not (faults and isinstance(faults[-1], PivotmtError)),
            cache_policy=NO_CACHE,  # DuckDB is the cache.
            persist_result=False,
        )
        def call(work: Callable[[], Result]) -> Any:
            try:
                return quote(work())
            except (KeyboardInterrupt, TerminationSignal) as interruption:
                interruptions.append(interruption)  # Prefect would call it a crash.
                return Cancelled()
            except Exception as fault:  # Its message may quote a row, so Prefect gets its kind.
                faults.append(fault)
                raise _TaskFailed(type(fault).__name__) from None

        try:
            return call(work).unquote()
        except _TaskFailed:
            raise faults[-1] from faults[-1].__cause__
        finally:
            if interruptions:
                raise interruptions[0] from None


def task(fn: Callable[..., Result]) -> Task[Result]:
    return Task(fn, fn.__name__)
