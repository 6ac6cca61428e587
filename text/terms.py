"""Finding a glossary's terms in a sentence, and checking that a translation holds them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from ..core.terms import Concept, Term
from .capitals import to_capitals
from .inflection import fold, is_form_of, roots_of, starts_of

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
# A word, or one character of an unspaced script, or one symbol. A hyphen counts as a space.
_WORD = regex.compile(
    rf"\p{{Hangul}}+|[[\p{{L}}\p{{N}}]--[{_UNSPACED}\p{{Hangul}}]]"
    rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}\p{{Hangul}}]]*|[^\s\-‐\p{{Cf}}]\p{{M}}*",
    regex.V1,
)
_ALIKE = str.maketrans("’‘“”„«»–—", '\'\'"""""--', "\u00ad")
_JOINS_COMPOUNDS = frozenset("afr dan deu est fin hun isl ltz nld nno nob swe".split())  # noqa: SIM905
_SHORTEST_IN_COMPOUND = 4
_CAPITALISES_NOUNS = ("deu", "ltz")
_CLOSING_MARKS = " .:!?…。：！？"


class _Words(NamedTuple):
    typed: tuple[str, ...]
    folded: tuple[str, ...]


class _Entry(NamedTuple):
    """One wording of a concept in the source language."""

    text: str
    words: _Words
    concept: Concept


class _Match(NamedTuple):
    start: int
    end: int
    is_exact: bool
    entry: _Entry

    @property
    def strength(self) -> tuple[int, bool]:
        return self.end - self.start, self.is_exact


class Glossary:
    """The concepts that can be found in one source language."""

    def __init__(self, concepts: Iterable[Concept], source: str) -> None:
        self._source = source
        self._by_root: dict[str, list[_Entry]] = defaultdict(list)
        self.targets: set[str] = set()
        self.has_names = False
        for concept in concepts:
            for text in concept.names or concept.wordings.get(source, ()):
                if (words := _words(text)).typed:
                    for root in roots_of(words.folded[0], source):
                        self._by_root[root].append(_Entry(text, words, concept))
                    self.targets.update(concept.wordings)
                    self.has_names |= bool(concept.names)
        # One sentence is asked about for each hop and each candidate.
        self.terms = lru_cache(maxsize=16_384)(self._terms)
        self._matches = lru_cache(maxsize=4096)(self._find)
        self._starting_with = lru_cache(maxsize=65_536)(self._look_up)

    def _terms(self, text: str, target: str, via: str | None = None) -> tuple[Term, ...]:
        """What a translation of `text` must hold. `via` is the pivot that it is made from."""
        terms = (_term(found, target, via) for found in self._winners(text, target))
        return tuple(dict.fromkeys(terms))

    def whole(self, text: str, target: str) -> str | None:
        """The translation of a text that is just one term, as a label or a heading often is."""
        body = text.rstrip(_CLOSING_MARKS)
        for found in self._winners(body, target):
            start, end, is_exact, entry = found[0]
            if is_exact and end - start == len(_words(body).typed):
                if entry.concept.names:
                    return text
                wording = entry.concept.wordings[target][0]
                if body.isupper() and not entry.text.isupper():
                    wording = to_capitals(wording, target)
                elif body[0].isupper() and entry.text[0].islower():
                    wording = to_capitals(wording[0], target) + wording[1:]
                return wording.rstrip(_CLOSING_MARKS if body != text else "") + text[len(body) :]
        return None

    def _winners(self, text: str, target: str) -> list[list[_Match]]:
        """Of matches that overlap, the longer wins, then the uninflected, then the earlier.

        Those of equal strength in one place are alternatives, and stay together.
        """
        usable = (
            match
            for match in self._matches(text)
            if match.entry.concept.names or target in match.entry.concept.wordings
        )
        winners: list[list[_Match]] = []
        for match in sorted(usable, key=lambda match: match.strength, reverse=True):
            rivals = [w for w in winners if w[0].start < match.end and match.start < w[0].end]
            if not rivals:
                winners.append([match])
            elif rivals[0][0][:3] == match[:3]:
                rivals[0].append(match)
        return sorted(winners, key=lambda found: found[0].start)

    def _find(self, text: str) -> list[_Match]:
        words, matches = _words(text), []
        marks_nouns = self._source[:3] in _CAPITALISES_NOUNS and not text[1:].islower()
        for start, word in enumerate(words.folded):
            for entry in self._starting_with(word):
                end = start + len(entry.words.typed)
                here = _Words(words.typed[start:end], words.folded[start:end])
                if _are_forms(entry.words.folded, here.folded, self._source) and _fits_case(
                    entry, here, marks_nouns
                ):
                    matches.append(_Match(start, end, here.folded == entry.words.folded, entry))
        return matches

    def _look_up(self, word: str) -> list[_Entry]:
        entries = {id(e): e for start in starts_of(word) for e in self._by_root.get(start, ())}
        fitting = (e for e in entries.values() if is_form_of(e.words.folded[0], word, self._source))
        return sorted(fitting, key=lambda entry: entry.concept.place)


def lost_terms(terms: Sequence[Term], text: str, language: str) -> int:
    return sum(not holds(term, text, language) for term in terms)


def holds(term: Term, text: str, language: str) -> bool:
    """A name must be there letter for letter. Any other term may be inflected."""
    words = _words(text)
    for wording in map(_words, term.wordings):
        size = len(wording.typed)
        for start in range(len(words.typed) - size + 1):
            if term.is_name:
                if _is_name(wording.typed, words.typed[start : start + size]):
                    return True
            elif _are_forms(wording.folded, words.folded[start : start + size], language):
                return True
        if size == 1 and not term.is_name and _is_in_compound(wording.folded[0], words, language):
            return True
    return False


def rest_of(term: Term, text: str, language: str) -> str | None:
    """What would complete the term, if `text` ends in the middle of it."""
    *said, last = text.split(" ")
    for wording in term.wordings:
        parts = wording.split(" ")

        def is_said(part: str, word: str) -> bool:
            return holds(term._replace(wordings=(part,)), word, language)

        for done in reversed(range(min(len(parts), len(said) + 1))):
            if all(map(is_said, parts[:done], said[len(said) - done :])):
                part, later = parts[done], "".join(f" {part}" for part in parts[done + 1 :])
                begun = part[: len(last)]
                if last and (begun == last or (not term.is_name and fold(begun) == fold(last))):
                    return part[len(last) :] + later
                if later and is_said(part, last):
                    return later
    return None


def with_rivals(
    term: Term, renderings: Sequence[str], text: str, terms: Sequence[Term], language: str
) -> Term:
    """Its rivals are those of a model's `renderings` of it that the translation `text` holds.

    No word is a rival that any of the sentence's `terms` needs.
    """
    wordings = [wording for each in terms for wording in each.wordings]

    def is_rival(word: str) -> bool:
        if len(word) < 2 or word.count(" ") > term.given.count(" "):
            return False
        rival = Term(term.given, (word,))
        is_needed = any(holds(rival, w, language) or fold(word) in fold(w) for w in wordings)
        is_term = any(holds(each, word, language) for each in terms)
        return holds(rival, text, language) and not (is_needed or is_term)

    words = {rendering.strip(_CLOSING_MARKS) for rendering in renderings}
    return term._replace(rivals=tuple(sorted(filter(is_rival, words))))


def _term(found: list[_Match], target: str, via: str | None) -> Term:
    first = found[0].entry
    if first.concept.names:
        return Term(first.text, (first.text,), is_name=True)
    wordings = (w for match in found for w in match.entry.concept.wordings.get(target, ()))
    given = first.concept.wordings.get(via or "", (first.text,))[0]
    return Term(given, tuple(dict.fromkeys(wordings)))


@lru_cache(maxsize=8192)
def _words(text: str) -> _Words:
    typed = tuple(_WORD.findall(unicodedata.normalize("NFKC", text).translate(_ALIKE)))
    return _Words(typed, tuple(map(fold, typed)))


def _are_forms(term: Sequence[str], words: Sequence[str], language: str) -> bool:
    return len(term) == len(words) and all(
        is_form_of(part, word, language) for part, word in zip(term, words, strict=True)
    )


def _is_name(name: Sequence[str], words: Sequence[str]) -> bool:
    """Korean writes its particles onto the name."""
    return name == words or (
        name[:-1] == words[:-1] and "가" <= name[-1] <= "힣" and words[-1].startswith(name[-1])
    )


def _fits_case(entry: _Entry, here: _Words, marks_nouns: bool) -> bool:
    """Case alone tells `Apple` from `apple`, `IT` from `it`, and German `Junge` from `junge`."""
    if len(here.typed) != 1:
        return True
    given, found = entry.words.typed[0], here.typed[0]
    if given.isupper() and len(given) > 1:
        return found.startswith(given)
    is_capital_needed = given[0].isupper() and (marks_nouns or bool(entry.concept.names))
    return not (is_capital_needed and found.islower())


def _is_in_compound(part: str, words: _Words, language: str) -> bool:
    is_possible = language[:3] in _JOINS_COMPOUNDS and len(part) >= _SHORTEST_IN_COMPOUND
    return is_possible and any(part in word for word in words.folded)
