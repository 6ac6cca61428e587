"""A sentence's result, from the results of its pieces."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ..core.records import Candidate, Flag, SentenceResult, View, merge_flags
from .joining import Kind, spaced
from .markers import Placeholder
from .pieces import Outline, Outliner, Piece
from .punctuation import lost_quotes

Item = TypeVar("Item")

# What `chosen` says when a sentence's pieces were won by different paths.
PIECES = "pieces"


def assemble(text: str, outline: Outline, outliner: Outliner) -> SentenceResult:
    pieces = [part for part in outline if isinstance(part, Piece)]
    own = [piece.result for piece in pieces if piece.result]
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
        confidence=least([one.confidence for one in own]),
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
        score = least([one.score for one in group])
        candidates.append(Candidate(group[0].path, text, via, score, flags))
    return candidates


def _fill(
    outline: Outline, outputs: list[tuple[str, list[Flag]]], outliner: Outliner
) -> tuple[str, list[Flag]]:
    """The outline's text with an output in each piece's place, and their flags."""
    pieces = [part for part in outline if isinstance(part, Piece)]
    flags: list[Flag] = []
    for piece, (output, output_flags) in zip(pieces, outputs, strict=True):
        flags += output_flags
        lost_marker = piece.markers is not None and not piece.markers.survived(output)
        if lost_marker or (outliner.preprocess and lost_quotes(piece.sent, output)):
            flags.append("lost_placeholder")
    parts = parts_of(outline, [output for output, _ in outputs], outliner)
    return "".join(spaced(parts, outliner.target)), merge_flags(flags)


def parts_of(outline: Outline, outputs: list[str], outliner: Outliner) -> list[tuple[str, Kind]]:
    """What each part of the outline becomes, given a model's output for each piece."""
    remaining = iter(outputs)
    parts: list[tuple[str, Kind]] = []
    for part in outline:
        if isinstance(part, Piece):
            text = outliner.finish(part, next(remaining))
            parts.append((text, "word" if text == part.typed else "translated"))
        elif isinstance(part, Placeholder):
            parts.append((part.typed, "word" if part.is_word else "copied"))
        else:
            parts.append((part, "copied"))
    return parts


def least(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return min(known) if known and len(known) == len(values) else None
