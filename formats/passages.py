"""Prose with inline markup, as Markdown, HTML and Word files hold it.

A format cuts its text into fragments. Those of one paragraph, heading, cell or attribute make a
passage, which is one slot, and which a format's writer spells out again once it is translated.
"""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self, TypeAlias

from ..text.inline import Inline
from ..text.prose import is_prose
from ..text.wrapping import needs_no_space
from .base import Slot, written_together
from .splicing import Edit, SplicedDocument, edited_text, replacing

# `word`, `mark` and `break` are the atoms of text/inline.py. No passage reaches across a `wall`.
Kind: TypeAlias = Literal["text", "space", "word", "mark", "break", "open", "close", "wall"]
Part: TypeAlias = "str | Fragment"
Writer: TypeAlias = Callable[[list[Part]], str]

_AT_EDGES = ("space", "mark", "break")


@dataclass(slots=True, eq=False)
class Fragment:
    kind: Kind
    start: int
    end: int
    value: str = ""
    """Of text and space: what a reader sees. Of markup: what tells it from other markup."""
    name: str = ""
    """The kind of markup, such as `a` or `em`."""
    inner: "Sequence[Passage | Edit]" = ()
    """What changes inside this markup, such as an image's description."""
    partner: "Fragment | None" = None

    def written(self, text: str) -> str:
        return _with_changes(text, self.start, self.end, self.inner)


class Passage:
    """`text[start:end]`, which stays as typed unless its translation differs from it."""

    def __init__(
        self,
        text: str,
        fragments: list[Fragment],
        writer: Writer,
        span: tuple[int, int] | None = None,
    ) -> None:
        self.text, self.fragments, self.writer = text, fragments, writer
        self.start, self.end = span or (fragments[0].start, fragments[-1].end)
        self._first, self._last = _core(fragments)
        source = self.inline().source if self._first < self._last else ""
        self.source = source if is_prose(source) else None
        self._translation: str | None = None

    def inline(self) -> Inline[Fragment]:
        """Without the markup around the whole, which no translation should move."""
        inline, fragments = Inline[Fragment](), self.fragments
        for index in range(self._first, self._last):
            fragment = fragments[index]
            if fragment.kind == "open":
                inline.open(fragment)
            elif fragment.kind == "close":
                inline.close(fragment)
            elif fragment.kind in ("word", "mark", "break"):
                inline.atom(fragment, fragment.kind)
            elif fragment.kind == "text" or not self._only_wraps(index):
                inline.text(fragment.value)
        return inline

    def translatable(self) -> "Iterator[Passage]":
        """The passages with prose inside its markup, and then itself if it has any."""
        # Sorted, so that a translation which reorders the markup is read back in the same order.
        for fragment in sorted(
            (one for one in self.fragments if one.inner), key=lambda one: one.value
        ):
            for inner in fragment.inner:
                if isinstance(inner, Passage):
                    yield from inner.translatable()
        if self.source is not None:
            yield self

    def slots(self, line_at: Callable[[int], int]) -> list[str | Slot]:
        slots = [
            Slot(line_at(one.fragments[one._first].start), one.source or "", one._keep)
            for one in self.translatable()
        ]
        return written_together(slots, lambda _: self.written())

    def written(self) -> str:
        translation = (self._translation or "").strip(" \t\r\n")
        if not translation or self._translation == self.source:
            inner = [change for fragment in self.fragments for change in fragment.inner]
            return _with_changes(self.text, self.start, self.end, inner)
        read = (
            one if isinstance(one, str) else one.payload for one in self.inline().read(translation)
        )
        return self.writer([*self.fragments[: self._first], *read, *self.fragments[self._last :]])

    def _keep(self, translation: str) -> str:
        self._translation = translation
        return translation

    def _only_wraps(self, index: int) -> bool:
        """Whether a space is a line end in a script that puts no spaces between words."""
        before, space, after = self.fragments[index - 1 : index + 2]
        return (
            before.kind == after.kind == "text"
            and needs_no_space(before.value, after.value)
            and bool(re.search("[\r\n]", self.text[space.start : space.end]))
        )


class AdoptsPassages:
    """Reading back, for a document whose slots are `passages`."""

    passages: list[Passage]

    def _adopt(self, edited: Self, translation: str, place: int, segment: str) -> str:
        theirs, candidates = edited._in_slot_order[place], self._by_source.get(segment, [])
        if not candidates:
            return translation
        same_markup = (one for one in candidates if markup_of(one) == markup_of(theirs))
        ours = next(same_markup, candidates[0])
        return ours.inline().adopt(theirs.inline(), lambda fragment: fragment.value)

    @cached_property
    def _in_slot_order(self) -> list[Passage]:
        return [one for passage in self.passages for one in passage.translatable()]

    @cached_property
    def _by_source(self) -> dict[str | None, list[Passage]]:
        found: dict[str | None, list[Passage]] = {}
        for passage in self._in_slot_order:
            found.setdefault(passage.source, []).append(passage)
        return found


class PassageDocument(AdoptsPassages, SplicedDocument):
    @abstractmethod
    def changes(self) -> Iterable[Passage | Edit]:
        """The passages, and any fixed edits, in any order."""

    def edits(self) -> Iterator[Edit]:
        changes = sorted(self.changes(), key=lambda change: change.start)
        self.passages = [change for change in changes if isinstance(change, Passage)]
        return as_edits(changes, self.line_at)

    def frame(self) -> str:
        return super().frame() + repr([markup_of(one) for one in self._in_slot_order])


def as_edits(changes: Iterable[Passage | Edit], line_at: Callable[[int], int]) -> Iterator[Edit]:
    for change in changes:
        if isinstance(change, Edit):
            yield change
        else:
            yield from replacing(change.start, change.end, change.slots(line_at))


def markup_of(passage: Passage) -> list[str]:
    """Its markup, in an order that translating does not change."""
    return sorted(one.value for one in passage.fragments if one.kind not in ("text", "space"))


def _core(fragments: list[Fragment]) -> tuple[int, int]:
    first, last = 0, len(fragments)
    while first < last:
        if fragments[first].kind in (*_AT_EDGES, "wall"):
            first += 1
        elif fragments[last - 1].kind in _AT_EDGES:
            last -= 1
        elif fragments[first].partner is fragments[last - 1]:
            first, last = first + 1, last - 1
        else:
            break
    return first, last


def _with_changes(text: str, start: int, end: int, changes: Sequence[Passage | Edit]) -> str:
    edits = (
        one if isinstance(one, Edit) else Edit(one.start, one.end, one.written()) for one in changes
    )
    return edited_text(text, edits, (start, end))
