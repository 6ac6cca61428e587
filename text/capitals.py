"""Text in capitals, which models have hardly seen, to its usual case and back."""

from collections.abc import Callable

import regex

# A word with a digit is a code or a marker, and stays.
_WORD = regex.compile(r"(?<![\w\p{M}])[\p{L}\p{M}]++(?!\w)")
_LONG_WORD = regex.compile(r"\p{Lu}{5}|\p{Lu}{2}\W++\p{Lu}{2}")
_CASELESS = regex.compile(r"\p{Lo}")
_DOTTED_I = ("tur", "azj", "crh")


def is_in_capitals(text: str) -> bool:
    """A short word alone is more likely an abbreviation."""
    text = text.replace("ß", "SS")
    return text.isupper() and not _CASELESS.search(text) and bool(_LONG_WORD.search(text))


def to_capitals(text: str, language: str) -> str:
    return (text.replace("i", "İ") if language[:3] in _DOTTED_I else text).upper()


def usual_case(text: str, language: str, tokens_of: Callable[[str], list[int]]) -> str:
    """Each word as it takes the fewest tokens, or the commonest, which vocabularies list first."""
    first = _WORD.search(text)

    def rarity(spelling: str) -> tuple[int, int]:
        tokens = tokens_of(spelling)
        return len(tokens), max(tokens, default=0)

    def usual(word: regex.Match[str]) -> str:
        typed = word[0]
        lower = (typed.replace("I", "ı") if language[:3] in _DOTTED_I else typed).replace("İ", "i")
        lower = lower.lower()
        small = [lower, lower.replace("ss", "ß")] if language[:3] == "deu" else [lower]
        capitalised = [typed[0] + spelling[1:] for spelling in small]
        if first and word.start() == first.start():
            return min([*capitalised, typed], key=rarity)
        if language[:3] == "eng" and typed == "I":
            return typed
        return min([*small, *capitalised, typed], key=rarity)

    return _WORD.sub(usual, text)
