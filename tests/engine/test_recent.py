"""Scoring takes over what decoding computed, and gets the same numbers."""

import math
from statistics import fmean

import pytest

from pivotmt.core.recipes import DecodeRecipe
from pivotmt.engine.loading import load_model


def test_scoring_after_decoding_repeats_nothing(mini, monkeypatch):
    used, fresh = (load_model(mini, "nllb", "fp32", "cpu") for _ in range(2))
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


def test_a_joint_likelihood_averages_each_tokens_probability(tiny):
    model = load_model(tiny, "nllb", "fp32", "cpu")
    views, text = [["deu_Latn", "rot tag"], ["eng_Latn", "a red day"]], ["ces_Latn", "rud den"]
    pairs = [{"given": view, "text": text} for view in views]
    tokens = zip(*model.token_scores(model.forced_pairs(pairs)), strict=True)
    expected = fmean(math.log(fmean(map(math.exp, token))) for token in tokens)
    both, alone = model.joint_likelihoods([{"views": v, "text": text} for v in (views, views[:1])])
    assert both["score"] == pytest.approx(expected, abs=1e-5)
    assert alone == pytest.approx(model.likelihoods(pairs[:1])[0], abs=1e-5)
