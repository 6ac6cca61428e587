"""How much of a translation its source explains, and the scale on which that is read.

A text's loss is its mean -log p per token. A faithful source takes away most of the loss that its
translation has under an empty source, and the same holds backwards. An invention is as likely
with its source as without it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .recipes import Recipe, TranslationModel
from .records import View

NO_JUDGE = "none"
"""The value of `--meaning-model` that turns the check off."""


def pairs_to_score(source: View, text: View) -> list[tuple[View, View]]:
    """Each is a given text and a scored one: both ways, and then both ways given nothing."""
    nothing, no_text = View(source.language, ""), View(text.language, "")
    return [(source, text), (text, source), (nothing, text), (no_text, source)]


def explained(scores: Sequence[float]) -> float:
    """The share of the loss that the texts take off each other, from `pairs_to_score`'s scores."""
    forward, backward, text_alone, source_alone = scores
    return 1 - (forward + backward) / min(text_alone + source_alone, -1e-6)


class Calibration(NamedTuple):
    """A judge's mean measure for unrelated sentences, and for translations of each other."""

    mismatched: float
    matched: float

    def place(self, measure: float) -> float:
        """0 is as far apart as unrelated sentences, and 1 as close as translations."""
        return (measure - self.mismatched) / (self.matched - self.mismatched)


class CalibrationRecipe(Recipe):
    """Input: `{"languages": [one, other]}`. Output: the fields of `Calibration`.

    The output is kept in the model's card, and not as a row.
    """

    method: str = "calibration"
    model: TranslationModel
