"""An LLM's refusal in English, told by its wording.

The check of meaning finds a refusal in any language. This serves where no model can do that check.
"""

import re
from collections.abc import Sequence

from ...core.languages import ENGLISH
from .wordings import TRANSLATION

_INABILITY = re.compile(
    r"\bI(?: really| simply)?(?: can['’]?t| cannot| can not| won['’]t| will not| must decline"
    r"|(?: am|['’]m) (?:unable|not able))\b",
    re.I,
)
_ABOUT_THE_TASK = re.compile(
    r"\b(?:request|content|guidelines|an ai|translat)|\bwith (?:that|this)\W*$", re.I
)


def sounds_like_refusal(text: str) -> bool:
    return bool(_INABILITY.search(text) and _ABOUT_THE_TASK.search(text))


def is_surely_refusal(text: str, source: str, target: str, candidates: Sequence[str]) -> bool:
    """Whether it sounds like one, and cannot be the translation of a sentence that declines."""
    if not sounds_like_refusal(text):
        return False
    if target != ENGLISH or (TRANSLATION.search(text) and not TRANSLATION.search(source)):
        return True
    return bool(candidates) and not any(map(_INABILITY.search, candidates))
