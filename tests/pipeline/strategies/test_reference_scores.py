"""Scores on a trained model, against those measured with transformers' own beam search."""

import os

import pytest

from pivotmt import evaluate

DIRECTIONS = ["de:cs", "cs:de", "de:fr", "de:en"]
SYSTEMS = {
    "`direct`": {"strategies": "direct"},
    "`pivot:eng_Latn`": {"strategies": "pivot:en"},
    "`pivot:fra_Latn`": {"strategies": "pivot:fr"},
    "`pivot:ces_Latn`": {"strategies": "pivot:cs"},
    "`multiavg`": {"strategies": "multiavg"},
    "`maxens`": {"strategies": "maxens"},
    "`logavg`": {"strategies": "logavg"},
    "`multiavg` with the source as one more view": {
        "strategies": "multiavg",
        "pivots": "direct,en,de,fr,cs",
    },
}
# The whole table takes ten minutes: REFERENCE_SCORES=fp32 (or bf16) runs it.
WHOLE_TABLE = os.environ.get("REFERENCE_SCORES")
CASES = (
    [(system, direction) for direction in DIRECTIONS for system in SYSTEMS]
    if WHOLE_TABLE
    else [("`direct`", "de:cs")]
)


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return tmp_path_factory.mktemp("reference") / "cache.duckdb"


@pytest.mark.parametrize(("system", "direction"), CASES)
def test_reference_score(system, direction, shared, mini, database):
    lines = (shared / "models" / "README.md").read_text().splitlines()
    (row,) = [line.split("|")[2:] for line in lines if line.startswith(f"| {system} |")]
    expected = row[DIRECTIONS.index(direction)].partition("/")[0].strip()
    if not expected:
        pytest.skip("the pivot is the target")
    options = {"pivots": "en,de,fr,cs", "precision": WHOLE_TABLE or "fp32"} | SYSTEMS[system]
    corpus = f"{shared}/data/multi30k/test2016.{{lang}}"
    (score,) = evaluate(
        model=mini, corpus=corpus, directions=direction, metrics="bleu", db=database, **options
    ).scores
    assert score.score == pytest.approx(float(expected), abs=0.5 if WHOLE_TABLE == "bf16" else 0.3)
