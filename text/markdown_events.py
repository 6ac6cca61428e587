"""Parsing Markdown. pulldown-cmark, through pyromark, gives the place of each thing it finds."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from pyromark import Markdown, Options

PARSER = Markdown(
    options=Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_MATH
    | Options.ENABLE_DEFINITION_LIST
)


class Event(NamedTuple):
    edge: str
    """`Start` or `End` for what holds other things. Else empty."""
    name: str
    details: Any
    start: int
    end: int


class Offsets:
    """Turns the parser's offsets, which count UTF-8 bytes, into offsets in the text."""

    def __init__(self, text: str) -> None:
        wide = [(one.start(), len(one[0].encode()) - 1) for one in re.finditer(r"[^\0-\x7f]", text)]
        self._extra = [0, *accumulate(extra for _, extra in wide)]
        self._bytes = [
            offset + extra for (offset, _), extra in zip(wide, self._extra, strict=False)
        ]

    def __getitem__(self, byte: int) -> int:
        return byte - self._extra[bisect_left(self._bytes, byte)]


def read_events(text: str, offsets: Offsets) -> Iterator[Event]:
    """The parser's events in one shape. Neighbouring texts without escapes are joined."""
    waiting: Event | None = None
    for event, span in PARSER.events_with_range(text):
        edge, (name, details) = "", _named(event)
        if name in ("Start", "End"):
            edge, (name, details) = name, _named(details)
        start, end = offsets[span["start"]], offsets[span["end"]]
        is_typed = name == "Text" and details == text[start:end]
        if waiting and is_typed and waiting.end == start:
            waiting = waiting._replace(end=end)
            continue
        if waiting:
            yield waiting._replace(details=text[waiting.start : waiting.end])
        found = Event(edge, name, details, start, end)
        waiting = found if is_typed else None
        if not is_typed:
            yield found


def _named(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def skip_to_end(events: Iterator[Event], name: str) -> None:
    next(event for event in events if event[:2] == ("End", name))
