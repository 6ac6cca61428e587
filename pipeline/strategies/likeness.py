"""The chrF of one candidate against others, which several steps ask about the same texts."""

from collections.abc import Sequence
from functools import lru_cache

from fastchrf import pairwise_chrf


def likenesses(text: str, others: Sequence[str]) -> list[float]:
    """From 0 to 100 for each of `others`, which is taken as the reference."""
    known = _known_for(text)
    if new := [other for other in dict.fromkeys(others) if other not in known]:
        [[values]] = pairwise_chrf([[text]], [new])
        known.update(zip(new, values, strict=True))
    return [known[other] for other in others]


@lru_cache(maxsize=2048)  # A window's direct translations, and its winners.
def _known_for(text: str) -> dict[str, float]:
    return {}
