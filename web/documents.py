"""What a request holds, read by the formats that read users' files, and written back."""

import io
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InputError
from ..core.records import MEMORY, Flag, Segment, merge_flags
from ..core.settings import Settings
from ..files.languages import check_translations
from ..formats import Document, Reviewed, format_of, open_document
from ..formats.pages.html_page import HtmlDocument
from ..formats.source import Source
from ..formats.text import TextDocument
from ..pipeline.window import Item
from . import limits
from .languages import Detected, Language


class Translated(NamedTuple):
    """The translation of one text or file."""

    source: Detected
    """Its language, which is certain if it was named."""
    content: bytes
    segments: list[Segment]

    @property
    def text(self) -> str:
        return self.content.decode()

    @property
    def flags(self) -> list[Flag]:
        return merge_flags(*(segment.flags for segment in self.segments))

    @property
    def confidence(self) -> float | None:
        """That of its least trusted segment. Only `auto` gives any."""
        known = (one.confidence for one in self.segments if one.confidence is not None)
        return min(known, default=None)


class Divided(NamedTuple):
    """A text or a file as its segments, and the way to put their translations together."""

    items: list[Item]
    join: Callable[[Sequence[Segment]], bytes]


def divide_text(
    text: str, is_html: bool, settings: Settings, source: str | None, target: Language
) -> Divided:
    """Plain text is one segment, as an item of a list is, unless it is too long for one."""
    if not text.strip() or (not is_html and len(text) <= limits.SEGMENT_CHARACTERS):
        return Divided([Item(text, "", 0, "1")], lambda made: made[0].translation.encode())
    kind = HtmlDocument if is_html else TextDocument
    items, join = _divide(kind(Source.of_text(text), settings, source, *target))
    ending = text[len(text.rstrip("\r\n")) :].encode()
    return Divided(items, lambda made: join(made).rstrip(b"\r\n") + ending)


def divide_file(
    name: str, content: bytes, settings: Settings, source: str | None, target: Language
) -> Divided:
    """Only the name's ending is used, to tell the format."""
    suffix = Path(name).suffix
    if not (settings.input_format or format_of(Path(name))):
        raise InputError(f"{name} is in no format that can be translated here.")
    with tempfile.TemporaryDirectory(prefix="pivotmt-") as folder:
        path = Path(folder, "upload" + (suffix if format_of(Path(name)) else ""))
        path.write_bytes(content)
        try:
            document = open_document(path, settings, source, *target)
            check_translations(document, target.code)
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None
    limits.check_size("The file", document.count, limits.FILE_SEGMENTS, "segments")
    divided = _divide(document)
    characters = sum(len(item.text) for item in divided.items)
    limits.check_size("The file", characters, limits.FILE_CHARACTERS, "characters of text")
    return divided


def _divide(document: Document) -> Divided:
    def join(segments: Sequence[Segment]) -> bytes:
        document.write(map(_for_document, segments), out := io.BytesIO())
        return out.getvalue()

    places = enumerate(zip(document.slots(), document.keys(), strict=True))
    items = [
        Item(slot.text, "", position, key, context=slot.context, note=slot.note)
        for position, (slot, key) in places
    ]
    longest = max((len(item.text) for item in items), default=0)
    limits.check_size("A paragraph", longest, limits.SEGMENT_CHARACTERS, "characters")
    return Divided(items, join)


def _for_document(segment: Segment) -> str:
    translation = segment.hidden_translation or segment.translation
    is_remembered = {sentence.chosen for sentence in segment.sentences} == {MEMORY}
    return Reviewed(translation) if is_remembered else translation
