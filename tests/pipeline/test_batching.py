"""Calls from several threads share batches, fairly, and each keeps its own results and faults."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import faults
import processes
import pytest

from pivotmt import RunFailed, Translator
from pivotmt.core.records import Segment
from pivotmt.pipeline.batching import FEWEST_CHARACTERS, Batcher, Done
from pivotmt.pipeline.window import Item


class Desk:
    """A batcher whose work turns text into capitals, and whose first batch waits for `go`."""

    def __init__(self, pool):
        self.batcher, self.pool = Batcher(), pool
        self.batcher.is_shared = True
        self.batches, self.go = [], threading.Event()

    def work(self, items, is_shared):
        self.batches.append([item.text for item in items])
        assert self.go.wait(processes.PATIENCE)
        if "bad" in self.batches[-1]:
            raise RunFailed("bad")
        return Done([Segment(item.text, item.text.upper()) for item in items], False)

    def translate(self, texts, direction="de:fr"):
        segments = self.batcher.translate(direction, list(map(Item, texts)), self.work)
        return [segment.translation for segment in segments]

    def send(self, *arguments):
        waiting = len(self.batcher._calls)
        future = self.pool.submit(self.translate, *arguments)
        processes.wait_for(lambda: self.batches and len(self.batcher._calls) > waiting, pause=0.001)
        return future


@pytest.fixture
def desk():
    with ThreadPoolExecutor(16) as pool:
        yield (desk := Desk(pool))
        desk.go.set()


def test_waiting_calls_in_one_direction_share_a_batch(desk):
    sent = [desk.send(["a"]), desk.send(["bb", "b"]), desk.send(["c"], "de:cs"), desk.send(["d"])]
    desk.go.set()
    assert [one.result() for one in sent] == [["A"], ["BB", "B"], ["C"], ["D"]]
    assert desk.batches == [["a"], ["b", "bb", "d"], ["c"]]


@pytest.mark.parametrize("direction", ["de:fr", "de:cs"])
def test_a_short_call_waits_for_one_batch_of_a_large_one(desk, direction):
    lines = [f"line {number:05}" for number in range(5000)]
    large, short = desk.send(lines), desk.send(["short"], direction)
    desk.go.set()
    assert short.result() == ["SHORT"] and large.result() == [line.upper() for line in lines]
    assert "short" in desk.batches[1]
    assert max(sum(map(len, batch)) for batch in desk.batches) < FEWEST_CHARACTERS + 20


def test_an_error_reaches_only_the_call_that_caused_it(desk):
    _, good, bad, other = (desk.send([text]) for text in ("first", "good", "bad", "other"))
    desk.go.set()
    assert (good.result(), other.result()) == (["GOOD"], ["OTHER"])
    assert isinstance(bad.exception(), RunFailed)


def test_every_call_gets_its_own_segments_in_order(desk):
    chance = random.Random(0)
    calls = [
        [f"{call}-{place}" + "x" * chance.randrange(200) for place in range(chance.randrange(30))]
        for call in range(300)
    ]
    desk.go.set()
    results = desk.pool.map(desk.translate, calls, chance.choices("ab", k=len(calls)))
    assert list(results) == [[text.upper() for text in texts] for texts in calls]
    assert sum(map(len, desk.batches)) == sum(map(len, calls)) and not desk.batcher._calls


@pytest.mark.parametrize(("seconds", "last"), [(0.1, 4000), (1.0, 2000), (9.0, 500)])
def test_batches_are_sized_by_the_time_that_they_take(monkeypatch, seconds, last):
    """`seconds` is the time for 1,000 characters."""

    def work(items, is_shared):
        sizes.append(10 * len(items))
        clock[0] += seconds * sizes[-1] / 1000
        return Done([Segment(item.text, item.text) for item in items], True)

    batcher, clock, sizes = Batcher(), [0.0], []
    batcher.is_shared = True
    monkeypatch.setattr(
        "pivotmt.pipeline.batching.time", type("", (), {"monotonic": lambda: clock[0]})
    )
    batcher.translate("de:fr", [Item("ten signs.")] * 2000, work)
    assert sizes[3] == last


def test_a_translator_batches_its_threads_and_keeps_their_faults_apart(tiny, monkeypatch):
    def compute(stage, recipe, inputs, runtime):
        sizes.extend([len(inputs)] if stage == "generate" else [])
        if stage == "generate" and len(sizes) == 1:
            processes.wait_for(lambda: len(translator.batcher._calls) == 4, pause=0.001)
        if "Gift" in str(inputs):
            raise ValueError("poisoned")
        return faults.run_task(stage, recipe, inputs, runtime)

    def translate(text):
        return translator.translate(text, source="de", target="fr")

    translator, sizes = Translator(model=tiny, precision="fp32", beam=1, strategy="direct"), []
    faults.intercept(monkeypatch, compute)
    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(translate, "Ein Haus.")
        processes.wait_for(lambda: sizes, pause=0.001)
        bad, *good = (pool.submit(translate, text) for text in ("Gift.", "Ein Hund.", "Ein Ei."))
    assert sizes[0] == 1 and 3 in sizes and "poisoned" in str(bad.exception())
    results = [one.result() for one in (first, *good)]
    assert [one.segments[0].source for one in results] == ["Ein Haus.", "Ein Hund.", "Ein Ei."]
    assert not any("failed" in one.summary["flags"] for one in results)
