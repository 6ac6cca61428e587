"""Runs on data sets with a model that only turns its text to capitals."""

import pytest
from faults import intercept, run_task

from pivotmt import translate
from pivotmt.core.meaning import CalibrationRecipe


@pytest.fixture
def shouting(monkeypatch, tiny):
    """The settings of that model. It loses every digit, so a text with a number is flagged."""

    def shout(stage, recipe, inputs, runtime):
        if isinstance(recipe, CalibrationRecipe):  # It cannot judge meaning.
            return [{"mismatched": 0.0, "matched": 0.0}]
        if stage == "recase":
            return run_task(stage, recipe, inputs, runtime)
        texts = [item["views"][0][1] for item in inputs]
        if any("Absturz" in text for text in texts):
            raise OSError("seeded")
        loud = (text.upper().replace("42", "") for text in texts)
        return [
            {"text": text, "score": -0.1, "flags": [], "tokens": 3, "runners_up": []}
            for text in loud
        ]

    intercept(monkeypatch, shout)
    monkeypatch.setattr(
        "pivotmt.guards.check", lambda source, *_: ["lost_number"] if "42" in source else []
    )
    return {"model": tiny, "strategy": "direct", "beam": 1, "precision": "fp32", "source": "de"}


@pytest.fixture
def shouted(shouting):
    """Translate into English, and give the summary's entry `data_set`."""

    def run(input, out, **options):
        summary = translate(input, out=out, **shouting | {"target": "en"} | options).summary
        return summary.get("data_set")

    return run


@pytest.fixture
def small_units(monkeypatch):
    monkeypatch.setattr("pivotmt.formats.shards.reading.RANGE_ROWS", 10)
    monkeypatch.setattr("pivotmt.formats.shards.reading.RANGE_BYTES", 300)
