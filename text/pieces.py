"""Dividing a sentence into pieces for the model to translate, and text to copy."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import regex

from ..core.languages import script_of, uses_spaces
from ..core.records import SentenceResult, View
from .abbreviations import habits_of
from .capitals import to_capitals
from .lists import item_mark_length
from .markers import Markers, Placeholder, between, group_placeholders
from .punctuation import ZERO_WIDTH_SPACE, count_double_quotes, normalise
from .sentences import cut_into_pieces
from .tags import untagged

# In characters. Models begin to drop clauses well before their position limit; without splitting,
# only a text longer than any line of the benchmark corpora is cut.
LONGEST_SENTENCE = 500
LONGEST_UNSPLIT = 1200
PIECE_SIZE = 200
_DENSE_SCRIPTS = {"Hans": 3, "Hant": 3, "Jpan": 2, "Hang": 2}
_MOST_MARKERS = 8
_LETTER = regex.compile(r"\p{L}")
_LEADING_PAUSE = regex.compile(r"[\s,;:.!?)\]\"“”»«，、。：）،-]*")
_TRAILING_PAUSE = regex.compile(r"(?r)[\s(\[\"„“»«（-]*")
_FINAL_MARKS = ".!?,;:…。！？，、；：۔؟،؛।"
_FIRST_WORD = regex.compile(r"\p{Lu}\p{Ll}*\b")


@dataclass(slots=True)
class Piece:
    """What a model translates in one go: a sentence, or a part of a long or crowded one."""

    typed: str
    sent: str
    """What the model is given."""
    markers: Markers | None = None
    opens: bool = True
    closes: bool = True
    """Whether the piece begins, and ends, its sentence."""
    was_recased: bool = False
    """Whether it was typed in capitals, and `sent` is not."""
    result: SentenceResult | None = None

    @property
    def output(self) -> str:
        return self.result.translation if self.result else ""

    @property
    def lost_marker(self) -> bool:
        if not self.markers or not self.result or "failed" in self.result.flags:
            return False
        return not self.markers.survived(self.output)


Outline: TypeAlias = list[str | Placeholder | Piece]
"""A sentence in order: text and placeholders to copy, and pieces to translate."""


@dataclass(frozen=True, slots=True)
class Outliner:
    source: str
    target: str
    split: bool
    preprocess: bool
    moses_punctuation: bool
    unknown_marks: str = ZERO_WIDTH_SPACE
    can_align: bool = False
    """Whether a lost marker can be put back, so that any number of them may be risked."""

    def outline(self, sentence: str) -> Outline:
        """The first attempt: the sentence whole if its length allows, with markers."""
        density = _DENSE_SCRIPTS.get(script_of(self.source), 1)
        if len(sentence) * density <= (LONGEST_SENTENCE if self.split else LONGEST_UNSPLIT):
            return self._outline_piece(sentence, True, True)
        outline: Outline = []
        pieces = cut_into_pieces(sentence, PIECE_SIZE // density)
        for index, text in enumerate(pieces):
            body = text.rstrip()
            outline += [
                *self._outline_piece(body, index == 0, index == len(pieces) - 1),
                text[len(body) :],
            ]
        return outline

    def outline_around(self, piece: Piece) -> Outline:
        """If a lost marker cannot be put back, the text between placeholders goes separately."""
        placeholders = group_placeholders(piece.typed)
        outline: Outline = []
        for index, text in enumerate(between(piece.typed, placeholders)):
            if _LETTER.search(text):
                start = _reach(_LEADING_PAUSE, text) if index else 0
                is_last = index == len(placeholders)
                end = len(text) - (0 if is_last else _reach(_TRAILING_PAUSE, text))
                opens, closes = piece.opens and not index, piece.closes and is_last
                stretch = Piece(text[start:end], self._clean(text[start:end]), None, opens, closes)
                outline += [text[:start], stretch, text[end:]]
            else:
                outline.append(text)
            outline += placeholders[index : index + 1]
        return outline

    def finish(self, piece: Piece, translation: str) -> str:
        """A piece's translation, ready for its place in the sentence."""
        if translation == piece.sent:
            return piece.typed
        if not piece.closes:
            translation = self._leave_open(piece.sent, translation)
        if not piece.opens and piece.sent[:1].islower():
            translation = self._continue(piece.sent, translation)
        if piece.was_recased:
            translation = to_capitals(translation, self.target)
        return piece.markers.restore(translation) if piece.markers else translation

    def prepare_view(self, piece: Piece, view: View) -> View | None:
        """A person's translation of a sentence of one piece, as a model would be given it."""
        text = untagged(view.text) if self.can_align else view.text
        outline = replace(self, source=view.language, split=False).outline(text.strip())
        pieces = [part for part in outline if isinstance(part, Piece)]
        if len(pieces) != 1:
            return None
        sent: str | None = pieces[0].sent
        if piece.markers and pieces[0].markers:
            sent = piece.markers.adopt(pieces[0].markers, pieces[0].sent)
        elif piece.markers or pieces[0].markers:
            return None
        return replace(view, text=sent) if sent else None

    def _outline_piece(self, text: str, opens: bool, closes: bool) -> Outline:
        if not self.preprocess:
            return [Piece(text, text, None, opens, closes) if _LETTER.search(text) else text]
        placeholders = group_placeholders(text)
        if not _LETTER.search("".join(between(text, placeholders)) if placeholders else text):
            return [text]
        start, end = _body(text, placeholders, self.source if opens else None)
        body = text[start:end]
        placeholders = group_placeholders(body) if placeholders else placeholders
        if not _LETTER.search("".join(between(body, placeholders))):
            return [text]
        is_risked = self.can_align or len(placeholders) <= _MOST_MARKERS
        markers = Markers(body, placeholders) if placeholders and is_risked else None
        piece = Piece(body, self._clean(markers.text if markers else body), markers, opens, closes)
        middle = self.outline_around(piece) if placeholders and not markers else [piece]
        return [text[:start], *middle, text[end:]]

    def _clean(self, text: str) -> str:
        return normalise(text, self.moses_punctuation, self.unknown_marks)

    def _leave_open(self, sent: str, translation: str) -> str:
        """Models end every piece like a sentence; end it as its source does."""
        if sent[-1] not in _FINAL_MARKS:
            return translation.rstrip(".。۔। ")
        if sent[-1] in ",;:" and translation.endswith(".") and uses_spaces(self.target):
            return translation.rstrip(". ") + sent[-1]
        return translation

    def _continue(self, sent: str, translation: str) -> str:
        """Undo the capital that a model gives to a piece from the middle of a sentence."""
        first = _FIRST_WORD.match(translation)
        if not first or first[0] in sent or first[0] == "I":
            return translation
        if self.target == "deu_Latn" and first[0].lower() not in habits_of(self.target).starters:
            return translation
        return translation[0].lower() + translation[1:]


def _body(text: str, placeholders: list[Placeholder], language: str | None) -> tuple[int, int]:
    """Trim what needs no translation from the edges: list marks, tags, emoji, an unpaired quote."""
    start, end = item_mark_length(text, language), len(text.rstrip())
    if placeholders and not placeholders[0].is_word and placeholders[0].start <= start:
        start = placeholders[0].end + item_mark_length(text[placeholders[0].end :], language)
    if placeholders and not placeholders[-1].is_word and placeholders[-1].end >= end:
        end = len(text[: placeholders[-1].start].rstrip())
    if start < end and count_double_quotes(text[start:end]) == 1:
        start += count_double_quotes(text[start])
        end -= count_double_quotes(text[end - 1])
        body = text[start:end]
        start, end = end - len(body.lstrip()), start + len(body.rstrip())
    return start, end


def _reach(pattern: regex.Pattern[str], text: str) -> int:
    found = pattern.match(text)
    return len(found[0]) if found else 0
