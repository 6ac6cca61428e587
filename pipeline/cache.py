"""The one caching function: key the inputs, compute the missing, and commit as it goes."""

import contextlib
import contextvars
import math
import operator
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import NamedTuple

from ..core.recipes import Recipe, Runtime
from ..core.records import Failure, Json, Row
from ..core.settings import Settings
from ..core.stages import ENSEMBLE, GENERATE, STAGES, Stage
from ..core.startup import measuring
from ..storage.database import Database
from ..storage.rows import NewRow, NewRows, find_rows, store_rows
from .runner import Runner
from .watchers import Watchers

NOT_COMPUTED = Failure("not computed in a dry run")
# Opening the database costs as much as a small chunk, so the rows of this much work may wait.
_UNSTORED_SECONDS = 1.0


@dataclass(frozen=True)
class Dispatch:
    """How the missing rows are sent to their task. None of it may change a result."""

    label: str = ""
    """Follows the stage's name in task names and progress bars: `deu→eng`."""
    chunk_size: int = 256
    """Rows computed together. A chunk should hold a second of work or more."""
    sort: bool = True
    """Whether to chunk by length. Turn it off where neighbouring inputs share work."""
    concurrency: int = 1
    """Chunks in flight at once, for tasks that mostly wait."""
    overlap: bool = False
    """Start the next chunk before the last is committed, for a device that would wait."""
    is_paid: bool = False
    """Whether a row costs money. Then it never waits to be committed."""
    runtime: Runtime | None = None
    """By default the run's own."""
    compute: Callable[[list[Json]], list[Row]] | None = None
    """Computes a chunk in the runner's place, for a stage that is made of other stages."""
    admit: Callable[[list[Json]], Failure | None] | None = None
    """Asked just before a chunk starts. If it gives a failure, the chunk's rows get that."""
    on_chunk: Callable[[list[Json], list[Row]], None] | None = None
    """Told each chunk's inputs and results."""
    stand_in: Callable[[Json], Row] | None = None
    """A dry run's guess at a missing row, so that later stages can be counted too."""


@dataclass
class StageCount:
    """What this run did in a stage, in rows. Only a dry run leaves rows `missing`."""

    computed: int = 0
    cached: int = 0
    seconds: float = 0.0
    failed: int = 0
    missing: int = 0


@dataclass
class HopCount:
    """A hop decodes one view of a sentence, so an ensemble's row counts once for each view."""

    sentences: int = 0
    """The sentences that were given to a strategy."""
    needed: int = 0
    new: int = 0
    """Those of `needed` that were not in the cache."""


class _Chunk(NamedTuple):
    keys: list[bytes]
    inputs: list[Json]
    rows: list[Row]
    seconds: float
    """Without `startup`, the seconds that went on loading models and the like."""
    startup: float


def runtime_of(settings: Settings) -> Runtime:
    return Runtime(device=settings.device, batch_size=settings.batch_size, threads=settings.threads)


class StageCache:
    """One run's way to the stages' tables."""

    def __init__(
        self, database: Database, run: str, runner: Runner, watchers: Watchers, settings: Settings
    ) -> None:
        self._database, self._run, self._runner, self._watchers = database, run, runner, watchers
        self._dry_run, self._runtime = settings.dry_run, runtime_of(settings)
        self.counts = {stage: StageCount() for stage in STAGES}
        self.hops = HopCount()
        self.first_failure: Failure | None = None
        self.seconds_used: dict[Stage, float] = dict.fromkeys(STAGES, 0.0)
        """What the rows used so far took when they were computed, by this run or an earlier one."""
        self.tokens_used: dict[Stage, int] = dict.fromkeys(STAGES, 0)
        self.window: dict[Stage, dict[bytes, Row]] = {stage: {} for stage in STAGES}
        """The rows met since the last `end_window`."""
        self._counted: set[bytes] = set()
        """In a dry run: the missing rows so far, which a real run would compute only once."""
        self._unstored: list[NewRows] = []
        self._unstored_seconds, self._may_wait = 0.0, False
        watchers.progress.count_rows = lambda: (
            sum(count.computed for count in self.counts.values()),
            sum(count.cached for count in self.counts.values()),
        )

    def rows(
        self, stage: Stage, recipe: Recipe, inputs: Sequence[Json], dispatch: Dispatch
    ) -> list[Row]:
        """A result or a failure per input. Equal inputs share one object: do not change it."""
        keys, window, count = recipe.keys(inputs), self.window[stage], self.counts[stage]
        missing = {key: item for key, item in zip(keys, inputs, strict=True) if key not in window}
        found = find_rows(self._database, stage.table, list(missing))
        if stage in (GENERATE, ENSEMBLE):
            hops = {key: len(item["views"]) for key, item in missing.items()}
            self.hops.needed += sum(hops.values())
            self.hops.new += sum(hops[key] for key in hops.keys() - found.keys() - self._counted)
        for key, stored in found.items():
            del missing[key]
            self._use(stage, key, stored.output, stored.seconds)
            count.cached += stored.run != self._run
        label = f"{stage.name} {dispatch.label}".strip()
        if self._dry_run:
            for key, item in missing.items():
                window[key] = dispatch.stand_in(item) if dispatch.stand_in else NOT_COMPUTED
            count.missing += len(missing.keys() - self._counted)
            self._counted.update(missing)
        elif found or missing:
            with self._watchers.progress.stage(stage, label, len(found), len(missing)) as advance:
                started = time.perf_counter()
                try:
                    for rows in self._compute(stage, label, recipe, missing, dispatch):
                        advance(rows)
                finally:
                    count.seconds += time.perf_counter() - started if missing else 0.0
        return [window[key] for key in keys]

    def used_rows(self) -> list[tuple[str, bytes]]:
        """The table and key of each stored row that this window has met."""
        return [
            (stage.table, key)
            for stage, rows in self.window.items()
            for key, row in rows.items()
            if not isinstance(row, Failure)
        ]

    @contextlib.contextmanager
    def committing_together(self) -> Iterator[None]:
        """In the block, quick chunks are committed together. Its end commits the last of them."""
        before, self._may_wait = self._may_wait, True
        try:
            yield
        finally:
            self._may_wait = before
            self._store()

    def end_window(self) -> None:
        self._store()
        self._database.let_go()
        for rows in self.window.values():
            rows.clear()

    def _compute(
        self,
        stage: Stage,
        label: str,
        recipe: Recipe,
        missing: dict[bytes, Json],
        dispatch: Dispatch,
    ) -> Iterator[int]:
        """Compute and commit the missing rows. As chunks return, yield their number of rows."""
        if not missing:
            return
        self._database.let_go()
        runtime = dispatch.runtime or self._runtime
        workers = 1 if dispatch.compute else self._runner.workers.slots
        groups = _grouped(missing, dispatch, workers)

        def work(number: int, keys: list[bytes], refusal: Failure | None) -> _Chunk:
            began, inputs = time.perf_counter(), [missing[key] for key in keys]
            with measuring(self._watchers.log) as startup:
                if refusal:
                    rows: list[Row] = [refusal] * len(inputs)
                elif dispatch.compute:
                    rows = dispatch.compute(inputs)
                else:
                    name = f"{label} {number}/{len(groups)}"
                    rows = self._runner.compute(stage.name, name, recipe, inputs, runtime)
            seconds = max(time.perf_counter() - began - startup.seconds, 0.0)
            return _Chunk(keys, inputs, rows, seconds, startup.seconds)

        admit = dispatch.admit or (lambda inputs: None)
        jobs = (
            partial(work, number, keys, admit([missing[key] for key in keys]))
            for number, keys in enumerate(groups, 1)
        )
        slots = max(dispatch.concurrency, workers)
        in_turn = zip(map(operator.call, jobs))  # One chunk at a time.
        is_plain = slots == 1 and not dispatch.overlap
        for chunks in in_turn if is_plain else _concurrently(jobs, slots, dispatch.overlap):
            self._take(stage, recipe, chunks)
            if dispatch.is_paid or not self._may_wait or self._unstored_seconds > _UNSTORED_SECONDS:
                self._store()
            for chunk in chunks:
                if dispatch.on_chunk:
                    dispatch.on_chunk(chunk.inputs, chunk.rows)
                self._watchers.progress.leave_out(chunk.startup / slots)
            yield sum(len(chunk.keys) for chunk in chunks)

    def _take(self, stage: Stage, recipe: Recipe, chunks: Sequence[_Chunk]) -> None:
        results: list[NewRow] = []
        for chunk in chunks:
            for key, item, row in zip(chunk.keys, chunk.inputs, chunk.rows, strict=True):
                if isinstance(row, Failure):
                    self._fail(stage, key, row)
                else:
                    results.append(NewRow(key, item, row, chunk.seconds / len(chunk.keys)))
        if results:
            self._unstored.append(NewRows(stage.table, recipe, results))
            self._unstored_seconds += sum(chunk.seconds for chunk in chunks)
        for result in results:
            self._use(stage, result.key, result.output, result.seconds)
        self.counts[stage].computed += len(results)

    def _store(self) -> None:
        groups, self._unstored, self._unstored_seconds = self._unstored, [], 0.0
        if groups:
            store_rows(self._database, groups, self._run)

    def _use(self, stage: Stage, key: bytes, output: Json, seconds: float) -> None:
        self.window[stage][key] = output
        self.seconds_used[stage] += seconds
        self.tokens_used[stage] += output.get("tokens") or 0

    def _fail(self, stage: Stage, key: bytes, failure: Failure) -> None:
        self.window[stage][key] = failure
        self.counts[stage].failed += 1
        if self.counts[stage].failed == 1:
            why = f": {failure.reason}" if self._watchers.may_quote else "."
            self._watchers.note(f"A row of {stage.name} failed{why}")
        self.first_failure = self.first_failure or failure


def _grouped(missing: dict[bytes, Json], dispatch: Dispatch, workers: int) -> list[list[bytes]]:
    """The keys of each chunk, in equal shares, and at least one share for each worker."""
    keys = list(missing)
    if dispatch.sort:  # Similar lengths batch well, and a lack of memory shows at once.
        keys.sort(key=lambda key: -len(str(missing[key])))
    count = max(math.ceil(len(keys) / dispatch.chunk_size), min(workers, len(keys)))
    return [keys[len(keys) * i // count : len(keys) * (i + 1) // count] for i in range(count)]


def _concurrently(
    jobs: Iterator[Callable[[], _Chunk]], slots: int, overlap: bool
) -> Iterator[list[_Chunk]]:
    """Chunks as they finish. After an error none starts, yet those in flight are still given."""
    landed: SimpleQueue[_Chunk | BaseException] = SimpleQueue()

    def fly(work: Callable[[], _Chunk]) -> None:
        try:
            landed.put(work())
        except BaseException as error:
            landed.put(error)

    def fill() -> None:
        nonlocal flying
        while not errors and flying < slots and (work := next(jobs, None)):
            # A daemon, so that Ctrl-C need not wait for a stalled request.
            Thread(target=contextvars.copy_context().run, args=(fly, work), daemon=True).start()
            flying += 1

    flying, errors = 0, []
    fill()
    while flying:
        outcomes = [landed.get() for _ in range(max(landed.qsize(), 1))]
        flying -= len(outcomes)
        errors += [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
        if overlap:
            fill()
        yield [outcome for outcome in outcomes if isinstance(outcome, _Chunk)]
        fill()
    if errors:
        raise errors[0]
