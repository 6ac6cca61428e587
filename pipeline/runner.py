"""Computing a chunk: where it runs, its retries, and finding the rows at fault if it fails."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from ..core.errors import PivotmtError
from ..core.recipes import Recipe, Runtime
from ..core.records import Failure, Json, Row
from ..models.chunks import CHUNKS

Result = TypeVar("Result")
Compute = Callable[[Recipe, list[Json], Runtime], list[Row]]

BACKOFF_SECONDS = 1.0
# After this many rows fail alone with none succeeding, the fault is not a row's.
_MOST_LONE_FAILURES = 8

logger = logging.getLogger("pivotmt")


class Workers:
    """Where chunks are computed: here, in this process. `RayWorkers` sends them away."""

    are_local = True
    lost = 0
    """How many workers have died."""

    @property
    def slots(self) -> int:
        """How many chunks may be in flight at once. It is asked only when there is work."""
        return 1

    def function_for(self, stage: str) -> Compute:
        return CHUNKS.load(stage)

    def run(self, work: Callable[[], Result]) -> Result:
        """Do a whole job on one worker, such as a data set's unit. The job must pickle."""
        return work()

    def close(self) -> None:
        """Stop whatever was started."""


class Runner:
    """The local runner, which retries by itself. `PrefectRunner` leaves that to Prefect's tasks."""

    def __init__(self, retries: int, workers: Workers | None = None) -> None:
        self.pauses = [BACKOFF_SECONDS * 2**retry for retry in range(retries)]
        self.workers = workers or Workers()

    def close(self) -> None:
        self.workers.close()

    def call(
        self, stage: str, label: str, work: Callable[[], Result], retry: bool = True
    ) -> Result:
        """Do the work, and after a fault again. A `PivotmtError` would only recur."""
        for pause in self.pauses if retry else []:
            try:
                return work()
            except PivotmtError:
                raise
            except Exception:
                time.sleep(pause)
        return work()

    def compute(
        self, stage: str, label: str, recipe: Recipe, inputs: list[Json], runtime: Runtime
    ) -> list[Row]:
        """One chunk. If its retries fail too, halve it until the rows at fault stand alone."""
        function = self.workers.function_for(stage)
        rows: list[Row] = []
        pending, lone_failures = [inputs], 0
        while pending:
            part = pending.pop(0)
            is_whole = part is inputs
            name = label if is_whole else f"{label}, rows {len(rows) + 1}–{len(rows) + len(part)}"
            try:
                rows += self.call(stage, name, partial(function, recipe, part, runtime), is_whole)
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
