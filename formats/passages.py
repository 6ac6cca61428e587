"""Prose with inline markup, as Markdown, HTML and Word files hold it.

A format cuts its text into fragments. Those of one paragraph, heading, cell or attribute make a
passage, which is one slot, and which a format's writer spells out again once it is translated.
"""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..text.prose import is_prose
from ..text.spans import Role, Span, hide
from ..text.wrapping import needs_no_space
from .base import Slot, written_together
from .splicing import Edit, SplicedDocument, edited_text, replacing

# No passage reaches across a `wall`.
Kind: TypeAlias = Literal["text", "space", "wall"] | Role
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
    label: str = ""
    """How users are shown this markup, if what the file holds would not do."""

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
        marked = hide(list(self._parts()))
        self.source = marked if marked and is_prose(marked) else None
        self._translation: str | None = None

    def _parts(self) -> Iterator[str | Span]:
        """Its prose and spans, without the markup around the whole, which must not move."""
        for index in range(self._first, self._last):
            one = self.fragments[index]
            if one.kind == "text" or (one.kind == "space" and not self._only_wraps(index)):
                yield one.value
            elif one.kind not in ("text", "space", "wall"):
                typed = one.label or " ".join(self.text[one.start : one.end].split())
                yield Span(typed, one.kind, element=one.value, origin=one)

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
        if not translation or self.source is None or self._translation == self.source:
            inner = [change for fragment in self.fragments for change in fragment.inner]
            return _with_changes(self.text, self.start, self.end, inner)
        read = (
            one if isinstance(one, str) else one.origin for one in self.source.place(translation)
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


class PassageDocument(SplicedDocument):
    @abstractmethod
    def changes(self) -> Iterable[Passage | Edit]:
        """The passages, and any fixed edits, in any order."""

    def edits(self) -> Iterator[Edit]:
        changes = sorted(self.changes(), key=lambda change: change.start)
        self.passages = [change for change in changes if isinstance(change, Passage)]
        return as_edits(changes, self.line_at)

    def frame(self) -> str:
        in_slot_order = (one for passage in self.passages for one in passage.translatable())
        return super().frame() + repr([markup_of(one) for one in in_slot_order])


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
