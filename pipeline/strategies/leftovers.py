"""How much of a candidate is the source's own words, left untranslated.

A model finds a half-copied sentence likely in both directions, so its scores favour one. The path
through a pivot exposes this: names and shared words survive that path, untranslated words do not.
"""

from collections.abc import Sequence, Set

from ...guards.checked_text import tokenize

# A single word proves little: both languages may share it, though the pivot does not.
_FEWEST_WORDS = 2


def leftover_shares(
    texts: Sequence[str], source: str, pivot: str, through_pivot: Sequence[str]
) -> list[float]:
    """From 0 to 1 for each text. `through_pivot` are the translations of `pivot`, best first."""
    translated = set(_words(source)).difference(_words(pivot))
    # Close languages share words even after a pivot, so that share is allowed once more.
    allowance = _share(_words(through_pivot[0]), translated)
    suspects = translated.difference(*map(_words, through_pivot))
    return [
        max(_share(words, suspects) - allowance, 0.0)
        if len(suspects.intersection(words)) >= _FEWEST_WORDS
        else 0.0
        for words in map(_words, texts)
    ]


def _words(text: str) -> list[str]:
    return tokenize(text.lower())


def _share(words: list[str], among: Set[str]) -> float:
    """The share of `words` that are in `among`, weighted by their length."""
    return sum(len(word) for word in words if word in among) / max(sum(map(len, words)), 1)
