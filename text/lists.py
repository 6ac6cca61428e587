"""The bullets and numbers that start a list's items."""

import regex

from .abbreviations import ORDINAL_STOPS
from .punctuation import DIRECTION_MARKS

_BULLET = regex.compile(
    rf"\s*+(?:[{DIRECTION_MARKS}]*+(?:(?:[-–—*#>+]++(?:\s++|$)|[•·◦‣▪●○■□=]++\s*+)++|[-–—](?=\p{{L}})))?"
)
_NUMBER = regex.compile(
    r"""
    (?: \(?(?:\d{1,3}(?:\.\d{1,3})*|\p{Ll}|\p{Lu}|[ivx]{2,5}|[IVX]{2,5})\) (?:\s++|$)
      | \[(?:[ xX]|\d{1,3})\] \s++
      | (?:[①-⑳]|（[\d一二三四五六七八九十]{1,3}）) \s*+
      | (?:\d{1,3}[、．）]|[一二三四五六七八九十]{1,3}、) (?![\d一二三四五六七八九十]) \s*+
      | (?P<ordinal>\d{1,3}(?:\.\d{1,3})*\.) \s++
      # These need a sentence after them, or `2.5 kg` and `d. h.` would count.
      | (?:\d{1,2}\.\d{1,2}|[a-h]\.|[ivx]{1,5}\.|[IVX]{2,5}\.) \s++ (?=\p{Lu}(?:\p{Ll}|\s))
      | \d{1,2}(?:\.\d{1,2}){2,} \s++
      | [IVX]{1,5}\.$
      # A choice's label, alone or before its answer, but neither `B. F. Skinner` nor `E. coli`.
      | [A-H]\.?$ | [A-D]\.\s++(?!\p{Lu}\.) | [E-H]\.\s++(?!\p{Lu}\.|\p{Ll})
    )""",
    regex.VERBOSE,
)
# Where `3.` means `third`, it goes with a word in lower case, or with a German month.
_COUNTED = regex.compile(
    r"\p{Ll}|(?:Januar|Jänner|Februar|März|April|Mai|Ju[nl]i|August|(?:Sept|Nov|Dez)ember|Oktober"
    r"|Jahrhundert|Advent|Platz|Stock|Etage|Klasse|Auflage|Quartal|Liga|Bundesliga)\b"
)


def item_mark_length(text: str, language: str | None) -> int:
    """How many characters open the text as a list's item. Without a language, only bullets do."""
    bullet = _BULLET.match(text)
    assert bullet  # The pattern matches the empty string.
    number = _NUMBER.match(text, bullet.end()) if language else None
    if not language or not number:
        return bullet.end()
    is_ordinal = language[:3] in ORDINAL_STOPS and _COUNTED.match(text, number.end())
    return bullet.end() if number["ordinal"] and is_ordinal else number.end()
