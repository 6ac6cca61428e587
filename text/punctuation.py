"""Giving a model the punctuation that it was trained on."""

import html
import re
import unicodedata
from functools import cache

DIRECTION_MARKS = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
"""For use in a pattern's character class."""
# Soft hyphens and control codes. Joiners stay, as they affect spelling.
_INVISIBLE = re.compile(f"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u2060\ufeff{DIRECTION_MARKS}]")
ZERO_WIDTH_SPACE = "\u200b"
"""The one mark that is taken to be unknown where there is no model to ask."""
_PLAIN = (
    dict.fromkeys("„“”‟«»《》〈〉「」『』", '"')
    | dict.fromkeys("‚‘’‛‹›´`", "'")
    | {"–": "-", "‑": "-", "—": " - ", "…": "...", ZERO_WIDTH_SPACE: " "}
)
MARKS = "".join(_PLAIN)
"""The characters that are replaced for a model whose vocabulary lacks them."""
_LETTER = (
    r"&(?:[A-Za-z](?:uml|acute|grave|circ|tilde|cedil|ring|slash|caron)|(?:sz|[aoAO][eE])lig"
    r"|#(?:19[2-9]|2(?!15|47)[0-9]{2}));"
)
ENTITY_IN_WORD = (
    rf"(?<=\w)(?:{_LETTER})+|(?:{_LETTER})+(?=\w)|(?<=\w)&(?:apos|rsquo|#0?39|#x27|#8217);(?=\w)"
)
"""A pattern for the letters and apostrophes of text from the web, as in `M&auml;nner`."""
_FRENCH_PADDING = re.compile(r"(?<=«)[\xa0\u202f]|[\xa0\u202f](?=[»?!])|« ([^«»]*) »")
_MOSES_SPACING = re.compile(r"(?<=\() | (?=[):;])|(?<=\d) (?=%)")
_DOUBLE_QUOTE = re.compile('["„“”‟«»「」『』]')
_ANY_QUOTE = re.compile(r"[\"„“”‟«»「」『』《》〈〉]|(?<!\w)['‚‘’‹›]|['‚‘’‹›](?!\w)")


def normalise(text: str, moses: bool, unknown_marks: str = ZERO_WIDTH_SPACE) -> str:
    """Composed letters, single spaces, and plain stand-ins for the `MARKS` that a model lacks.

    `moses` adds the spacing of Moses's normalisation, which NLLB and M2M100 saw.
    """
    if "&" in text:
        text = re.sub(ENTITY_IN_WORD, lambda found: html.unescape(found[0]), text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        if "«" in unknown_marks:
            text = _FRENCH_PADDING.sub(lambda found: f'"{found[1]}"' if found[1] else "", text)
    text = text.translate(_replacements(unknown_marks))
    text = " ".join(_INVISIBLE.sub("", text.replace("''", '"') if moses else text).split())
    return _MOSES_SPACING.sub("", text) if moses else text


@cache
def _replacements(marks: str) -> dict[int, str]:
    return {ord(mark): plain for mark, plain in _PLAIN.items() if mark in marks}


def count_double_quotes(text: str) -> int:
    return len(_DOUBLE_QUOTE.findall(text))


def lost_quotes(source: str, translation: str) -> bool:
    """Whether a quotation lost its marks. Any style will do in their place."""
    pairs = count_double_quotes(source) // 2
    return pairs > 0 and len(_ANY_QUOTE.findall(translation)) < 2 * pairs
