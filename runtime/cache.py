"""The one caching function: key the inputs, compute the missing, commit chunk by chunk."""

import contextvars
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING, NamedTuple

from ..core.recipes import Recipe, Runtime
from ..core.records import Failure, Json, Row
from ..core.stages import Stage
from ..storage.rows import NewRow, find_rows, store_rows
from .runner import with_recovery

if TYPE_CHECKING:
    from .run import Run

NOT_COMPUTED = Failure("not computed in a dry run")


@dataclass(frozen=True)
class Plan:
    """How to compute the missing rows. None of it may change a result."""

    label: str = ""
    """Follows the stage's name in task names and progress bars: `deu→eng`."""
    chunk_size: int = 256
    """Rows committed together. A chunk should hold a second of work or more."""
    sort: bool = True
    """False keeps neighbours together, for inputs that share work."""
    concurrency: int = 1
    """Chunks in flight at once, for tasks that mostly wait."""
    runtime: Runtime | None = None
    """By default the run's own."""
    compute: Callable[[list[Json]], list[Row]] | None = None
    """Computes a chunk in the flow itself, for a stage that is made of other stages."""
    admit: Callable[[list[Json]], Failure | None] | None = None
    """Asked just before a chunk starts. A Failure withholds it, and is given for its rows."""
    on_chunk: Callable[[list[Json], list[Row]], None] | None = None
    """Told each chunk's inputs and results, once they are committed."""
    stand_in: Callable[[Json], Row] | None = None
    """A dry run's guess at a missing row, so that later stages can be counted too."""


class _Chunk(NamedTuple):
    keys: list[bytes]
    inputs: list[Json]
    rows: list[Row]
    seconds: float


def cached(
    run: "Run", stage: Stage, recipe: Recipe, inputs: Sequence[Json], plan: Plan
) -> list[Row]:
    """A result or a failure per input. Equal inputs share one result object: do not change it."""
    keys = recipe.keys(inputs)
    window = run.window[stage]
    missing = {key: item for key, item in zip(keys, inputs, strict=True) if key not in window}
    for key, stored in find_rows(run.database, stage.table, list(missing)).items():
        del missing[key]
        run.use(stage, key, stored.output, stored.seconds)
        run.counts[stage].cached += stored.run != run.id
    if run.settings.dry_run:
        for key, item in missing.items():
            window[key] = plan.stand_in(item) if plan.stand_in else NOT_COMPUTED
        run.counts[stage].missing += len(missing)
    elif missing:
        started = time.perf_counter()
        try:
            _compute_missing(run, stage, recipe, missing, plan)
        finally:
            run.counts[stage].seconds += time.perf_counter() - started
    return [window[key] for key in keys]


def _compute_missing(
    run: "Run", stage: Stage, recipe: Recipe, missing: dict[bytes, Json], plan: Plan
) -> None:
    label = f"{stage.name} {plan.label}".strip()
    done = 0
    run.report_stage(label, done, len(missing))
    for chunks in _computed_chunks(run, stage, recipe, missing, plan, label):
        _commit(run, stage, recipe, chunks)
        for chunk in chunks:
            if plan.on_chunk:
                plan.on_chunk(chunk.inputs, chunk.rows)
            done += len(chunk.keys)
        run.report_stage(label, done, len(missing))


def _commit(run: "Run", stage: Stage, recipe: Recipe, chunks: list[_Chunk]) -> None:
    results: list[NewRow] = []
    for chunk in chunks:
        for key, item, row in zip(chunk.keys, chunk.inputs, chunk.rows, strict=True):
            if isinstance(row, Failure):
                run.fail(stage, key, row)
            else:
                results.append(NewRow(key, item, row, chunk.seconds / len(chunk.keys)))
    store_rows(run.database, stage.table, recipe, results, run.id)
    for result in results:
        run.use(stage, result.key, result.output, result.seconds)
    run.counts[stage].computed += len(results)


def _computed_chunks(
    run: "Run", stage: Stage, recipe: Recipe, missing: dict[bytes, Json], plan: Plan, label: str
) -> Iterator[list[_Chunk]]:
    """The chunks that have landed, each time that some have."""
    # Longest first: similar lengths batch well, and a lack of memory shows at once.
    keys = sorted(missing, key=lambda key: -len(str(missing[key]))) if plan.sort else list(missing)
    workers = 1 if plan.compute else run.runner.slots
    count = max(math.ceil(len(keys) / plan.chunk_size), min(workers, len(keys)))
    groups = [keys[len(keys) * i // count : len(keys) * (i + 1) // count] for i in range(count)]

    def start(number: int, group: list[bytes]) -> Callable[[], _Chunk]:
        inputs = [missing[key] for key in group]
        refusal = plan.admit(inputs) if plan.admit else None

        def attempt(part: list[Json]) -> list[Row]:
            name = f"{label} {number}/{count}"
            return run.runner.compute(name, stage.name, recipe, part, plan.runtime or run.runtime)

        def work() -> _Chunk:
            began = time.perf_counter()
            if refusal:
                rows: list[Row] = [refusal] * len(inputs)
            elif plan.compute:
                rows = plan.compute(inputs)
            else:
                rows = with_recovery(attempt, inputs, run.settings.retries)
            return _Chunk(group, inputs, rows, time.perf_counter() - began)

        return work

    jobs = (start(number, group) for number, group in enumerate(groups, 1))
    slots = 1 if plan.compute else max(plan.concurrency, workers)
    return ([work()] for work in jobs) if slots == 1 else _concurrently(jobs, slots)


def _concurrently(jobs: Iterator[Callable[[], _Chunk]], slots: int) -> Iterator[list[_Chunk]]:
    """Chunks as they finish. After an error none starts, yet those in flight are still given."""
    landed: SimpleQueue[_Chunk | BaseException] = SimpleQueue()

    def fly(work: Callable[[], _Chunk]) -> None:
        try:
            landed.put(work())
        except BaseException as error:
            landed.put(error)

    flying, errors = 0, []
    while True:
        while not errors and flying < slots and (work := next(jobs, None)):
            # A daemon, so that Ctrl-C need not wait for a stalled request.
            Thread(target=contextvars.copy_context().run, args=(fly, work), daemon=True).start()
            flying += 1
        if not flying:
            break
        outcomes = [landed.get() for _ in range(max(landed.qsize(), 1))]
        flying -= len(outcomes)
        errors += [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
        yield [outcome for outcome in outcomes if isinstance(outcome, _Chunk)]
    if errors:
        raise errors[0]
