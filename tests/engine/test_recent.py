"""Scoring takes over what decoding computed, and gets the same numbers."""

import pytest

from pivotmt.core.recipes import DecodeRecipe
from pivotmt.engine.loading import load_translator
from pivotmt.engine.recent import Recent


def test_the_oldest_values_make_way():
    recent = Recent(5, len)
    for word in ("ab", "cd", "ab", "efg"):
        recent.add(word, word)
    assert [recent.get(word) for word in ("ab", "cd", "efg")] == [None, "cd", "efg"]


def test_scoring_after_decoding_repeats_nothing(mini, monkeypatch):
    used, fresh = (load_translator(mini, "nllb", "fp32", "cpu") for _ in range(2))
    view, recipe = (
        ["deu_Latn", "Ein Hund rennt."],
        DecodeRecipe.model_construct(method="beam", beam=2),
    )
    (row,) = used.translate(recipe, [{"views": [view], "target": "eng_Latn"}])
    inputs = [{"given": view, "text": ["eng_Latn", text]} for text in (row["text"], "A cat.")]
    forced, force = [], used.stepper.force
    monkeypatch.setattr(used.stepper, "force", lambda *a: forced.extend(a[0]) or force(*a))
    monkeypatch.setattr(used.stepper, "_encoder_states", None)
    found = used.likelihoods(inputs)
    assert found == [pytest.approx(row, abs=1e-4) for row in fresh.likelihoods(inputs)]
    assert len(forced) == 1
