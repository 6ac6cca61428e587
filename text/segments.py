"""Translating lines, cells and subtitles with a function that translates sentences."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias, TypeVar

from ..core.records import Candidate, Flag, Segment, SentenceResult, View, merge_flags
from .joining import Kind, join
from .markers import Span
from .pieces import Outline, Outliner, Piece
from .punctuation import lost_quotes
from .sentences import split_at_breaks, split_sentences

Translate: TypeAlias = Callable[[list[str]], list[SentenceResult]]
Item = TypeVar("Item")
_Results: TypeAlias = dict[str, SentenceResult]

# What `chosen` says when a sentence's pieces were won by different paths.
PIECES = "pieces"


def translate_segments(
    texts: Sequence[str],
    source: str,
    target: str,
    translate: Translate,
    *,
    split: bool,
    preprocess: bool,
    moses_punctuation: bool,
) -> list[Segment]:
    """One segment per text. `translate` is called at most twice, and never with a text twice."""
    outliner = Outliner(source, target, split, preprocess, moses_punctuation)
    layouts = [_sentences_and_gaps(text, outliner) for text in texts]
    outlines = {
        text: outliner.outline(text) for layout in layouts for text in layout if text.strip()
    }
    results: _Results = {}
    _translate_missing(outlines.values(), translate, results)
    retried = {
        text: _outline_again(outline, results, outliner)
        for text, outline in outlines.items()
        if any(_lost_marker(part, results) for part in outline)
    }
    _translate_missing(retried.values(), translate, results)
    sentences = {
        text: _assemble(text, outline, results, outliner)
        for text, outline in (outlines | retried).items()
    }
    return [_segment(layout, sentences, target) for layout in layouts]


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


def _translate_missing(
    outlines: Iterable[Outline], translate: Translate, results: _Results
) -> None:
    sent = (part.sent for outline in outlines for part in outline if isinstance(part, Piece))
    if missing := [text for text in dict.fromkeys(sent) if text not in results]:
        results.update(zip(missing, translate(missing), strict=True))


def _lost_marker(part: str | Span | Piece, results: _Results) -> bool:
    if not isinstance(part, Piece) or part.markers is None:
        return False
    result = results[part.sent]
    return "failed" not in result.flags and not part.markers.survived(result.translation)


def _outline_again(outline: Outline, results: _Results, outliner: Outliner) -> Outline:
    again: Outline = []
    for part in outline:
        lost = isinstance(part, Piece) and _lost_marker(part, results)
        again += outliner.outline_around(part) if lost and isinstance(part, Piece) else [part]
    return again


def _assemble(
    text: str, outline: Outline, results: _Results, outliner: Outliner
) -> SentenceResult | None:
    """The sentence's result from its pieces'. None where nothing in it was for a model."""
    pieces = [part for part in outline if isinstance(part, Piece)]
    if not pieces:
        return None
    own = [results[piece.sent] for piece in pieces]
    if len(own) == 1 and pieces[0].sent == text and not lost_quotes(text, own[0].translation):
        return own[0]
    translation, flags = _fill(outline, [(one.translation, one.flags) for one in own], outliner)
    winners = {one.chosen for one in own}
    return SentenceResult(
        source=text,
        translation=translation,
        chosen=winners.pop() if len(winners) == 1 else PIECES,
        flags=flags,
        candidates=_candidates(outline, own, outliner),
        confidence=_least([one.confidence for one in own]),
        views=_views(outline, own, outliner),
    )


def _views(outline: Outline, own: list[SentenceResult], outliner: Outliner) -> list[View]:
    views = []
    for group in _shared([one.views for one in own], lambda view: view.language):
        outputs = [(view.text, list(view.flags)) for view in group]
        text, flags = _fill(outline, outputs, replace(outliner, target=group[0].language))
        views.append(View(group[0].language, text, tuple(flags)))
    return views


def _shared(lists: list[list[Item]], key: Callable[[Item], str]) -> list[list[Item]]:
    """Group the lists' items by key, keeping only the keys that every list has."""
    others = [{key(item): item for item in items} for items in lists[1:]]
    return [
        [first, *(other[key(first)] for other in others)]
        for first in lists[0]
        if all(key(first) in other for other in others)
    ]


def _candidates(outline: Outline, own: list[SentenceResult], outliner: Outliner) -> list[Candidate]:
    """A candidate for each path that every piece took."""
    candidates = []
    for group in _shared([one.candidates for one in own], lambda candidate: candidate.path):
        text, flags = _fill(outline, [(one.text, one.flags) for one in group], outliner)
        via = None
        if all(one.via is not None for one in group):
            via, _ = _fill(outline, [(one.via or "", []) for one in group], outliner)
        score = _least([one.score for one in group])
        candidates.append(Candidate(group[0].path, text, via, score, flags))
    return candidates


def _fill(
    outline: Outline, outputs: list[tuple[str, list[Flag]]], outliner: Outliner
) -> tuple[str, list[Flag]]:
    """The outline's text with an output in each piece's place, and their flags."""
    remaining = iter(outputs)
    parts: list[tuple[str, Kind]] = []
    flags: list[Flag] = []
    for part in outline:
        if isinstance(part, Piece):
            output, output_flags = next(remaining)
            flags += output_flags
            lost_marker = part.markers is not None and not part.markers.survived(output)
            if lost_marker or (outliner.preprocess and lost_quotes(part.sent, output)):
                flags.append("lost_placeholder")
            text = outliner.finish(part, output)
            parts.append((text, "word" if text == part.typed else "translated"))
        elif isinstance(part, Span):
            parts.append((part.text, "word" if part.is_word else "copied"))
        else:
            parts.append((part, "copied"))
    return join(parts, outliner.target), merge_flags(flags)


def _segment(layout: list[str], results: dict[str, SentenceResult | None], target: str) -> Segment:
    sentences: list[SentenceResult] = []
    parts: list[tuple[str, Kind]] = []
    for text in layout:
        if result := results.get(text):
            sentences.append(result)
            parts.append(
                (result.translation, "word" if result.translation == text else "translated")
            )
        else:
            parts.append((text, "copied"))
    return Segment(
        source="".join(layout),
        translation=join(parts, target),
        flags=merge_flags(*(one.flags for one in sentences)),
        confidence=_least([one.confidence for one in sentences]),
        sentences=sentences,
    )


def _least(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return min(known) if known and len(known) == len(values) else None
