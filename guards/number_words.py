"""Numbers written as words, from Unicode CLDR's spelling rules."""

import re
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache
from itertools import product
from typing import Any

from ..core.languages import script_of, short_code, uses_spaces
from .checked_text import CheckedText, tokenize
from .number_lists import OTHER_WORDS, WORD_LISTS
from .numerals import has_scale_word

# Varieties that count like a language which CLDR spells.
_LOCALES = {
    "zho_Hant": "zh_Hant", "tgl_Latn": "fil", "prs_Arab": "fa", "twi_Latn": "ak", "quy_Latn": "qu",
    "nob_Latn": "nb", "arb_Latn": "",
    **dict.fromkeys([f"{code}_Arab" for code in ("acm", "acq", "aeb", "ajp", "apc")], "ar"),
    **dict.fromkeys(["ars_Arab", "ary_Arab", "arz_Arab"], "ar"),
}  # fmt: skip
# CLDR has one spelling of these languages' numbers, and their writers have many.
_UNSETTLED = ("ak", "ee", "ff", "qu", "vec")
# Letters that Persian, Pashto, Urdu and Arabic keyboards exchange freely.
_ARABIC_VARIANTS = str.maketrans("يېۍىےكہھة", "یییییکههه")
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u064b-\u0655]")


def has_number_words(language: str) -> bool:
    """Whether a number that `is_spelled` does not find is surely not there."""
    if _locale(language) in _UNSETTLED:
        return False
    return _locale(language) in WORD_LISTS or _engine(_locale(language)) is not None


@cache
def has_scale_words(language: str) -> bool:
    """Whether the language's word for a million is one that `find_numerals` reads."""
    return any(has_scale_word(text) for text in _spellings(2 * 10**6, _locale(language))) or (
        script_of(language) in ("Hans", "Hant", "Jpan", "Hang")
    )


def is_spelled(number: int, checked: CheckedText) -> bool:
    """Whether the text holds the number in words, inflected or not, or in Roman numerals."""
    if 1 < number < 40 and re.search(rf"(?<![A-Za-z]){_roman(number)}(?:e|ème)?\b", checked.prose):
        return True
    pattern = _spelling_pattern(number, checked.language)
    joiner = " " if uses_spaces(checked.language) else ""
    text = _fold(joiner.join(checked.words))
    if not pattern or not pattern.search(text):
        return False
    larger = _larger_numbers_pattern(number, checked.language)
    return not larger or bool(pattern.search(larger.sub("#", text)))


@lru_cache(maxsize=256)
def _larger_numbers_pattern(number: int, language: str) -> re.Pattern[str] | None:
    """The numbers whose names hold this one's: seventeen, seventy and twenty-seven for seven."""
    if 2 < number < 10:
        larger = [10 * number, *range(10 + number, 100, 10)]
    elif 10 <= number < 100 and number % 10 == 0:
        larger = list(range(number + 1, number + 10))
    else:
        return None
    joiner = " " if uses_spaces(language) else ""
    names = {joiner.join(words) for other in larger for words in _spelled_words(other, language)}
    return re.compile("|".join(map(re.escape, sorted(names, reverse=True)))) if names else None


def _spelled_words(number: int, language: str) -> list[list[str]]:
    spellings = (tokenize(_fold(text)) for text in _spellings(number, _locale(language)))
    return [words for words in spellings if words and not any(map(str.isdigit, words))]


@lru_cache(maxsize=1024)
def _spelling_pattern(number: int, language: str) -> re.Pattern[str] | None:
    spellings = _spelled_words(number, language)
    if not spellings:
        return None
    if not uses_spaces(language):
        return re.compile("|".join(re.escape("".join(words)) for words in spellings))
    # Arabic and Hebrew join articles, prepositions and "and" to the front of a word.
    prefix = "[وبلا]{0,3}" if _locale(language) == "ar" else "[ובלהמכ]{0,2}" * ("Hebr" in language)
    phrases = (" ?".join(prefix + _inflected(word) for word in words) for words in spellings)
    return re.compile(rf"(?<!\S)(?:{'|'.join(phrases)})(?!\S)")


def _inflected(word: str) -> str:
    """A pattern for the word with other endings: the longer it is, the more may change."""
    if len(word) <= 3:  # "ten" is not in "tent".
        return re.escape(word) + ("" if word.isascii() else rf"\S{{0,{max(2, len(word))}}}")
    if len(word) == 4:
        return re.escape(word) + r"\S{0,3}"
    if word.endswith("ون"):  # Arabic's tens: ستون, ستين, الستينيات.
        return re.escape(word[:-2]) + r"[وی]ن\S*"
    return re.escape(word[:-1]) + (r"\S{0,3}" if len(word) == 5 else r"\S*")


def _spellings(number: int, locale: str) -> set[str]:
    if locale in WORD_LISTS:
        return _compose(number, WORD_LISTS[locale])
    engine = _engine(locale)
    if engine is None or number >= 10**15:
        return set()
    found = set(OTHER_WORDS.get(locale, {}).get(number, "").split())
    for name, ruleset in engine.rulesets.items():
        if name.startswith("spellout") and not ruleset.is_private:
            with suppress(Exception):  # Some rule sets stop early; the others still count.
                found.add(engine.format_number(number, ruleset_names=[name]).text)
    if str(number).rstrip("0") == "1" and number >= 100:  # "a thousand" for "one thousand"
        found |= {text.split()[-1] for text in found if len(text.split()) == 2}
    return found


def _compose(number: int, words: dict[int, list[str]]) -> set[str]:
    """Spellings from a word list: units beside tens, and multiples of the larger words."""
    if number in words:
        return set(words[number])
    if number < 100:
        pairs = list(product(words[number - number % 10], words[number % 10]))
        return {
            text for ten, unit in pairs for text in (f"{unit} {ten}", f"{ten} y {unit}", ten + unit)
        }
    found = set()
    if len(str(number).rstrip("0")) > 3:  # Nobody spells these out, and they have too many forms.
        return found
    for scale in (scale for scale in words if 100 <= scale <= number < 1000 * scale):
        count, rest = divmod(number, scale)
        counts = _compose(count, words) | ({""} if count == 1 else set())
        rests = _compose(rest, words) if rest else {""}
        found |= set(map(" ".join, product(counts, words[scale], rests)))
    return found


@lru_cache(maxsize=64)
def _fold(text: str) -> str:
    """Lower case without accents, which inflection moves, or Arabic's optional marks."""
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", text.lower()))
    return unicodedata.normalize("NFC", bare).translate(_ARABIC_VARIANTS)


def _roman(number: int) -> str:
    units = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
    return "X" * (number // 10) + units[number % 10]


def _locale(language: str) -> str:
    return _LOCALES.get(language, short_code(language))


@cache
def _engine(locale: str) -> Any:
    from unicode_rbnf import RbnfEngine

    known = locale in RbnfEngine.get_supported_languages()
    return RbnfEngine.for_language(locale) if known else None
