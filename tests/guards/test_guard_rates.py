"""The guards on reference data. benchmarks/guards.py measures the same things in full."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from pivotmt import guards
from pivotmt.guards import check, language_id

benchmark = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).resolve().parents[2] / "benchmarks" / "guards.py"))
)


@pytest.fixture(scope="module")
def pairs_by_target(shared):
    corpus = benchmark.read_flores(shared / "data", "devtest")
    return {
        target: benchmark.pairs_of(
            corpus, "eng_Latn" if target != "eng_Latn" else "deu_Latn", target
        )
        for target in corpus
    }


def test_every_awkward_candidate_gets_the_wanted_flags(shared):
    rows = map(json.loads, benchmark.read_lines(shared / "awkward" / "candidates.jsonl"))
    candidates = [(row, candidate) for row in rows for candidate in row["candidates"]]
    assert candidates
    for row, candidate in candidates:
        found = set(check(row["source"], row["src_lang"], candidate["text"], row["tgt_lang"]))
        wanted = set(candidate["flags"])
        assert wanted <= found <= wanted | set(candidate["also_allowed"]), (row["id"], candidate)


def test_under_two_percent_of_human_translations_are_flagged_in_each_language(pairs_by_target):
    shares = {code: benchmark.flagged_share(pairs) for code, pairs in pairs_by_target.items()}
    assert len(shares) == 21
    assert max(shares.values()) < 0.02, shares


@pytest.mark.parametrize("kind", benchmark.CORRUPTIONS)
def test_nine_in_ten_corruptions_are_caught(pairs_by_target, kind):
    shares = [benchmark.caught_share(pairs, kind, 25) for pairs in pairs_by_target.values()]
    assert sum(shares) / len(shares) >= 0.9


def test_captions_are_almost_never_flagged(shared):
    counts = dict(zip(*benchmark.captions(shared / "data", "val"), strict=True))
    assert int(counts["Flagged"]) < 0.005 * int(counts["Lines"])


def test_awkward_units(shared):
    for row in map(json.loads, benchmark.read_lines(shared / "awkward/round2/units.jsonl")):
        for text, flags in [(row["wrong"], ["changed_unit"]), (row["right"], [])]:
            assert check(row["source"], row["src_lang"], text, row["tgt_lang"]) == flags


@pytest.mark.parametrize("with_cld2", [True, False])
@pytest.mark.long
def test_few_human_translations_are_flagged_in_a_hundred_languages(shared, monkeypatch, with_cld2):
    if not with_cld2:
        monkeypatch.setattr(language_id, "_cld2", lambda: None)
        monkeypatch.setattr(language_id, "_cld2_labels", frozenset)
    monkeypatch.setattr(guards, "_flags", guards._flags.__wrapped__)
    directions = benchmark.ntrex_directions(shared / "data")
    shares = {name: benchmark.flagged_share(pairs) for name, pairs in directions.items()}
    assert len(shares) > 200 and sum(shares.values()) / len(shares) <= 0.015
    assert {name for name, share in shares.items() if share > 0.05} == set()
