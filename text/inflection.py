"""Whether a word is a form of another: the same start, a short ending, and the same stem.

A stemmer alone would take `organization` for `organ`, and an ending alone `card` for `car`.
Languages without a stemmer go by the ending. Irregular forms are beyond both.
"""

import unicodedata
from functools import cache, lru_cache

import regex
from rapidfuzz.distance import Prefix

from ..core.languages import language_name

_VOWELS = "aeiouyаеиоуыэюяіьαεηιουω"
_ACCENTS = regex.compile(r"[\u0300-\u036f]")
_HANGUL = regex.compile(r"\p{Hangul}")
_SHORTEST_ROOT = 3
_LONGEST_ENDING, _LONGEST_CHAIN = 3, 10
_CHAINS_ENDINGS = frozenset(
    "azj bak est eus fin hun kan kat kaz khk kir mal tam tat tel tuk tur uig uzn".split()  # noqa: SIM905
)
_NO_ENDINGS = frozenset({"vie", "yor", "ibo"})
_SLAVIC = frozenset("bel bos bul ces hrv mkd pol rus slk slv srp ukr".split())  # noqa: SIM905
# Slavic roots change before an ending, which stemmers mostly miss: pes, psa; ruka, ruce.
_FLEETING_VOWEL = regex.compile(rf"(?<=[^{_VOWELS}])(?:ie|[eoео])(?=[^{_VOWELS}]$)")
_SOFTENED = str.maketrans("khgкгх", "czzцзс")
_DICTIONARY_ENDING = regex.compile(rf"(?<=...)(?:um|[{_VOWELS}])$")
_SLAVIC_ENDING = regex.compile(rf"[{_VOWELS}]{{1,2}}(?:ch|m[ia]?|х|м[иа]?)?|o[vw][ie]?|[оеі]в")
# Arabic and Hebrew join `and`, `the` and some prepositions to the next word.
_PROCLITICS = regex.compile(r"[وف]?(?:[بك]?ال|لل|[بكل])?|ו?ש?[בכלמ]?ה?")


def fold(word: str) -> str:
    """Equal for words that differ only in case. Turkish `İ` would otherwise keep its dot."""
    return word.casefold().replace("i\u0307", "i").replace("ı", "i")


def roots_of(term: str, language: str) -> set[str]:
    """Each form of the folded word `term` has one of these among its `starts_of`."""
    plain = _unaccented(term)
    return {plain[: max(len(plain) - 2, _SHORTEST_ROOT)], *_slavic_roots(term, language)}


def starts_of(word: str) -> set[str]:
    stems = map(_unaccented, _without_proclitics(word))
    return {plain[:end] for plain in stems for end in range(1, len(plain) + 1)}


@lru_cache(maxsize=65_536)
def is_form_of(term: str, word: str, language: str) -> bool:
    """Both are folded."""
    return any(_is_inflected(term, bare, language) for bare in _without_proclitics(word))


def _is_inflected(term: str, word: str, language: str) -> bool:
    if word == term or (_HANGUL.match(term) and len(term) > 1 and word.startswith(term)):
        return True
    if len(term) < _SHORTEST_ROOT or term[-1].isdigit() or word[-1].isdigit():
        return False
    spoken, plain_term, plain_word = language[:3], _unaccented(term), _unaccented(word)
    shared = Prefix.similarity(plain_term, plain_word)
    dropped, ending = plain_term[shared:], plain_word[shared:]
    longest = _LONGEST_CHAIN if spoken in _CHAINS_ENDINGS else _LONGEST_ENDING
    for root in _slavic_roots(term, language):
        if plain_word.startswith(root) and _SLAVIC_ENDING.fullmatch(plain_word, len(root)):
            return True
    if shared < _SHORTEST_ROOT or len(dropped) > 2 or spoken in _NO_ENDINGS:
        return False
    is_vowel_dropped = len(dropped) < 2 and dropped in _VOWELS
    if _stemmer_name(language) is None:
        is_long_enough = len(term) > _SHORTEST_ROOT or len(ending) == 1
        return is_vowel_dropped and is_long_enough and len(ending) <= longest
    # Stemmers leave these on short words and loans: Autos, Seen.
    if word == f"{term}s" or (spoken == "deu" and term[-1] == "e" and word == f"{term}n"):
        return True
    if not is_vowel_dropped and (spoken == "deu" or not ending):
        return False  # Arbeit is no form of Arbeiter.
    if not (dropped or ending) and len(term) < 5 and spoken == "deu":
        return False  # Nor is Bär one of Bar, though Äpfel is one of Apfel.
    return len(ending) <= longest + 1 and _stem(term, language) == _stem(word, language)


def _slavic_roots(term: str, language: str) -> set[str]:
    """Without accents. There are none in other languages."""
    if language[:3] not in _SLAVIC:
        return set()
    plain = _unaccented(term.replace("ů", "o"))
    root = _DICTIONARY_ENDING.sub("", plain)
    return {root, _FLEETING_VOWEL.sub("", plain), root[:-1] + root[-1].translate(_SOFTENED)}


def _without_proclitics(word: str) -> list[str]:
    if not "\u05d0" <= word[0] <= "\u06ff":
        return [word]
    return [word[end:] for end in range(min(len(word), 5)) if _PROCLITICS.fullmatch(word[:end])]


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return (
        unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word))) or word
    )


@cache
def _stemmer_name(language: str) -> str | None:
    import snowballstemmer

    name = language_name(language).lower().split()[0]
    return name if name in snowballstemmer.algorithms() else None


@lru_cache(maxsize=65_536)
def _stem(word: str, language: str) -> str:
    import snowballstemmer

    # A new one each time, since a stemmer keeps its word and so cannot serve two threads.
    return snowballstemmer.stemmer(_stemmer_name(language) or "").stemWord(word)
