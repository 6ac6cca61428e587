"""From lines, cells and subtitles to sentences, and from their translations back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from ..core.records import Flag, Segment, Sentence, SentenceResult, merge_flags
from .alignment import Align, moved
from .assembly import assemble, least, parts_of
from .capitals import is_in_capitals
from .joining import Kind, spaced
from .markers import differ_in_spelling_only
from .pieces import Outline, Outliner, Piece
from .placing import Placing, Stretch
from .punctuation import ZERO_WIDTH_SPACE
from .sentences import split_at_breaks, split_sentences
from .spans import has_tokens
from .tags import Tagged, lift_tags

Describe: TypeAlias = Callable[[int, str], Sentence | SentenceResult]
"""Given a segment's index and a sentence of it: the record to translate, or a known result."""
Recase: TypeAlias = Callable[[list[str]], list[str]]


@dataclass(slots=True, eq=False)
class _Unit:
    """A sentence as typed, or the space between two, and how it is being translated."""

    text: str
    outliner: Outliner
    outline: Outline
    record: Sentence | None = None
    result: SentenceResult | None = None

    @property
    def pieces(self) -> list[Piece]:
        return [part for part in self.outline if isinstance(part, Piece)]


class Segmented:
    """Texts divided into sentences, to be put together again once those are translated.

    Translate what `wanted` gives and hand it to `take`, until nothing is wanted. No sentence is
    wanted twice. With `align` there is one round, of whole sentences without their tags. Without
    it, a second round may want the text between placeholders.
    """

    def __init__(
        self,
        texts: Sequence[str],
        source: str,
        target: str,
        *,
        split: bool,
        preprocess: bool,
        moses_punctuation: bool,
        unknown_marks: str = ZERO_WIDTH_SPACE,
        describe: Describe = lambda _, text: Sentence(text),
        align: Align | None = None,
        recase: Recase | None = None,
    ) -> None:
        usual = Outliner(
            source, target, split, preprocess, moses_punctuation, unknown_marks, bool(align)
        )
        distinct: dict[tuple[str, bool], _Unit] = {}
        self._layouts: list[tuple[Tagged, list[_Unit]]] = []
        for index, text in enumerate(texts):
            # A format's own tokens mean nothing to a model, whatever the settings.
            is_forced = not preprocess and has_tokens(text)
            outliner = replace(usual, preprocess=True) if is_forced else usual
            tagged = lift_tags(text) if align and outliner.preprocess else Tagged(text, text, [])
            parts = _sentences_and_gaps(tagged.text, outliner)
            keys = [(part, outliner.preprocess) for part in parts]
            for key in keys:
                if key not in distinct:
                    distinct[key] = _unit(key[0], outliner, index, describe)
            self._layouts.append((tagged, [distinct[key] for key in keys]))
        self._target, self._align = target, align
        self._units = [unit for unit in distinct.values() if unit.record]
        self._results: dict[Sentence, SentenceResult] = {}
        self._may_go_around = not align
        if recase:
            _recase(self._units, recase)
        self._waiting = [one for unit in self._units for one in _untranslated(unit)]

    def wanted(self) -> list[Sentence]:
        records = (record for _, record in self._waiting if record not in self._results)
        return list(dict.fromkeys(records))

    def take(self, sentences: list[Sentence], results: list[SentenceResult]) -> None:
        self._results.update(zip(sentences, results, strict=True))
        self._hand_out()
        if self._may_go_around:
            self._may_go_around = False
            _outline_around_markers(self._units)
            self._waiting = [one for unit in self._units for one in _untranslated(unit)]
            self._hand_out()

    def segments(self) -> list[Segment]:
        if self._align:
            _put_back_markers(self._units, self._align)
        for unit in self._units:
            unit.result = assemble(unit.text, unit.outline, unit.outliner)
        return _with_tags_placed(self._layouts, self._target, self._align)

    def _hand_out(self) -> None:
        for piece, record in self._waiting:
            piece.result = self._results.get(record)


def _sentences_and_gaps(text: str, outliner: Outliner) -> list[str]:
    if not outliner.split and not outliner.preprocess:
        return [text]
    layout = []
    sentences = split_sentences(text, outliner.source) if outliner.split else split_at_breaks(text)
    for sentence in sentences:
        body = sentence.strip()
        indent = sentence.find(body)
        parts = (sentence[:indent], body, sentence[indent + len(body) :])
        layout += [part for part in parts if part]
    return layout


def _unit(text: str, outliner: Outliner, index: int, describe: Describe) -> _Unit:
    unit = _Unit(text, outliner, outliner.outline(text) if text.strip() else [text])
    if unit.pieces:
        known = describe(index, text)
        if isinstance(known, SentenceResult):
            return _Unit(text, outliner, [Piece(text, text, result=known)], result=known)
        unit.record = known
    return unit


def _recase(units: list[_Unit], recase: Recase) -> None:
    prepared = (piece for unit in units if unit.outliner.preprocess for piece in unit.pieces)
    if pieces := [piece for piece in prepared if is_in_capitals(piece.sent)]:
        for piece, text in zip(pieces, recase([piece.sent for piece in pieces]), strict=True):
            piece.sent, piece.was_recased = text, text != piece.sent


def _untranslated(unit: _Unit) -> Iterable[tuple[Piece, Sentence]]:
    assert unit.record
    pieces = unit.pieces
    for piece in pieces:
        if piece.result is None:
            # People's translations are of the whole sentence, so they fit no part of it.
            whole = unit.record.views if len(pieces) == 1 else ()
            views = filter(None, (unit.outliner.prepare_view(piece, view) for view in whole))
            yield piece, replace(unit.record, text=piece.sent, views=tuple(views))


def _put_back_markers(units: list[_Unit], align: Align) -> None:
    damaged = [piece for unit in units for piece in unit.pieces if piece.lost_marker]
    lacking = [p for p in damaged if p.markers and not p.markers.are_all_in(p.output)]
    pairs = [(piece.sent, piece.output) for piece in lacking]
    links = dict(zip(pairs, align(pairs) if pairs else [], strict=True))
    for piece in damaged:
        assert piece.markers and piece.result
        text = piece.output
        flags: list[Flag] = piece.result.flags
        if (pair := (piece.sent, text)) in links:
            if links[pair] is None:
                flags = merge_flags(flags, ["failed"])
            text = piece.markers.put_back(*pair, links[pair] or [])
            if not piece.markers.has_other_digits:  # The number that was missed was a marker's.
                flags = [flag for flag in flags if flag != "lost_number"]
        ordered = piece.markers.in_order(text)  # `%d` in the place of `%s` would crash a program.
        # The program works now, but the model wrote its words for another sentence.
        if not differ_in_spelling_only(piece.output, ordered):
            flags = merge_flags(flags, ["lost_placeholder"])
        piece.result = replace(piece.result, translation=ordered, flags=flags)


def _outline_around_markers(units: list[_Unit]) -> None:
    for unit in units:
        outline: Outline = []
        for part in unit.outline:
            if isinstance(part, Piece) and part.lost_marker:
                outline += unit.outliner.outline_around(part)
            else:
                outline.append(part)
        unit.outline = outline


def _with_tags_placed(
    layouts: list[tuple[Tagged, list[_Unit]]], target: str, align: Align | None
) -> list[Segment]:
    segments, placings = [], []
    needing: list[tuple[Segment, Stretch]] = []
    for tagged, units in layouts:
        texts = spaced([_as_part(unit) for unit in units], target)
        sentences = [unit.result for unit in units if unit.result]
        flags = merge_flags(*(one.flags for one in sentences))
        confidence = least([one.confidence for one in sentences])
        segments.append(
            segment := Segment(tagged.typed, "".join(texts), flags, confidence, sentences)
        )
        if tagged.tags:
            pairs = zip(units, texts, strict=True)
            placing = Placing(
                tagged, [one for unit, text in pairs for one in _stretches(unit, text)]
            )
            placings.append((segment, placing))
            needing += [(segment, stretch) for stretch in placing.needing_links()]
    if align and needing:
        asked = [stretch.as_translated for _, stretch in needing if stretch.as_translated]
        for (segment, stretch), pair, links in zip(needing, asked, align(asked), strict=True):
            stretch.links = moved(links or [], pair, (stretch.source, stretch.target))
            failed: list[Flag] = ["failed"] if links is None else []
            segment.flags = merge_flags(segment.flags, failed)
    for segment, placing in placings:
        segment.translation = placing.translation()
    return segments


def _as_part(unit: _Unit) -> tuple[str, Kind]:
    if unit.result is None:
        return unit.text, "copied"
    return unit.result.translation, "word" if unit.result.translation == unit.text else "translated"


def _stretches(unit: _Unit, text: str) -> list[Stretch]:
    """The sentence's parts beside what they became. `text` is all of that, as it was spaced."""
    if unit.result is None or unit.result.translation == unit.text:
        return [Stretch(unit.text, text)]
    if unit.record is None:
        written = [unit.result.translation]
    else:
        parts = parts_of(unit.outline, [piece.output for piece in unit.pieces], unit.outliner)
        written = spaced(parts, unit.outliner.target)
    stretches = []
    for part, output in zip(unit.outline, written, strict=True):
        if isinstance(part, Piece) and (body := output.rstrip(" ")) != part.typed:
            stretches.append(Stretch(part.typed, body, (part.sent, part.output)))
            stretches.append(Stretch("", output[len(body) :]))
        else:
            stretches.append(Stretch(part if isinstance(part, str) else part.typed, output))
    return [*stretches, Stretch("", text[sum(map(len, written)) :])]
