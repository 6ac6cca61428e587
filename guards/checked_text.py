"""A text cut up once, in the ways that the guards share."""

import re
import unicodedata
from functools import cached_property

import regex

from ..text.placeholders import find_placeholders
from .numerals import Numeral, find_numerals

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_TOKEN = regex.compile(
    rf"\d+|[^\P{{L}}{_UNSPACED}](?:[^\P{{L}}{_UNSPACED}]|\p{{M}})*+|\p{{L}}\p{{M}}*"
)
# The same tokens several times faster, for the alphabets that need no combining marks.
_SIMPLE_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_BEYOND_SIMPLE = re.compile("[^\x00-\u02ff\u0370-\u0482\u048a-\u058f\u1e00-\u20cf]")
# How many Latin letters a character stands for, as measured on parallel text.
_DENSE_SCRIPTS = (
    (regex.compile(r"\p{Han}+"), 3.0),
    (regex.compile(r"[\p{Hiragana}\p{Katakana}]+"), 1.6),
    (regex.compile(r"\p{Hangul}+"), 2.4),
    (regex.compile(r"\p{Ethiopic}+"), 1.7),
    (regex.compile(r"\p{Hebrew}+"), 1.3),
    (regex.compile(r"\p{Arabic}+"), 1.15),
    (regex.compile(r"\p{Myanmar}+"), 0.7),
)
_QUOTED = regex.compile(r"""["“„«‹「『《»][^"“”„«»「」『』《》]{1,200}["”“»›」』》«]""")


class CheckedText:
    """A text in a language.

    `prose` is the text without its placeholders; `tokens` are its words and runs of digits, or
    single letters in scripts without spaces; `words` are the tokens in lower case; `size` is their
    length in Latin letters.
    """

    def __init__(self, text: str, language: str) -> None:
        self.text = text
        self.language = language
        self.placeholders = find_placeholders(text)
        for placeholder in sorted(set(self.placeholders), key=len, reverse=True):
            text = text.replace(placeholder, " ")
        self.prose = unicodedata.normalize("NFC", text)
        self.tokens = tokenize(self.prose)
        self.words = " ".join(self.tokens).lower().split()
        self.size = size_of("".join(self.tokens))

    @cached_property
    def numerals(self) -> list[Numeral]:
        return find_numerals(self.prose, self.language)


def tokenize(text: str) -> list[str]:
    return (_TOKEN if _BEYOND_SIMPLE.search(text) else _SIMPLE_TOKEN).findall(text)


def size_of(letters: str) -> float:
    """The length in Latin letters, which is comparable between scripts."""
    if not _BEYOND_SIMPLE.search(letters):
        return len(letters)
    return len(letters) + sum(
        (weight - 1) * sum(map(len, script.findall(letters))) for script, weight in _DENSE_SCRIPTS
    )


def without_kept_quotes(source: CheckedText, output: CheckedText) -> str:
    """The output's prose without the titles and sayings that it quotes from the source."""
    original = source.prose.lower()

    def drop_if_kept(quote: regex.Match[str]) -> str:
        inside = quote[0][1:-1].strip(" \u00a0\u202f.,!?").lower()
        is_whole_sentence = len(tokenize(inside)) >= len(source.tokens)
        return " " if inside in original and not is_whole_sentence else quote[0]

    return _QUOTED.sub(drop_if_kept, output.prose)
