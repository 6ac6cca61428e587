"""How far a run is: one figure that never falls, and the time that the rest will take.

A command divides its run into parts, and those into smaller ones. In the smallest, such as a
window, each chunk that the cache computes moves the figure by its estimated share of the work that
was left to do. Cached rows have no share there, or a resumed run's rows would hardly move it.
"""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..core.stages import ENSEMBLE, GENERATE, MERGE, RANK, SCORE, SELECT, Stage

# A row's work, in hops.
_ROW_WORK = {GENERATE: 1.0, ENSEMBLE: 2.0, RANK: 0.1, MERGE: 3.0, SCORE: 0.01}
# For each kind of part: a sentence's work in its first stage and in all, with three pivots.
_WORK: dict[str, tuple[float, float]] = {
    "direct": (1, 1.4),
    "llm-direct": (3, 3),
    "score": (1, 1),
    "auto": (3, 12),
}
_WORK |= dict.fromkeys(["pivot", "select"], (1, 2))
_WORK |= dict.fromkeys(["multiavg", "maxens", "logavg"], (3, 5))
_MERGERS_WORK = (1, 10)
# Kept in hand, since a strategy may always ask for one more stage.
_RESERVE = 0.05


def _work_of(kind: str) -> tuple[float, float]:
    return _WORK.get(kind.partition(":")[0].removesuffix("-raw"), _MERGERS_WORK)


def cost_of(strategy: str) -> float:
    """Roughly a sentence's work, in hops."""
    return _work_of(strategy)[1]


@dataclass(frozen=True)
class Status:
    """A run at one moment."""

    fraction: float = 0.0
    seconds_left: float | None = None
    where: str = ""
    """`system 2 of 3: maxens`"""
    stage: str = ""
    """`generate deu→eng: 64 of 180`. Empty unless rows are being computed."""
    computed: int = 0
    cached: int = 0

    @property
    def percent(self) -> str:
        return f"{int(100 * self.fraction + 1e-6)}%"

    @property
    def time_left(self) -> str:
        if self.seconds_left is None or self.fraction >= 1:
            return ""
        if self.seconds_left < 55:
            return f"about {5 * (int(self.seconds_left) // 5 + 1)} s left"
        hours, minutes = divmod(round(self.seconds_left / 60), 60)
        return f"about {f'{hours} h ' if hours else ''}{minutes} min left"

    @property
    def rows(self) -> str:
        return f"{self.computed:,} computed, {self.cached:,} cached"


@dataclass(eq=False)
class _Part:
    start: float
    end: float
    label: str = ""
    kind: str | None = None
    first_work: float = 0.0
    work: float = 0.0
    """Of the stages so far, in hops. `missing_work` is the part of it that was not cached."""
    missing_work: float = 0.0


class Progress:
    """Only the run's own thread may call it."""

    def __init__(self, show: Callable[[Status], None]) -> None:
        self._show = show
        self._parts = [_Part(0.0, 1.0)]
        self._guesses: dict[str, float] = {}
        """By kind: the last such part's whole work over that of its first stage."""
        self.count_rows: Callable[[], tuple[int, int]] = lambda: (0, 0)
        """Gives the rows computed and the rows found cached so far."""
        self._fraction, self._stage = 0.0, ""
        self._began = time.monotonic()
        self._free = 0.0
        """The share that took no work, being cached. It says nothing of the time left."""

    @contextlib.contextmanager
    def part(
        self, size: float, of: float, label: str = "", *, kind: str | None = None
    ) -> Iterator[None]:
        """The block is the next `size / of` of the enclosing part.

        `kind` marks a smallest part, whose stages move the figure: it is the strategy's name,
        `select` or `score`.
        """
        outer = self._parts[-1]
        width = (outer.end - outer.start) * (size / of if of else 0.0)
        part = _Part(self._fraction, min(self._fraction + width, outer.end), label, kind)
        computed, _ = self.count_rows()
        with self._inside(part):
            self._move(part.start)
            yield
            if kind and part.first_work:
                self._guesses[kind] = part.work / part.first_work
            self._move(part.end, is_free=self.count_rows()[0] == computed)

    def reach(self, done: float, of: float, label: str) -> None:
        """For work outside the cache, such as training: `done / of` of this part is done."""
        part = self._parts[-1]
        part.label = label
        self._move(part.start + (part.end - part.start) * (min(done / of, 1.0) if of else 1.0))

    def leave_out(self, seconds: float) -> None:
        """Time that will not be spent again, such as on loading a model."""
        self._began += seconds

    @contextlib.contextmanager
    def stage(
        self, stage: Stage, label: str, cached: int, missing: int
    ) -> Iterator[Callable[[int], None]]:
        """One request to the cache. Gives a function to call with each chunk's number of rows."""
        start, done = self._fraction, 0
        width = self._width(stage, cached, missing)
        each = width / max(missing, 1)

        def advance(rows: int) -> None:
            nonlocal done
            done += rows
            self._stage = f"{label}: {done:,} of {missing:,}" if done < missing else ""
            self._move(start + each * done)

        # A selection is made of other stages, and divides its own share among them.
        with self._inside(_Part(start, start + width)) if width else contextlib.nullcontext():
            advance(0)
            yield advance

    def _width(self, stage: Stage, cached: int, missing: int) -> float:
        part = self._parts[-1]
        left = part.end - self._fraction
        if not part.kind:
            return 0.0
        if stage == SELECT:
            return left / 2 if missing else 0.0
        row = _ROW_WORK.get(stage, 1.0)
        work = row * missing
        part.first_work = part.first_work or row * (cached + missing)
        part.work += row * (cached + missing)
        part.missing_work += work
        first, whole = _work_of(part.kind)
        guess = self._guesses.get(part.kind, whole / first)
        ahead = max(guess * part.first_work - part.work, _RESERVE * part.missing_work)
        return left * work / (work + ahead) if work else 0.0

    @contextlib.contextmanager
    def _inside(self, part: _Part) -> Iterator[None]:
        self._parts.append(part)
        try:
            yield
        finally:
            # After an error, a generator may leave its part later than the part around it.
            if part in self._parts:
                del self._parts[self._parts.index(part) :]
            self._stage = ""

    def _move(self, fraction: float, is_free: bool = False) -> None:
        step = max(fraction - self._fraction, 0.0)
        self._fraction += step
        self._free += step if is_free else 0.0
        earned, elapsed = self._fraction - self._free, max(time.monotonic() - self._began, 0.0)
        left = elapsed * (1 - self._fraction) / earned if earned > 1e-9 else None
        where = ", ".join(part.label for part in self._parts if part.label)
        self._show(Status(self._fraction, left, where, self._stage, *self.count_rows()))
