"""Formats that are read whole, and written by replacing stretches of the original text."""

import re
from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from .base import Document, Slot

LINE_END = re.compile(r"\r\n?|\n")


class Edit(NamedTuple):
    """`text[start:end]` gives way to `new`. With equal offsets, `new` is inserted."""

    start: int
    end: int
    new: str | Slot


class SplicedDocument(Document):
    """Whatever no edit covers is copied byte for byte, line ends and byte-order mark included.

    Only a legacy code page changes: it becomes UTF-8, since the target's letters may not fit in
    it. A format that states its encoding must then restate it (see `is_recoded`).
    """

    def prepare(self) -> None:
        whole = self.source.text()
        self.text = whole.removeprefix("\ufeff")
        """The file as typed, without its byte-order mark. Edits count their offsets in this."""
        first_end = LINE_END.search(self.text)
        self.line_end = first_end[0] if first_end else "\n"
        self.is_recoded = not self.source.encoding.startswith("utf-")
        if not self.is_recoded:
            self.output_encoding = self.source.encoding.removesuffix("-sig")
        self.mark = whole[: len(whole) - len(self.text)]
        self._parts = [self.mark, *splice(self.text, self.edits())]

    @abstractmethod
    def edits(self) -> Iterable[Edit]:
        """What changes, in any order but without overlaps. It is called once."""

    def parts(self) -> Iterator[str | Slot]:
        return iter(self._parts)

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line_start(self, offset: int) -> int:
        return self._line_starts[self.line_at(offset) - 1]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(end.end() for end in LINE_END.finditer(self.text))]


def replacing(start: int, end: int, parts: Iterable[str | Slot]) -> list[Edit]:
    """The edits that put one or more parts in the place of `start:end`."""
    *first, last = parts
    return [*(Edit(start, start, part) for part in first), Edit(start, end, last)]


def splice(
    text: str, edits: Iterable[Edit], span: tuple[int, int] | None = None
) -> Iterator[str | Slot]:
    """The text, or its `span`, with the edits made. Insertions at one place keep their order."""
    copied, stop = span or (0, len(text))
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        if start < copied:
            raise ValueError(f"Two edits overlap at character {start}.")
        yield text[copied:start]
        yield new
        copied = end
    yield text[copied:stop]


def edited_text(text: str, edits: Iterable[Edit], span: tuple[int, int] | None = None) -> str:
    """`splice` for edits that hold no slots."""
    return "".join(map(str, splice(text, edits, span)))
