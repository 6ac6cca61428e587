"""What a request holds, read by the formats that read users' files, and written back."""

import io
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from ..core.errors import InputError
from ..core.records import MEMORY, Flag, Segment, merge_flags
from ..core.settings import Settings
from ..files.languages import check_translations
from ..formats import Document, Reviewed, format_of, open_document
from ..formats.pages.html_page import HtmlDocument
from ..formats.source import Source
from ..formats.text import TextDocument
from ..formats.xml_tree import Element, Text, parse_xml
from ..pipeline.window import Item
from . import limits
from .languages import Detected, Language

Markup = Literal["html", "xml", ""]
_XML_DECLARATION = re.compile(r"(?:\s*<\?xml.*?\?>)?(?:\s*<!DOCTYPE[^>]*>)?", re.DOTALL)
_ONE_CDATA = re.compile(r"\s*<!\[CDATA\[((?:(?!\]\]>).)*)\]\]>\s*", re.DOTALL)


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
    text: str, markup: Markup, settings: Settings, source: str | None, target: Language
) -> Divided:
    """Plain text is one segment, as an item of a list is, unless it is too long for one."""
    if not text.strip() or (not markup and len(text) <= limits.SEGMENT_CHARACTERS):
        return Divided([Item(text, "", 0, "1")], lambda made: made[0].translation.encode())
    if markup == "xml":
        return _divide_xml(text, settings, source, target)
    kind = HtmlDocument if markup else TextDocument
    items, join = _divide(kind(Source.of_text(text), settings, source, *target))
    ending = text[len(text.rstrip("\r\n")) :].encode()
    return Divided(items, lambda made: join(made).rstrip(b"\r\n") + ending)


def _divide_xml(text: str, settings: Settings, source: str | None, target: Language) -> Divided:
    """Each element with text of its own is read as HTML. Those around it are only an outline."""
    prolog = _XML_DECLARATION.match(text)
    start = prolog.end() if prolog else 0
    whole = f"<root>{text[start:]}</root>"
    try:
        ranges = list(_prose_in(parse_xml(whole, "The text"), whole))
    except InputError:  # Clients also send fragments with a bare ampersand or an open tag.
        return divide_text(text, "html", settings, source, target)
    parts = [divide_text(whole[a:b], "html", settings, source, target) for a, b in ranges]

    def join(segments: Sequence[Segment]) -> bytes:
        remaining, joined, done = iter(segments), text[:start].encode(), len("<root>")
        for (begin, end), part in zip(ranges, parts, strict=True):
            joined += whole[done:begin].encode() + part.join([*islice(remaining, len(part.items))])
            done = end
        return joined + whole[done : -len("</root>")].encode()

    return Divided([item for part in parts for item in part.items], join)


def _prose_in(element: Element, xml: str) -> Iterator[tuple[int, int]]:
    if element.attributes.get("translate") == "no":
        return
    if any(isinstance(child, Text) and child.value.strip() for child in element.children):
        data = _ONE_CDATA.fullmatch(xml, element.inner_start, element.inner_end)
        yield data.span(1) if data else (element.inner_start, element.inner_end)
    else:
        for child in element.elements():
            yield from _prose_in(child, xml)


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
