"""Putting the segments of several threads' calls into one batch.

A model translates sixteen sentences in little more time than one. So the call that has waited
longest has the next batch translated, for itself and for the others. Until two calls overlap,
each runs as if there were no batching, and Ctrl-C reaches it.
"""

import contextvars
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import NamedTuple

from ..core.records import FAULTS, Segment
from . import workspace
from .window import Item

# Once threads share a translator, a batch is sized to take about this long, so that a short call
# never waits long behind a large one.
BATCH_SECONDS = 2.0
FEWEST_CHARACTERS = 500
# Those who were just answered tend to call again. The next batch waits for them, for this share
# of the last one's time at most. Without that, they would split into two half-empty batches.
_PAUSE_SHARE, _LONGEST_PAUSE = 0.25, 0.25

_working = contextvars.ContextVar["Batcher | None"]("working", default=None)
"""The batcher whose batch is being translated here."""


class Done(NamedTuple):
    segments: list[Segment]
    was_computed: bool
    """Whether most of it was new. A cached batch's time says nothing of the model's speed."""


TranslateBatch = Callable[[list[Item], bool], Done]
"""Translates a batch. It is told whether that holds other calls' items too."""
Check = Callable[[], None]
"""Is called between batches, and raises if nobody wants the call's result any more."""


class _Call:
    def __init__(self, direction: Hashable, items: Sequence[Item]) -> None:
        self.direction, self.items = direction, items
        # Segments of similar length batch well.
        self.waiting = deque(sorted(range(len(items)), key=lambda place: len(items[place].text)))
        self.segments: dict[int, Segment] = {}
        self.goes_alone = False
        """Set after a fault in a shared batch, so that each call meets only its own faults."""


class Batcher:
    def __init__(self) -> None:
        self.is_shared = False
        """Until two calls overlap, a batch is a whole window, which is the fastest."""
        self._calls: list[_Call] = []
        self._changed = threading.Condition()
        self._worker: int | None = None
        # torch keeps helper threads, compiled kernels and memory for each thread that calls it.
        self._one_thread = ThreadPoolExecutor(1, "pivotmt-batches")
        self._characters = FEWEST_CHARACTERS
        self._expected_calls, self._pause_ends = 0, 0.0

    def translate(
        self,
        direction: Hashable,
        items: Sequence[Item],
        work: TranslateBatch,
        check: Check = lambda: None,
    ) -> list[Segment]:
        """The items' segments. Only calls with an equal `direction` share a batch."""
        if _working.get() is self:  # A user's strategy calls its own translator.
            return work(list(items), False).segments
        call = _Call(direction, items)
        try:
            with self._changed:
                self._calls.append(call)
                self.is_shared |= len(self._calls) > 1
                if len(self._calls) == self._expected_calls:
                    self._changed.notify_all()
            while shares := self._wait_for_turn(call, check):
                self._run(shares, work)
        finally:
            with self._changed:
                if call in self._calls:  # It is empty, or it failed or was interrupted.
                    self._calls.remove(call)
                    if self._worker == threading.get_ident():
                        self._worker = None
                    self._changed.notify_all()
        return [call.segments[place] for place in range(len(items))]

    def _wait_for_turn(self, call: _Call, check: Check) -> dict[_Call, int]:
        """How many items of each call to translate now. Empty once `call` has all its segments."""
        with self._changed:
            while call.waiting:
                check()
                pause = self._pause_ends - time.monotonic()
                if self._worker or self._calls[0] is not call:
                    self._changed.wait()
                elif pause > 0 and len(self._calls) < self._expected_calls:
                    self._changed.wait(pause)
                else:
                    self._worker = threading.get_ident()
                    return self._fair_shares(call)
            return {}

    def _fair_shares(self, first: _Call) -> dict[_Call, int]:
        """Each call gets one segment in, and then they take turns until the batch is full."""
        others = (one for one in self._calls[1:] if one.direction == first.direction)
        joining = [] if first.goes_alone else [one for one in others if not one.goes_alone]
        shares = dict.fromkeys([first, *joining], 0)
        room = self._characters if self.is_shared else workspace.WINDOW_CHARACTERS
        count = 0
        while room > 0 and count < workspace.WINDOW_SEGMENTS:
            if not (unfinished := [one for one in shares if shares[one] < len(one.waiting)]):
                break
            for one in unfinished:
                room -= len(one.items[one.waiting[shares[one]]].text)
                shares[one] += 1
            count += len(unfinished)
        return {one: share for one, share in shares.items() if share}

    def _run(self, shares: dict[_Call, int], work: TranslateBatch) -> None:
        items = [
            one.items[at] for one, share in shares.items() for at in islice(one.waiting, share)
        ]
        started, done = time.monotonic(), None
        try:
            (context := contextvars.copy_context()).run(_working.set, self)
            job = partial(context.run, partial(work, items, len(shares) > 1))
            done = self._one_thread.submit(job).result() if self.is_shared else job()
        except Exception:
            if len(shares) == 1:
                raise
            for one in shares:
                one.goes_alone = True
        finally:
            with self._changed:
                seconds = time.monotonic() - started
                self._expected_calls = len(self._calls)
                self._pause_ends = time.monotonic() + min(_PAUSE_SHARE * seconds, _LONGEST_PAUSE)
                if done:
                    self._hand_out(shares, done.segments)
                if done and done.was_computed:
                    self._resize(sum(len(item.text) for item in items), seconds)
                self._worker = None
                self._changed.notify_all()

    def _hand_out(self, shares: dict[_Call, int], segments: list[Segment]) -> None:
        """Calls that were served go to the back of the queue, or leave it."""
        remaining = iter(segments)
        for call, share in shares.items():
            own = list(islice(remaining, share))
            if len(shares) > 1 and any(FAULTS.intersection(one.flags) for one in own):
                call.goes_alone = True
            else:
                call.segments.update((call.waiting.popleft(), one) for one in own)
        served = [one for one in self._calls if one in shares and one.waiting]
        self._calls = [one for one in self._calls if one not in shares] + served

    def _resize(self, characters: int, seconds: float) -> None:
        """Growing is slow, since one quick batch may only have held easy text."""
        fitting = characters * BATCH_SECONDS / max(seconds, 0.001)
        most = min(2 * self._characters, workspace.WINDOW_CHARACTERS)
        self._characters = int(min(max(fitting, FEWEST_CHARACTERS), most))
