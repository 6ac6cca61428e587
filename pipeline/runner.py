"""Where a task runs, and how the rows at fault are found when a chunk keeps failing."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from ..core.errors import PivotmtError
from ..core.recipes import Recipe, Runtime
from ..core.records import Failure, Json, Row
from ..tasks import CHUNK_TASKS
from ..tasks.prefect_runner import Task

Result = TypeVar("Result")

# After this many rows fail alone with none succeeding, the fault is not a row's.
_MOST_LONE_FAILURES = 8

logger = logging.getLogger("pivotmt")


class Runner:
    """Runs tasks in this process. `RayRunner` sends the chunks away."""

    def __init__(self, retries: int) -> None:
        self.retries = retries
        self.is_tracked: Callable[[], bool] = lambda: False
        """Whether Prefect is listening just now."""

    @property
    def slots(self) -> int:
        """How many chunks may be in flight at once. Asked only when there is work."""
        return 1

    def task_for(self, stage: str) -> Task[list[Row]]:
        return CHUNK_TASKS.load(stage)

    def close(self) -> None:
        """Stop whatever was started."""

    def call(self, task: Task[Result], label: str, *arguments: Any) -> Result:
        return task.run(arguments, label, self.retries, self.is_tracked())

    def compute(
        self, stage: str, label: str, recipe: Recipe, inputs: list[Json], runtime: Runtime
    ) -> list[Row]:
        """One chunk. If its retries fail too, halve it until the rows at fault stand alone."""
        task = self.task_for(stage)
        rows: list[Row] = []
        pending, lone_failures = [inputs], 0
        while pending:
            part = pending.pop(0)
            name, retries = label, self.retries
            if part is not inputs:
                name, retries = f"{label}, rows {len(rows) + 1}–{len(rows) + len(part)}", 0
            try:
                rows += task.run((recipe, part, runtime), name, retries, self.is_tracked())
                lone_failures = 0
            except PivotmtError:
                raise
            except Exception as error:
                logger.debug("A chunk of %d rows failed.", len(part), exc_info=True)
                if len(part) > 1:
                    pending[:0] = [part[: len(part) // 2], part[len(part) // 2 :]]
                    continue
                rows.append(Failure(f"{type(error).__name__}: {error}".partition("\n")[0]))
                lone_failures += 1
                if lone_failures == _MOST_LONE_FAILURES:
                    return rows + rows[-1:] * (len(inputs) - len(rows))
        return rows
