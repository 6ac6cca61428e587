"""A Prefect task for each stage, for training, and for a data set's units.

A task is handed its work ready to run, because the same work also runs without Prefect and on
Ray's workers. What each one computes is in `models/chunks/`.
"""

from collections.abc import Callable
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import TerminationSignal
from prefect.states import Cancelled, State

from ..core.errors import PivotmtError

OPTIONS: dict[str, Any] = {
    "cache_policy": NO_CACHE,  # DuckDB is the cache.
    "persist_result": False,
    "retry_condition_fn": lambda _, __, state: not isinstance(state.data, Refused),
}


class TaskFailed(Exception):
    """Stands for a fault in Prefect's records, since the fault's own message may quote a row."""


class Refused(TaskFailed):
    """Stands for an error that is meant for the user. A retry would only repeat it."""


class Computation:
    """A function with its arguments, and afterwards its result or its error.

    Prefect searches a task's arguments and result for futures, which is slow for many rows. It
    does not look into a plain object, so users' text stays out of its sight too.
    """

    def __init__(self, function: Callable[[], Any]) -> None:
        self._function = function
        self.result: Any = None
        self.error: BaseException | None = None

    def run(self) -> State | None:
        try:
            self.result, self.error = self._function(), None
        except (KeyboardInterrupt, TerminationSignal) as interruption:
            self.error = interruption  # If it were raised, Prefect would call it a crash.
            return Cancelled()
        except Exception as fault:
            self.error = fault
            kind = Refused if isinstance(fault, PivotmtError) else TaskFailed
            raise kind(type(fault).__name__) from None
        return None


@task(**OPTIONS)
def select(work: Computation) -> State | None:
    """Race a direction's paths until the best are clear, or try each on all the sentences."""
    return work.run()


@task(**OPTIONS)
def recase(work: Computation) -> State | None:
    """Write each text in capitals as it would usually be written."""
    return work.run()


@task(**OPTIONS)
def generate(work: Computation) -> State | None:
    """Translate each text by one hop."""
    return work.run()


@task(**OPTIONS)
def ensemble(work: Computation) -> State | None:
    """Translate each sentence from all its views, or with several models, at once."""
    return work.run()


@task(**OPTIONS)
def rank(work: Computation) -> State | None:
    """Score each candidate."""
    return work.run()


@task(**OPTIONS)
def merge(work: Computation) -> State | None:
    """Write one translation from each sentence's candidates."""
    return work.run()


@task(**OPTIONS)
def align(work: Computation) -> State | None:
    """Link the words of each translation to those of its source."""
    return work.run()


@task(**OPTIONS)
def score(work: Computation) -> State | None:
    """Measure each output against its reference."""
    return work.run()


@task(**OPTIONS)
def train(work: Computation) -> State | None:
    """Train a model, or resume from its checkpoint, and save its best weights."""
    return work.run()


@task(**OPTIONS)
def unit(work: Computation) -> State | None:
    """Read, translate, check and write one shard of a data set, or one range of a large shard."""
    return work.run()


@task(**OPTIONS)
def join(work: Computation) -> State | None:
    """Make one file of the units' rows."""
    return work.run()


_STAGES = select, recase, generate, ensemble, rank, merge, align, score
TASKS = {one.name: one for one in (*_STAGES, train, unit, join)}
