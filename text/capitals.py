"""Text in capitals, which models have hardly seen, to its usual case and back."""

from collections.abc import Callable

import regex

from .abbreviations import habits_of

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
    """Each word as it takes the fewest tokens, which is how the model saw it most often."""
    first, is_german = _WORD.search(text), language[:3] == "deu"

    def usual(word: regex.Match[str]) -> str:
        typed = word[0]
        lower = typed.replace("I", "ı") if language[:3] in _DOTTED_I else typed
        lower = lower.replace("İ", "i").lower()
        small = [lower, lower.replace("ss", "ß")] if is_german else [lower]
        capitalised = [typed[0] + spelling[1:] for spelling in small]
        if (first and word.start() == first.start()) or (language[:3], typed) == ("eng", "I"):
            spellings = capitalised
        elif is_german and lower not in habits_of(language).starters:
            spellings = capitalised + small  # Of equals the first wins, and most will be nouns.
        else:
            spellings = small + capitalised
        return min([*spellings, typed], key=lambda spelling: len(tokens_of(spelling)))

    return _WORD.sub(usual, text)
