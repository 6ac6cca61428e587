"""An output without keys, such as a page. It is written anew around the translations that stay.

A unit's key is the hash of its source, so a reworded paragraph is one that goes and one that comes.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from ...text.spans import Marked
from ..base import Document, Reviewed, Slot
from ..passages import Passage, PassageDocument, markup_of
from ..source import Source
from ..splicing import Edit, edited_text
from .alignment import align
from .base import (
    CONTENTS,
    LAYOUT,
    WHOLE,
    Changes,
    Filling,
    Found,
    Known,
    Output,
    Unit,
    Wording,
    numbered,
    short_hash,
)
from .cutting import without_segments
from .versions import as_an_earlier_version, can_be_gits_work, contents_of

_WRAPPING = re.compile(r"[ \t\r\n]+")


class _Text(NamedTuple):
    """A segment of a source or of an output."""

    text: str
    markup: str = ""
    """In a page: all its markup, with that around the whole, which is not in `text`."""
    typed: str | None = None
    """In a page: how it is typed, unless it lies in another segment or holds one."""

    @property
    def shown(self) -> str:
        return Marked.of(self.text).show(self.text).strip()

    @property
    def hash(self) -> str:
        """It ignores the wrapping and padding that editors add, but not no-break spaces."""
        return short_hash(_WRAPPING.sub(" ", self.shown) + self.markup)


_DELETED = _Text("")


class OrderedOutput(Output):
    has_keys = keeps_removed = False

    def __init__(self, document: Document) -> None:
        self.document, self.is_new = document, True
        self._slots = list(document.slots())
        if isinstance(document, PassageDocument):
            texts = _passages(document)
        else:
            texts = [_Text(slot.text) for slot in self._slots]
        filled = {place: one.hash for place, one in enumerate(texts) if one.text.strip()}
        self._places = dict(zip(numbered(filled.values()), filled, strict=True))
        anchors = [short_hash(anchor)[:6] for anchor in sorted(document.linked_anchors)]
        layout = ".".join([short_hash(_frame(document)), *anchors])
        self.units = {LAYOUT: Unit(LAYOUT, "", layout)}
        for key, place in self._places.items():
            slot = self._slots[place]
            name = slot.key or f"line {slot.line}"
            self.units[key] = Unit(name, texts[place].shown, filled[place], slot.note)
        self.found, self._texts = {}, dict[str, _Text]()
        self._unplaced: list[str] = []
        self._left_out: set[str] = set()
        """The deleted paragraphs that the filling leaves out."""

    @classmethod
    def read(cls, document: Document, path: Path, known: Sequence[Known]) -> Self | None:
        """None if the output's segments cannot be told apart, or matched to the source's."""
        output = cls(document)
        if (read := _read(document, path)) is None:
            return None
        texts = [one for one in read[0] if one.text.strip()]
        units = output._places
        segments = [
            one
            for one in known
            if one.key not in (CONTENTS, LAYOUT, WHOLE)
            # If a person's wording for a source that is gone is back, they want it for today's.
            if one.is_machines or not one.is_past or one.key in units
        ]
        if all(one.is_past for one in segments) and len(texts) != len(units):
            return None
        deleted = {one.key for one in segments if one.is_deletion and not one.is_past}
        keys, guesses = output._align(texts, segments, deleted)
        if deleted and len(keys) < len(texts):  # Someone may have typed one in again.
            keys, guesses = output._align(texts, segments, ())
        keys = as_an_earlier_version(keys, guesses, list(units), known)
        placed = {keys[place]: texts[place] for place in sorted(keys)}
        output._unplaced = [one.hash for place, one in enumerate(texts) if place not in keys]
        own = list(output._unplaced)
        order = [key for key in placed if key in units]
        recorded = dict.fromkeys(one.key for one in segments if not one.is_past)
        if order != [key for key in units if key in placed]:
            output.is_out_of_order = order == [k for k in recorded if k in placed and k in units]
            own += [] if output.is_out_of_order else ["in another order"]
        output._take(placed, "".join([read[1], *own]), {keys[place] for place in guesses})
        absent = {key for key in recorded if key in units and key not in placed}
        if absent and isinstance(document, PassageDocument):
            is_gits = can_be_gits_work(known, units, placed, [one.hash for one in texts])
            output.is_earlier_version = is_gits and bool(absent - deleted)
            output._take_deleted(absent & deleted if output.is_earlier_version else absent)
        return output

    def _align(
        self, texts: list[_Text], known: list[Known], left_out: Collection[str]
    ) -> tuple[dict[int, str], set[int]]:
        units = {key: len(self.units[key].source) for key in self._places if key not in left_out}
        known = [one for one in known if one.is_past or one.key not in left_out]
        return align([one.hash for one in texts], [len(one.shown) for one in texts], known, units)

    def _take(self, texts: dict[str, _Text], layout: str, guesses: set[str]) -> None:
        self._texts, self.is_new = texts, False
        if isinstance(self.document, PassageDocument):
            self.contents = contents_of(key for key, one in texts.items() if one is not _DELETED)
        self.found = {LAYOUT: Found("", short_hash(layout))} | {
            key: Found(one.shown, one.hash, is_placed=key not in guesses and one is not _DELETED)
            for key, one in texts.items()
        }

    def _take_deleted(self, keys: set[str]) -> None:
        """Unless the page cannot be written without them, in which case they count as missing."""
        absent = self._places.keys() - self._texts.keys()
        texts = [slot.text for slot in self._slots]
        for key in self._places.keys() - absent:
            texts[self._places[key]] = self._adopted(key, key)
        page = _parsed(self.document, self._page(texts, {}, absent))
        if page.count != len(texts) - len(absent):
            return
        self.deleted = [key for key in self._places if key in keys]
        self._texts |= dict.fromkeys(keys, _DELETED)
        self.found |= dict.fromkeys(self.deleted, Found("", _DELETED.hash, is_placed=False))
        if short_hash(_frame(page)) == (layout := self.found[LAYOUT]).hash:
            self.found[LAYOUT] = layout._replace(made_for=self.units[LAYOUT].hash)

    def hashes(self) -> list[str]:
        return [*super().hashes(), *self._unplaced]

    def slots(self, key: str) -> list[Slot]:
        return [self._slots[self._places[key]]] if key in self._places else []

    def wordings(self, key: str, found_at: str) -> list[Wording]:
        if key not in self._places:
            return []
        pair = self.units[key].source, self.text_to_check(key, found_at)
        return [Wording(self.slots(key)[0].text, self._texts[found_at].text, lambda: [pair])]

    def wordings_in(self, key: str, text: str) -> list[Wording]:
        pair = self.units[key].source, text
        return [Wording(slot.text, text, lambda: [pair]) for slot in self.slots(key)]

    def text_to_check(self, key: str, found_at: str) -> str:
        """Markup that a person has added is left out: it breaks nothing."""
        if key not in self._places:
            return ""
        return Marked.of(self.slots(key)[0].text).show(self._adopted(key, found_at)).strip()

    def _adopted(self, key: str, found_at: str) -> str:
        text = self._texts[found_at].text
        return Marked.of(self.slots(key)[0].text).adopt(text) if isinstance(text, Marked) else text

    def filling(self, changes: Changes) -> Filling:
        keys = {place: key for key, place in self._places.items()}
        kept = {
            place: changes.moved.get(key, key)
            for place, key in keys.items()
            if key not in changes.wanted
        }
        wanted = [
            (keys.get(place, ""), slot)
            for place, slot in enumerate(self._slots)
            if place not in kept
        ]

        self._left_out = {keys[place] for place in kept if kept[place] in self.deleted}

        def text_at(place: int) -> str:
            if keys[place] in self._left_out:
                return self._slots[place].text
            text = self._adopted(keys[place], kept[place])
            return Reviewed(text) if keys[place] in changes.peoples else text

        def write(translations: Iterable[str], out: BinaryIO) -> None:
            made, places = iter(translations), range(len(self._slots))
            texts = (text_at(place) if place in kept else next(made) for place in places)
            own = {p: self._texts[kept[p]] for p in kept if keys[p] in changes.peoples}
            out.write(self._page(texts, own, self._left_out))

        return Filling(self.document, wanted, write)

    def _page(
        self, texts: Iterable[str], peoples: Mapping[int, _Text], left_out: Collection[str]
    ) -> bytes:
        self.document.write(texts, whole := BytesIO())
        content = _as_people_typed(self.document, whole.getvalue(), peoples)
        if not left_out:
            return content
        page = _parsed(self.document, content)
        text = without_segments(page, {self._places[key] for key in left_out})
        return (page.mark + text).encode(page.output_encoding)

    def as_written(self, path: Path) -> Self | None:
        read = _read(self.document, path)
        if read is None or len(read[0]) != len(self._slots) - len(self._left_out):
            return None
        for place in sorted(self._places[key] for key in self._left_out):
            read[0].insert(place, _DELETED)
        written = type(self)(self.document)
        texts = {key: read[0][place] for key, place in self._places.items()}
        filled = {key: one for key, one in texts.items() if one.text.strip() or one is _DELETED}
        written._take(filled, read[1], set())
        return written


def hashes_of_segments(document: Document, path: Path) -> tuple[list[tuple[str, str]], str]:
    """Each segment of an output with its hash, and the hash of its layout."""
    texts, frame = _read(document, path) or ([], "")
    return [(one.text, one.hash) for one in texts], short_hash(frame)


def _read(document: Document, path: Path) -> tuple[list[_Text], str] | None:
    """An output's segments, and all else that it holds."""
    if isinstance(document, PassageDocument):
        page = document.reopen(path)
        return page and (_passages(page), _frame(page))
    read = document.read_back(path)
    if read is None or read.sources is not None:
        return None
    return list(map(_Text, read.translations)), read.frame


def _frame(document: Document) -> str:
    """A page's markup counts with the segment that holds it, and not here."""
    return Document.frame(document) if isinstance(document, PassageDocument) else document.frame()


def _in_slot_order(page: PassageDocument) -> Iterable[tuple[Passage, bool]]:
    """Each passage that is a segment, and whether it stands alone."""
    for passage in page.passages:
        own = list(passage.translatable())
        yield from ((one, own == [passage]) for one in own)


def _passages(page: PassageDocument) -> list[_Text]:
    return [
        _Text(
            one.source or "",
            "\0".join(["", *markup_of(one)]),
            page.text[one.start : one.end] if is_alone else None,
        )
        for one, is_alone in _in_slot_order(page)
    ]


def _parsed(page: Document, content: bytes) -> PassageDocument:
    assert isinstance(page, PassageDocument)
    source = Source(page.source.name, BytesIO(content), None)
    return type(page)(source, page.settings_for_output, page.target)


def _as_people_typed(document: Document, content: bytes, own: Mapping[int, _Text]) -> bytes:
    """A page with people's paragraphs as they typed them, with any markup that they added."""
    if not own or not isinstance(document, PassageDocument):
        return content
    page = _parsed(document, content)
    edits = [
        Edit(passage.start, passage.end, typed)
        for place, (passage, is_alone) in enumerate(_in_slot_order(page))
        if is_alone and place in own and (typed := own[place].typed) is not None
    ]
    if page.count != document.count:
        return content
    retyped = (page.mark + edited_text(page.text, edits)).encode(page.output_encoding)
    # A wrapped paragraph's lines may not fit where it stands now, as in a quotation.
    again = _parsed(document, retyped)
    return retyped if (again.count, _frame(again)) == (page.count, _frame(page)) else content
