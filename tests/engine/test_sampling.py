import math
from collections import Counter
from types import SimpleNamespace

import pytest
import torch

from pivotmt import translate
from pivotmt.core.hop_recipes import SampleRecipe
from pivotmt.engine.loading import load_model
from pivotmt.engine.logits import Logits
from pivotmt.engine.sampling import _Drawing, sample

ITEMS = [
    {"views": [["deu_Latn", text]], "target": "fra_Latn"} for text in ("ein Mann", "da", "ja so")
]


def recipe(samples, **more):
    return SampleRecipe.model_construct(samples=samples, **more)


def texts(row):
    return [each["text"] for each in [row, *row["runners_up"]]]


@pytest.mark.parametrize("temperature", [1.0, 0.5])
def test_tokens_are_drawn_in_proportion_and_never_below_epsilon(temperature):
    shares, rows = [0.015, 0.3, 0.6, 0.07, 0.015], 4000
    logits = Logits(torch.tensor(shares).log().repeat(rows, 1))
    decoding = SimpleNamespace(step=lambda tokens: logits)
    stepper = SimpleNamespace(device=None, begin=lambda inputs, beam: decoding)
    draws = _Drawing(stepper, recipe(1, temperature=temperature))
    scores, tokens = (
        draws.begin([((), bytes(str(i), "ascii")) for i in range(rows)], 1).step(None).top(2)
    )
    counts, weights = Counter(tokens[:, 0].tolist()), [p ** (1 / temperature) for p in shares[1:4]]
    assert set(counts) == {1, 2, 3}
    expected = [weight / sum(weights) for weight in weights]
    assert [counts[token] / rows for token in (1, 2, 3)] == pytest.approx(expected, abs=0.025)
    assert scores[0, 0] == pytest.approx(math.log(shares[tokens[0, 0]]), abs=1e-5)


def test_a_sample_depends_on_its_sentence_and_number_alone(tiny):
    translator = load_model(tiny, "nllb", "fp32", "cpu")
    together = list(map(texts, sample(translator, recipe(4), ITEMS, None)))
    alone = [texts(sample(translator, recipe(2), [item], 1)[0]) for item in ITEMS]
    assert [own[:2] for own in together] == alone
    assert all(len(set(own)) > 1 for own in together)


def test_mbr_votes_over_cached_samples(tiny):
    options = {"model": tiny, "strategy": "mbr", "candidates": "sampled", "samples": 5}
    first, again = (translate(text="ein Mann", source="de", target="fr", **options) for _ in "12")
    paths = {each.path for each in first.segments[0].sentences[0].candidates}
    assert paths == {"sampled", *(f"sampled#{number}" for number in range(2, 6))}
    assert again.segments == first.segments
    assert again.summary["stages"]["generate"]["computed"] == 0
