import runpy
from pathlib import Path

import numpy as np
import pytest

from pivotmt.pipeline.selection.racing import race, rank_exhaustively

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "racing.py"))


# The Korean columns have close contests for fourth place, so they get more trials.
@pytest.mark.parametrize(
    ("column", "trials"), [("ko-it", 100), ("it-ko", 60), ("ar-pt", 20), ("pt-ar", 20)]
)
@pytest.mark.long
def test_racing_finds_the_top_4_with_a_quarter_of_the_translations(column, trials):
    means = SIMULATION["TABLE_10"][column]
    found, cost = np.array([SIMULATION["trial"](means, seed) for seed in range(trials)]).T
    assert found.mean() >= 0.95
    assert cost.mean() <= 0.25


def ranked(method, scores, *top):
    def measure(paths, sentences):
        return [np.array([[scores[path][n], 1] for n in sentences]) for path in paths]

    count = len(next(iter(scores.values())))
    return method(list(scores), count, measure, lambda totals: totals[:, 0] / totals[:, 1], *top)


def test_the_pairing_is_used():
    difficulty = np.random.default_rng(0).normal(0, 50, 1000)
    ranking = ranked(race, {"b": difficulty + 1, "c": difficulty, "a": difficulty + 2}, 1)
    assert [(standing.path, standing.sentences) for standing in ranking] == [
        ("a", 48), ("b", 48), ("c", 48)
    ]  # fmt: skip


def test_a_close_race_for_first_place_runs_to_the_end():
    scores = dict(zip("abc", np.random.default_rng(1).normal(20, 9, (3, 300)), strict=True))
    scores["b"] += scores["a"].mean() - scores["b"].mean() + 0.01
    scores["c"] -= 5
    raced, exhaustive = ranked(race, scores, 4), ranked(rank_exhaustively, scores)
    assert [(s.path, s.sentences) for s in raced] == [(s.path, s.sentences) for s in exhaustive]


@pytest.mark.parametrize("count", [1, 2, 200])
def test_equal_paths_keep_their_order(count):
    ranking = ranked(race, dict.fromkeys("abcdef", np.ones(count)), 4)
    assert [standing.path for standing in ranking[:4]] == list("abcd")
