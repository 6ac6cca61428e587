"""Telling a model's refusal apart from the translation of a sentence that is itself a refusal."""

from collections.abc import Sequence

from fastchrf import pairwise_chrf

from .wordings import ABOUT_THE_TASK, APOLOGY, INABILITY, TRANSLATION

# Two translations of one sentence rarely fall below this chrF; unrelated sentences rarely reach it.
_RELATED_CHRF = 35.0
_OPENING_CHARACTERS = 40


def is_refusal(text: str, source: str, target: str, candidates: Sequence[str]) -> bool:
    about_task = bool(TRANSLATION.search(text) or ABOUT_THE_TASK.search(text))
    unable = bool(INABILITY.search(text))
    if not (unable or (about_task and APOLOGY.search(text[:_OPENING_CHARACTERS]))):
        return False
    if candidates:
        return max(pairwise_chrf([[text]], [list(candidates)])[0][0]) < _RELATED_CHRF
    if unable and target != "eng_Latn":
        return True
    # With no candidate to compare, the source must itself apologise or speak of the task.
    source_declines = (
        APOLOGY.search(source) or TRANSLATION.search(source) or ABOUT_THE_TASK.search(source)
    )
    return about_task and not source_declines
