"""Which runs get a margin, as their stored recipes tell."""

import json
import math

import duckdb
import pytest

from pivotmt import InputError, translate
from pivotmt.core.recipes import canonical_json
from pivotmt.core.settings.load import load_settings


def stored_margins(db):
    with duckdb.connect(db) as database:
        recipes = [
            json.loads(one) for (one,) in database.sql("SELECT recipe FROM recipes").fetchall()
        ]
    return {recipe["method"]: recipe.get("margin", "absent") for recipe in recipes}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"beam": 1.0}),
        ({"beam_margin": math.inf}, {"beam": "absent"}),
        ({"precision": "fp32"}, {"beam": "absent"}),
        ({"precision": "fp32", "beam_margin": 0}, {"beam": 0.0}),
        ({"preset": "multipivot", "precision": "int8"}, {"beam": "absent"}),
        ({"preset": "multipivot", "beam_margin": 2}, {"beam": 2.0}),
        ({"strategy": "maxens"}, {"beam": 1.0, "maxens": 1.0}),
        ({"strategy": "maxens-raw"}, {"beam": 1.0, "maxens-raw": "absent"}),
    ],
)
def test_only_a_run_that_reproduces_results_keeps_every_beam(options, expected, tiny, tmp_path):
    options = {"strategy": "direct", "model": tiny, "db": tmp_path / "db.duckdb"} | options
    translate(text="Ja", source="de", target="fr", **options)
    assert stored_margins(options["db"]) == expected


def test_infinity_passes_through_the_command_line_and_json(tiny, cli, write, tmp_path):
    options = ("--from", "de", "--to", "fr", "--model", tiny, "--strategy", "direct")
    options += ("--out", tmp_path / "out.txt", "--beam-margin", "inf")
    assert cli("translate", write("in.txt", "Ja\n"), *options).code == 0
    assert stored_margins(tmp_path / "cache.duckdb") == {"beam": "absent"}
    stored = canonical_json(load_settings({"beam_margin": math.inf}).model_dump(mode="json"))
    assert load_settings({"beam_margin": json.loads(stored)["beam_margin"]}).beam_margin == math.inf


@pytest.mark.parametrize("margin", [-1, math.nan, "wide"])
def test_a_margin_is_a_number_from_zero(margin):
    with pytest.raises(InputError, match="--beam-margin"):
        load_settings({"beam_margin": margin})
