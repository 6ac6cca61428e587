"""Passing faults are retried, bad settings are not, and a bad row is isolated."""

import faults
import pytest

from pivotmt import InputError, translate
from pivotmt.core.records import Failure
from pivotmt.pipeline import runner
from pivotmt.pipeline.runner import Runner

ROWS = [{"n": n} for n in range(20)]


@pytest.fixture
def recovered(monkeypatch):
    def compute(function, rows, retries):
        faults.intercept(monkeypatch, lambda stage, recipe, inputs, runtime: function(inputs))
        return Runner(retries).compute("generate", "chunk", None, rows, None)

    return compute


def test_a_passing_fault_is_retried_with_growing_pauses(monkeypatch, recovered):
    pauses, errors = [], [OSError("reset"), TimeoutError()]
    monkeypatch.setattr(runner, "BACKOFF_SECONDS", 1)
    monkeypatch.setattr(runner.time, "sleep", pauses.append)

    def flaky(rows):
        if errors:
            raise errors.pop()
        return rows

    assert recovered(flaky, ROWS, retries=2) == ROWS
    assert pauses == [1, 2]


def test_bad_settings_are_not_retried(recovered):
    calls = []

    def refuse(rows):
        calls.append(rows)
        raise InputError("no such device")

    with pytest.raises(InputError):
        recovered(refuse, ROWS, retries=2)
    assert len(calls) == 1


@pytest.mark.parametrize("bad", [{0}, {19}, {3, 4, 11}, set(range(5, 12))])
def test_only_the_rows_at_fault_fail(bad, recovered):
    def compute(rows):
        if any(row["n"] in bad for row in rows):
            raise ValueError("poison\nand a long story")
        return rows

    expected = [Failure("ValueError: poison") if row["n"] in bad else row for row in ROWS]
    assert recovered(compute, ROWS, retries=1) == expected


def test_a_fault_of_every_row_is_not_chased_down_to_each(recovered):
    calls = []

    def broken(rows):
        calls.append(rows)
        raise RuntimeError("the device is gone")

    rows = recovered(broken, ROWS * 50, retries=2)
    assert len(rows) == 1000 and all(isinstance(row, Failure) for row in rows)
    assert len(calls) < 40


def test_a_segment_that_always_fails_is_flagged_and_tried_again_next_time(monkeypatch, tiny):
    run_task = faults.run_task

    def poisoned(stage, recipe, inputs, runtime):
        if "Gift" in str(inputs):
            raise RuntimeError("poison")
        return run_task(stage, recipe, inputs, runtime)

    options = {"source": "de", "target": "en", "model": tiny, "strategy": "direct", "beam": 1}
    text = "Ein Hund.\nDas Gift.\nEine Katze."
    with monkeypatch.context() as patch:
        faults.intercept(patch, poisoned)
        first = translate(text=text, **options)
    assert ["failed" in segment.flags for segment in first.segments] == [False, True, False]
    assert first.segments[1].translation == "Das Gift."
    assert translate(text=text, **options).summary["stages"]["generate"]["computed"] == 1
