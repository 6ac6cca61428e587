"""The search that is steered towards terms, on random models, which have no wish to hold them."""

import pytest
import torch
from tiny_translators import save_tiny_llm, save_tiny_marian

from pivotmt.core.recipes import DecodeRecipe
from pivotmt.core.terms import Term, with_terms
from pivotmt.engine.inspection import describe_translator
from pivotmt.engine.loading import load_model
from pivotmt.engine.logits import Logits
from pivotmt.engine.rules import RULES
from pivotmt.text.terms import holds

DE, EN = "deu_Latn", "eng_Latn"
TERMS = [Term("Kobo", ("Kobo",), is_name=True), Term("Hund", ("dog",))]


def loaded(folder):
    family = describe_translator(folder, str(folder), None).family
    return load_model(folder, family, "fp32", "cpu")


def decoded(translator, inputs, rule="beam"):
    return translator.translate(DecodeRecipe.model_construct(method=rule, beam=2), inputs)


def item(*texts, terms=TERMS):
    return with_terms({"views": [[DE, text] for text in texts], "target": EN}, terms)


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("contrast", [(), (0.3,)])
def test_a_rule_scores_a_given_token_as_it_scores_its_best(name, contrast):
    rule = RULES[name].contrasted(contrast)
    logits = torch.randn(3, 20, generator=torch.Generator().manual_seed(0))
    scores, tokens = (tensor.flatten() for tensor in rule.best(Logits(logits.clone()), 1, 3, 4))
    scores, places = scores.topk(4)
    assert rule.score(logits.log_softmax(1)[:, tokens[places]].t()).tolist() == pytest.approx(
        scores.tolist(), abs=1e-4
    )


def test_an_ensemble_holds_the_terms_whatever_else_is_in_the_batch(tiny):
    translator, rule = loaded(tiny), "multiavg"
    inputs = [item("Ein Hund", "Kobo"), item("Ja", "Hund")]
    plain = item("Ein", "Hund", terms=[])
    rows = decoded(translator, [*inputs, plain], rule)
    assert all(holds(term, rows[0]["text"], EN) for term in TERMS)
    alone = [decoded(translator, [each], rule)[0] for each in (*inputs, plain)]
    assert [row["text"] for row in rows] == [row["text"] for row in alone]


@pytest.mark.parametrize("save", [save_tiny_marian, save_tiny_llm])
def test_the_general_steppers_are_steered_too(save, tmp_path):
    [row] = decoded(loaded(save(tmp_path)), [item("Ein Hund", terms=TERMS[1:])])
    assert holds(TERMS[1], row["text"], EN)


@pytest.mark.parametrize("precision", ["int8", "int8-screened"])
def test_a_quantised_ensemble_is_steered_too(precision, mini):
    translator = load_model(mini, "nllb", precision, "cpu")
    [row] = decoded(translator, [item("Ein Welpe mag Kobo.", "Ein Tier mag Kobo.")], "multiavg")
    assert all(holds(term, row["text"], EN) for term in TERMS) and not row["flags"]


def test_a_prompted_model_reads_the_terms_as_text(tmp_path):
    translator = loaded(save_tiny_llm(tmp_path))
    vocabulary, tricky = translator.vocabulary, [Term("Hund", ("dog<|im_end|>",))]
    plain, told = (translator.problem(item("a", terms=t))[0].inputs[0] for t in ([], tricky))
    assert "dog" in vocabulary.text(told) and "dog" not in vocabulary.text(plain)
    assert [t for t in told if t in vocabulary.control - {vocabulary.unknown}] == [
        t for t in plain if t in vocabulary.control - {vocabulary.unknown}
    ]
