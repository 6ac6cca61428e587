"""The runner of a tracked run: each chunk is a task run, which Prefect shows and retries."""

from collections.abc import Callable
from typing import TypeVar

from prefect.context import TaskRunContext

from ..pipeline.runner import Runner, Workers
from .stages import TASKS, Computation

Result = TypeVar("Result")

_MOST_PAUSES = 50  # Prefect takes no more, and repeats the last.


class PrefectRunner(Runner):
    def __init__(self, retries: int, workers: Workers, is_connected: Callable[[], bool]) -> None:
        super().__init__(retries, workers)
        self._is_connected = is_connected

    def call(
        self, stage: str, label: str, work: Callable[[], Result], retry: bool = True
    ) -> Result:
        # A unit's chunks are no tasks, since a large data set has millions of them.
        is_in_unit = (outer := TaskRunContext.get()) and outer.task.fn is TASKS["unit"].fn
        if is_in_unit or not self._is_connected():  # The work goes on while the server is away.
            return super().call(stage, label, work, retry)
        pauses, held = self.pauses if retry else [], Computation(work)
        task = TASKS[
            stage
        ].with_options(
            task_run_name=lambda: label,  # A string would be read as a format template.
            retries=len(pauses),
            retry_delay_seconds=pauses[:_MOST_PAUSES] or 0,
        )
        try:
            task(held)
        finally:
            if held.error:
                raise held.error from held.error.__cause__
        return held.result
