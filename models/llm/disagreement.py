"""Whether candidates differ enough for an LLM's opinion to be worth its price."""

from collections.abc import Sequence

import regex
from fastchrf import pairwise_chrf

# A changed article stays above this in a sentence of twenty words; a changed noun falls below.
_SAME_CHRF = 92.0


def differ_materially(candidates: Sequence[str]) -> bool:
    """Compares the first with each other. Case and punctuation never count; numbers always do."""
    if len({tuple(regex.findall(r"\d+", text)) for text in candidates}) > 1:
        return True
    best, *others = (regex.sub(r"[\p{P}\s]", "", text.casefold()) for text in candidates)
    others = [text for text in others if text != best]
    if not others:
        return False
    there, back = pairwise_chrf([[best]], [others])[0][0], pairwise_chrf([others], [[best]])[0]
    return min(*there, *(row[0] for row in back)) < _SAME_CHRF
