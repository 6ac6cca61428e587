"""How far to trust `auto`'s choice for a sentence. The weights were chosen on development data."""

import math
from collections.abc import Sequence
from statistics import fmean

from ...guards.checked_text import size_of
from .likeness import likenesses

_USUAL_SIZE = 50
_LEAST_SIZE = 25


def confidence(
    source: str, winner: str, candidates: Sequence[str], score: float, hop_score: float | None
) -> float:
    """From 0 to 1: how far the candidates agree, and how sure the model was.

    `hop_score` is the mean log-probability of the hop into the first pivot, if there is one. It
    shows how well the model understood the source.
    """
    sureness = score / 2 if hop_score is None else score / 4 + hop_score
    # One doubtful word matters more in a short sentence.
    weight = math.sqrt(_USUAL_SIZE / max(size_of(source), _LEAST_SIZE))
    return (fmean(likenesses(winner, candidates)) / 100 * math.exp(sureness)) ** weight
