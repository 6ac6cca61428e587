"""Giving a model the punctuation that it was trained on."""

import re
import unicodedata

# Soft hyphens, zero-width spaces and control codes. Joiners stay, as they affect spelling.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff]")
_QUOTES = {'"': "„“”‟«»", "'": "‚‘’‛‹›´`"}
_PLAIN = str.maketrans(
    {mark: plain for plain, marks in _QUOTES.items() for mark in marks}
    | {"–": "-", "‑": "-", "—": " - ", "…": "..."}
)
MARKS = "„“”‟«»《》〈〉「」『』‚‘’‛‹›´`–‑—…\u200b"
"""The characters that are replaced for a model whose vocabulary lacks them."""
_FRENCH_PADDING = re.compile(r"(?<=«)[\xa0\u202f]|[\xa0\u202f](?=[»?!])|« ([^«»]*) »")
_MOSES_SPACING = re.compile(r"(?<=\() | (?=[):;])|(?<=\d) (?=%)")
_DOUBLE_QUOTE = re.compile('["„“”‟«»「」『』]')
_ANY_QUOTE = re.compile(r"[\"„“”‟«»「」『』《》]|(?<!\w)['‚‘’‹›]|['‚‘’‹›](?!\w)")


def normalise(text: str, moses: bool) -> str:
    """Composed letters and single spaces; with `moses`, plain quotes, dashes and dots too.

    That is Moses's normalisation, which NLLB and M2M100 saw, less its rules that move commas and
    rewrite numbers.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    if moses:
        if not text.isascii():
            text = _FRENCH_PADDING.sub(lambda found: f'"{found[1]}"' if found[1] else "", text)
        text = text.translate(_PLAIN).replace("''", '"')
    text = " ".join(_INVISIBLE.sub("", text).split())
    return _MOSES_SPACING.sub("", text) if moses else text


def count_double_quotes(text: str) -> int:
    return len(_DOUBLE_QUOTE.findall(text))


def lost_quotes(source: str, translation: str) -> bool:
    """Whether a quotation lost its marks. Any style will do in their place."""
    pairs = count_double_quotes(source) // 2
    return pairs > 0 and len(_ANY_QUOTE.findall(translation)) < 2 * pairs
