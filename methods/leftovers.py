"""How much of a candidate is the source's own words, left untranslated.

A model finds a half-copied sentence likely in both directions, so its scores favour one. The path
through a pivot is the witness: a name or a shared word survives it, an untranslated one does not.
"""

from collections.abc import Sequence, Set

from .guards.passage import tokenize

# A lone word is as often one that the two languages share and the pivot lost.
_FEWEST_WORDS = 2


def leftover_shares(
    texts: Sequence[str], source: str, pivot: str, through_pivot: Sequence[str]
) -> list[float]:
    """From 0 to 1 for each text. `through_pivot` are the translations of `pivot`, best first."""
    translated = set(_words(source)).difference(_words(pivot))
    # Close languages meet in many words, even by way of the pivot. As many again are no fault.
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
    """By letters."""
    return sum(len(word) for word in words if word in among) / max(sum(map(len, words)), 1)
