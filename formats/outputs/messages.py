"""What outputs of a program's messages have in common."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Generic, Self, TypeVar

from ...core.errors import InputError
from ...text.spans import Parts, joined, spans_in, typed_text
from ..base import ReadBack, Slot
from ..catalogs.catalog import Catalog, Place
from ..catalogs.edited_messages import Held, as_text, branches_of, read_messages
from ..source import Source
from ..splicing import Edit, edited_text
from .base import Changes, Found, Output, Unit, Wording, short_hash

Kind = TypeVar("Kind", bound=Catalog)


class MessagesOutput(Output, Generic[Kind]):
    def __init__(self, document: Kind, path: Path | None) -> None:
        self.document = self._source = document.limited_to({})
        self._places: dict[str, Place] = {}
        self._held: dict[str, Held] = {}
        self.units, self.found, self.is_new = {}, {}, path is None

    def slots(self, key: str) -> list[Slot]:
        if (place := self._places.get(key)) is None:
            return []
        parts = place.message().slots(0, place.key, typed_text)
        slots = (part for part in parts if isinstance(part, Slot))
        return [slot._replace(context=place.context, note=place.note) for slot in slots]

    def wordings(self, key: str, found_at: str) -> list[Wording]:
        held = self._held.get(found_at)
        return self._read(key, held) if held and key in self._places else []

    def wordings_in(self, key: str, text: str) -> list[Wording]:
        elements = {span.typed: span for span in spans_in(self._places[key].parts)}
        typed = "|".join(map(re.escape, sorted(elements, key=len, reverse=True)))
        parts = re.split(f"({typed})", text) if elements else [text]
        return self._read(key, Held(key, joined([elements.get(part, part) for part in parts])))

    def text_with(self, key: str, translations: Sequence[str]) -> str:
        return typed_text(self._places[key].message().write(translations))

    def _read(self, key: str, held: Held) -> list[Wording]:
        sources = {held.address: self._places[key].message()}
        return wordings_of(read_messages([held], "", sources, has_bars=True))

    def as_written(self, path: Path) -> Self:
        return type(self)(self._source, path)

    def _add_unit(self, key: str, place: Place) -> None:
        self._places[key] = place
        self.units[key] = Unit(key, typed_text(place.parts), hash_of(place.parts), place.note)

    def _add_found(self, key: str, held: Held, has_marks: bool, made_for: str = "") -> None:
        if key in self.found:
            self.overruled = [*self.overruled, (key, self.found[key])]
        self._held[key] = held
        needs_review = not held.is_approved if has_marks else None
        hash = hash_with_branches(held.value, has_bars=True)
        self.found[key] = Found(typed_text(held.value), hash, needs_review, made_for)

    def _open(self, path: Path, language: str | None, target: str | None) -> Kind:
        source = self._source
        settings = source.settings_for_output
        output = source.read(path, settings, language, target, source.spelling, only={})
        if output.source.is_guessed:
            raise InputError(
                f"{path} is not UTF-8, and filling it on a guess could garble it. Save it as UTF-8."
            )
        return output

    def _chosen(self, changes: Changes) -> dict[Hashable, Held | None]:
        """For `Document.only`: None at each address to translate, or else what moves there."""
        moved = {new: self._held[old] for new, old in changes.moved.items() if old in self._held}
        chosen = dict.fromkeys(changes.wanted) | moved
        return {self._places[key].address: chosen[key] for key in chosen if key in self._places}

    def _keyed_slots(self, document: Catalog) -> Iterator[tuple[str, Slot]]:
        keys = {place.address: key for key, place in self._places.items()}
        return ((keys[slot.address], slot) for slot in document.slots())


def hash_of(parts: Parts) -> str:
    return short_hash(as_text(parts))


def hash_with_branches(parts: Parts, has_bars: bool) -> str:
    """With these, a person's edit of one branch does not pass the machine's others for theirs."""
    return ".".join([hash_of(parts), *(hash_of(one)[:6] for one in branches_of(parts, has_bars))])


def wordings_of(read: ReadBack) -> list[Wording]:
    pairs = enumerate(zip(read.sources or [], read.translations, strict=True))
    return [
        Wording(segment, text, partial(read.pairs, text, place, segment))
        for place, (segment, text) in pairs
    ]


def encoded(document: Catalog, text: str) -> bytes:
    """A new text for the file, in its encoding and with its byte-order mark."""
    return (document.mark + text).encode(document.output_encoding)


def reread(document: Kind, content: bytes, only: Mapping[Hashable, Held | None]) -> Kind:
    source = Source(document.source.name, BytesIO(content), None)
    languages = document.language, document.target, document.spelling
    return type(document)(source, document.settings, *languages, only=only)


def edited(document: Kind, edits: Iterable[Edit]) -> Kind:
    """The document after these edits, with nothing in it to be translated."""
    made: Sequence[Edit] = list(edits)
    if not made:
        return document
    return reread(document, encoded(document, edited_text(document.text, made)), {})
