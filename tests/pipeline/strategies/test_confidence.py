"""What raises and lowers `auto`'s confidence."""

import pytest

from pivotmt.pipeline.strategies.confidence import confidence

SOURCE = "Zwei Frauen trinken Tee in einem sehr kleinen Garten."
WINNER = "Two women drink tea in a very small garden."
USUAL = {
    "source": SOURCE,
    "winner": WINNER,
    "candidates": [WINNER, WINNER.replace("small", "little")],
    "score": -0.5,
    "hop_score": -0.3,
}


@pytest.mark.parametrize(
    "doubt",
    [
        {"candidates": [WINNER, "A dog runs."]},
        {"score": -2.0},
        {"hop_score": -1.0},
        {"source": "Zwei Frauen trinken Tee."},
    ],
)
def test_each_doubt_lowers_it(doubt):
    assert 0 < confidence(**USUAL | doubt) < confidence(**USUAL) < 1


def test_shortness_alone_is_no_doubt():
    assert confidence("Danke schön.", "Thank you.", ["Thank you."] * 3, 0.0, 0.0) == 1


def test_a_dense_script_does_not_count_as_short():
    chinese = "两个女人在一个非常小的花园里喝着茶。"
    assert confidence(**USUAL | {"source": chinese}) == pytest.approx(confidence(**USUAL), abs=0.02)


def test_without_a_pivot_the_score_weighs_double():
    assert confidence(**USUAL | {"hop_score": None}) == confidence(**USUAL | {"hop_score": -0.125})
