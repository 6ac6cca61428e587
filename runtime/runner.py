"""Where a chunk is computed, and what happens when that fails."""

import logging
import time
from collections.abc import Callable

from ..core.errors import PivotmtError
from ..core.recipes import Recipe, Runtime
from ..core.records import Failure, Json, Row
from ..core.settings import Settings
from ..tasks import run_task

BACKOFF_SECONDS = 1.0
# After this many rows fail alone with none succeeding, the fault is not a row's.
_MOST_LONE_FAILURES = 8

logger = logging.getLogger("pivotmt")


class Runner:
    """Computes chunks in this process. Subclasses make them Prefect tasks, or send them away."""

    local = True
    """Whether the models work in this process."""

    @property
    def slots(self) -> int:
        """How many chunks may be in flight at once. Asked only when there is work."""
        return 1

    def compute(
        self, name: str, stage: str, recipe: Recipe, inputs: list[Json], runtime: Runtime
    ) -> list[Row]:
        return run_task(stage, recipe, inputs, runtime)

    def close(self) -> None:
        """Stop whatever was started."""


def runner_for(settings: Settings) -> Runner:
    """It starts nothing before the first chunk."""
    if settings.runner == "local" and not settings.ray_address:
        return Runner()
    from .ray_runner import RayRunner

    return RayRunner(settings)


def with_recovery(
    compute: Callable[[list[Json]], list[Row]], inputs: list[Json], retries: int
) -> list[Row]:
    """Retry with backoff, then halve the chunk until the rows at fault stand alone.

    A `PivotmtError` is about the settings or the whole run, so it passes through at once.
    """
    outcome = _attempt(compute, inputs)
    for retry in range(retries):
        if not isinstance(outcome, Failure):
            break
        time.sleep(BACKOFF_SECONDS * 2**retry)
        outcome = _attempt(compute, inputs)
    if not isinstance(outcome, Failure):
        return outcome

    rows: list[Row] = []
    pending = _halves(inputs) if len(inputs) > 1 else []
    lone_failures = 0
    while pending and lone_failures < _MOST_LONE_FAILURES:
        part = pending.pop(0)
        result = _attempt(compute, part)
        if not isinstance(result, Failure):
            rows += result
            lone_failures = 0
        elif len(part) > 1:
            pending = _halves(part) + pending
        else:
            rows.append(result)
            lone_failures += 1
    return rows + [outcome] * (len(inputs) - len(rows))


def _attempt(compute: Callable[[list[Json]], list[Row]], inputs: list[Json]) -> list[Row] | Failure:
    try:
        return compute(inputs)
    except PivotmtError:
        raise
    except Exception as error:
        logger.debug("A chunk of %d rows failed.", len(inputs), exc_info=True)
        return Failure(f"{type(error).__name__}: {error}".partition("\n")[0])


def _halves(inputs: list[Json]) -> list[list[Json]]:
    return [inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]]
