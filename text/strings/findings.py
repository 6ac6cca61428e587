"""What the finders have seen in one string."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import regex

from ..placeholders import is_ordered, match_placeholders
from ..spans import Role, Span

Range: TypeAlias = tuple[int, int]
OWN_SPAN = "\ufdd1"
"""Stands for a span that a file's reader found. Unicode reserves it for a program's own use."""
_LETTER = regex.compile(r"\p{L}")


@dataclass(frozen=True, eq=False)
class Pair:
    """The `origin` that the two ends of a pair share."""

    needs_room: bool
    """Whether it works only with no letter just outside it, as `_this_` does."""


class Findings:
    def __init__(self, text: str, own: list[Span]) -> None:
        self.text = text
        self._own = dict(
            zip((one.span() for one in regex.finditer(OWN_SPAN, text)), own, strict=True)
        )
        self.placeholders = match_placeholders(text)
        self.found: dict[Range, Span] = {}
        self.fences: list[Range] = []

    def keep(self, start: int, end: int, role: Role = "word") -> None:
        if start < end:
            self.found[start, end] = Span(self.text[start:end], role, is_in_string=True)

    def wrap(self, opening: Range, closing: Range, needs_room: bool, closed_by: str = "") -> None:
        """A pair around prose. `closed_by` is written in the place of its closing end."""
        before, after = self.beside(opening[0], closing[1])
        pair = Pair(needs_room and not before.isalnum() and not after.isalnum())
        self.found[opening] = Span(
            self.text[slice(*opening)], "open", origin=pair, is_in_string=True
        )
        self.found[closing] = Span(
            closed_by or self.text[slice(*closing)], "close", origin=pair, is_in_string=True
        )

    def beside(self, start: int, end: int) -> tuple[str, str]:
        """The characters just before and after a stretch."""
        return self.text[max(start - 1, 0) : start], self.text[end : end + 1]

    def has_letters(self, start: int, end: int) -> bool:
        return bool(_LETTER.search(self.text, start, end))

    def spans(self) -> dict[Range, Span]:
        """The spans that no other covers, without those that are placeholders in any text."""
        known = {one.span() for one in self.placeholders if one.lastgroup is None}
        spans: dict[Range, Span] = {}
        position = 0
        found = self._own | {
            place: span
            for place in self.found
            if (span := self._with_own_spans(place, self.found[place]))
        }
        for place in sorted(found, key=lambda place: (place[0], -place[1])):
            if place[0] >= position:
                position = place[1]
                if place not in known or found[place].role != "word":
                    spans[place] = found[place]
        if sum(is_ordered(one[0]) for one in self.placeholders) > 1:
            spans = _without_hidden_order(spans)
        return _well_nested(spans)

    def _with_own_spans(self, place: Range, span: Span) -> Span | None:
        """The span with the variables in it spelt out. None if it holds a file's element."""
        if OWN_SPAN not in span.typed:
            return span
        held = [own for (start, _), own in self._own.items() if place[0] <= start < place[1]]
        if len(held) != span.typed.count(OWN_SPAN) or any(own.element for own in held):
            return None
        return replace(span, typed=regex.sub(OWN_SPAN, lambda _: held.pop(0).typed, span.typed))


def _without_hidden_order(spans: dict[Range, Span]) -> dict[Range, Span]:
    """A `%s` in a link's address must not overtake another `%s`, so it stays a placeholder."""
    pairs = {
        span.origin
        for span in spans.values()
        if span.role == "close"
        and any(is_ordered(one[0]) for one in match_placeholders(span.typed))
    }
    return {place: span for place, span in spans.items() if span.origin not in pairs}


def _well_nested(spans: dict[Range, Span]) -> dict[Range, Span]:
    """Where pairs cross, the ends of those that the finders saw become lone marks."""
    unclosed: list[Range] = []
    lone: list[Range] = []
    for place, span in spans.items():
        if span.role == "open":
            unclosed.append(place)
        elif span.role == "close" and not isinstance(span.origin, Pair):
            while isinstance(spans[opening := unclosed.pop()].origin, Pair):
                lone.append(opening)
        elif span.role == "close" and unclosed and spans[unclosed[-1]].origin is span.origin:
            unclosed.pop()
        elif span.role == "close":
            lone.append(place)
    return spans | {at: replace(spans[at], role="mark", origin=None) for at in lone + unclosed}
