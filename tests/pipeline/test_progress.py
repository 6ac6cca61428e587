import random
import time

import pytest

from pivotmt.core.stages import ENSEMBLE, GENERATE, RANK, STAGES
from pivotmt.pipeline.progress import Progress, Status


@pytest.mark.parametrize("seed", range(20))
def test_the_figure_rises_with_every_chunk_and_stays_in_its_part(seed):
    chance, seen = random.Random(seed), []
    progress = Progress(lambda status: seen.append(status.fraction))
    for done in range(1, 4):
        with progress.part(1, 3, kind=chance.choice(["auto", "direct", "pivot:en", "llm"])):
            for _ in range(chance.randrange(5)):
                chunks = chance.randrange(1, 4)
                with progress.stage(chance.choice(STAGES), "", 20, 10 * chunks) as advance:
                    for _ in range(chunks):
                        advance(10)
                        assert seen[-2] < seen[-1] <= done / 3
        assert seen[-1] == pytest.approx(done / 3)
    assert seen == sorted(seen)


def test_the_time_left_counts_neither_loading_nor_what_was_cached(monkeypatch):
    clock, seen = [0.0], []
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    progress = Progress(seen.append)
    progress.count_rows = lambda: (len(seen), 0)
    with progress.part(1, 1, kind="score"), progress.stage(GENERATE, "", 900, 100) as advance:
        assert seen[-1].seconds_left is None
        clock[0] += 500 + 10
        progress.leave_out(500)
        advance(10)
        assert seen[-1].seconds_left == pytest.approx(90, abs=21)


def test_the_time_left_in_words():
    words = [Status(seconds_left=seconds).time_left for seconds in (None, 2, 58, 3590, 4000)]
    assert words == [
        "",
        *(f"about {time} left" for time in ("5 s", "1 min", "1 h 0 min", "1 h 7 min")),
    ]


def test_what_a_resumed_run_has_left_to_compute_fills_its_part():
    seen = []
    progress = Progress(lambda status: seen.append(status.fraction))
    with progress.part(1, 1, kind="auto"):
        for stage, cached in [(GENERATE, 240), (GENERATE, 240), (ENSEMBLE, 120), (RANK, 900)]:
            with progress.stage(stage, "", cached, 0):
                pass
        with progress.stage(RANK, "", 100, 1084) as advance:
            advance(1084)
        assert seen[-1] - seen[-2] > 0.3
