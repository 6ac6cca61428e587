"""What its flags cost a translation, wherever a strategy chooses one over another."""

from collections.abc import Sequence

from ...core.records import Candidate, Flag
from ...core.settings import Settings


def flags_decide(settings: Settings) -> bool:
    """The papers choose by score alone. `auto` is from no paper, and is built on the flags."""
    return settings.guards == "enforce" or settings.strategy == "auto"


def handicap(settings: Settings, flags: Sequence[Flag]) -> int:
    """The lower handicap wins, whatever the scores. The user's glossary always counts."""
    return len(flags) if flags_decide(settings) else int("lost_term" in flags)


def least_flagged(settings: Settings, pool: list[Candidate]) -> list[Candidate]:
    """The candidates that can still win."""
    least = min((handicap(settings, candidate.flags) for candidate in pool), default=0)
    return [candidate for candidate in pool if handicap(settings, candidate.flags) == least]
