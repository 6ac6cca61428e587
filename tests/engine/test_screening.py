"""Screening gives what the whole vocabulary gives, where the table has a few main directions."""

import pytest
import torch

from pivotmt import translate
from pivotmt.core.recipes import DecodeRecipe, TranslationModel, Weights
from pivotmt.engine import precision
from pivotmt.engine.loading import load_model
from pivotmt.engine.probe import probe_scores
from pivotmt.engine.rules import RULES
from pivotmt.engine.tuned import kernels, screening
from pivotmt.engine.tuned.heads import PlainHead


@pytest.fixture(params=["fastest", "widened"])
def heads(request, monkeypatch):
    """A screened head and a plain one, over three blocks of tokens; and 24 states."""
    monkeypatch.setattr(screening, "RANK", 16)
    if request.param == "widened":
        monkeypatch.setattr(kernels, "fastest_kernel", lambda: kernels.WIDENED)
    generator = torch.Generator().manual_seed(0)
    table, states = (torch.randn(rows, 48, generator=generator) for rows in (20_000, 124))
    table[:, 12:] *= 0.1
    screened = screening.ScreenedHead(table := (table + 1).half())
    screened(states[:100] + 0.3)
    return screened, PlainHead(table), states[100:] + 0.3


def test_best_tokens_and_forced_scores(heads):
    screened, plain, states = heads
    (scores, tokens), (expected, best) = screened(states).top(3), plain(states).top(3)
    assert tokens[:, 0].equal(best[:, 0])
    assert (scores - expected).abs().mean() < 0.03
    rows, wanted = torch.arange(24).repeat(2), torch.cat([best[:, 0], torch.arange(24) * 800])
    forced = screened(states).of(rows, wanted)
    assert (forced - plain(states).of(rows, wanted)).abs().mean() < 0.03
    torch.testing.assert_close(forced[:24], scores[:, 0], atol=1e-4, rtol=0)
    alone = screened(states[5:6]).top(3)
    torch.testing.assert_close(alone, (scores[5:6], tokens[5:6]), atol=1e-4, rtol=0)


@pytest.mark.parametrize("rule", [*RULES.values(), RULES["multiavg"].contrasted((0.3,))])
@pytest.mark.parametrize("heads", ["fastest"], indirect=True)
def test_ensembles(heads, rule):
    screened, plain, states = heads
    views = (states[:12].view(4, 1, 3, -1) + 0.2 * states[12:].view(4, 3, 1, -1)).flatten(0, 2)
    (scores, tokens), (expected, best) = (
        rule.best(head(views), 4, 3, 4) for head in (screened, plain)
    )
    found, wanted = scores.max(2, keepdim=True), expected.max(2, keepdim=True)
    assert tokens.gather(2, found.indices).equal(best.gather(2, wanted.indices))
    assert (found.values - wanted.values).abs().mean() < 0.04
    proposed = zip(tokens.flatten(0, 1), scores.flatten(0, 1).isfinite(), strict=True)
    assert all(len(row[real].unique()) == real.sum() for row, real in proposed)


def test_auto_screens_only_where_the_best_tokens_are_kept(mini, monkeypatch):
    monkeypatch.setattr(precision, "has_fast_int8", lambda: True)
    monkeypatch.setattr(precision, "_LEAST_INT8_WIDTH", 0)
    monkeypatch.setattr(precision, "_LEAST_SCREENED_VOCABULARY", 0)
    monkeypatch.setattr(screening, "RANK", 96)
    assert precision.fastest_safe_precision(mini, "nllb", "cpu") == "int8-screened"
    monkeypatch.setattr(screening, "RANK", 2)
    kept = {}
    assert precision.fastest_safe_precision(mini, "nllb", "cpu", kept.__setitem__) == "int8"
    loaded = load_model(mini, "nllb", "int8", "cpu")
    assert probe_scores(kept["int8"]) == probe_scores(loaded)


def test_the_default_strategy_runs_screened(tiny):
    options = {"model": tiny, "precision": "int8-screened", "beam": 2, "pivots": "en"}
    (segment,) = translate(text="Ja", source="de", target="fr", **options).segments
    assert "failed" not in segment.flags and segment.translation


def test_recipes_without_screening_keep_their_json():
    weights = Weights(fingerprint="f", location="here")
    model = TranslationModel(weights=weights, family="nllb", precision="int8")
    assert DecodeRecipe(method="beam", model=model, beam=5).to_json() == (
        '{"beam":5,"language_contrast":0.0,"method":"beam","model":{"family":"nllb",'
        '"precision":"int8","weights":{"fingerprint":"f"}},"source_contrast":0.0,"version":1}'
    )
