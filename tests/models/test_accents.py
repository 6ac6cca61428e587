"""Scores of texts whose accents are spelt in different ways."""

import json
import unicodedata

import pytest

from pivotmt.models.metrics.accents import comparable

COMPOSED = "Náš starý kůň už netáhne vůz."
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)


@pytest.mark.parametrize("texts", [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)])
def test_decomposed_accents_cost_nothing_and_are_reported(texts, cli, write):
    output, reference = write("output", [texts[0]]), write("reference", [texts[1]])
    options = ["--ref", reference, "--to", "cs", "--metrics", "bleu,chrf", "--json"]
    result = cli("score", output, *options)
    assert [item["score"] for item in json.loads(result.out)] == pytest.approx([100, 100])
    assert "NFD" in result.err


def test_a_line_of_mixed_forms_stays_and_is_reported_where_it_costs():
    mixed, notes = f"Náš {DECOMPOSED.partition(' ')[2]}", []
    assert comparable("Jiná věta.", mixed, pytest.fail) == ("Jiná věta.", mixed)
    assert comparable(COMPOSED, mixed, notes.append) == (COMPOSED, mixed)
    assert "normalisation" in notes[0]
