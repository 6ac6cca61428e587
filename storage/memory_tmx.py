"""A memory as TMX. Each language of a unit translates each of the others."""

from collections.abc import Iterator
from functools import cache
from itertools import permutations
from pathlib import Path
from xml.etree import ElementTree

from ..core.errors import InputError
from ..core.languages import resolve_language
from ..core.records import Entry
from ..core.version import VERSION
from .documents.language_tags import language_tag
from .documents.source import Source
from .documents.splicing import Edit, splice
from .documents.xml_tree import XML_ENCODING, escape_text, parse_xml

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_EMPTY = """\
<?xml version="1.0" encoding="UTF-8"?>
<tmx version="1.4">
<header creationtool="pivotmt" creationtoolversion="{version}" segtype="block" o-tmf="pivotmt" \
adminlang="en" srclang="*all*" datatype="plaintext"/>
<body>
</body>
</tmx>
"""


class MemoryTmx:
    def __init__(self, path: Path, is_new: bool) -> None:
        if is_new:
            source = Source.of_text(_EMPTY.format(version=VERSION))
        else:
            source = Source.read(path, None, None, XML_ENCODING)
        self._path, self.notes = path, source.notes
        self._text, self._encoding = source.text(), source.encoding.removesuffix("-sig")
        root = self._read_quickly()
        self._namespace = root.tag.removesuffix("tmx")
        if not root.tag.endswith("tmx") or (body := root.find(f"{self._namespace}body")) is None:
            raise InputError(f"{path} is not TMX: it needs <tmx>, with a <body> inside.")
        self._body = body

    def entries(self) -> Iterator[Entry]:
        return (entry for entry, _, _ in self._pairs())

    def with_entries(self, entries: list[Entry]) -> bytes:
        new = {entry.key: entry for entry in entries}
        body = parse_xml(self._text, str(self._path)).elements("body")[0]
        units, edits, changed = body.elements("tu"), {}, set()
        for entry, unit, side in self._pairs():
            if (key := entry.key) in new:
                seg = units[unit].elements("tuv")[side].elements("seg")[0]
                edits[seg] = Edit(seg.inner_start, seg.inner_end, escape_text(new[key].translation))
                changed.add(key)
        added = "".join(_unit(entry) for key, entry in new.items() if key not in changed)
        if body.is_self_closing:
            edits[body] = Edit(body.start, body.end, f"<{body.tag}>\n{added}</{body.tag}>")
        else:
            edits[body] = Edit(body.inner_end, body.inner_end, added)
        text = "".join(map(str, splice(self._text, edits.values())))
        return text.encode(self._encoding, "xmlcharrefreplace")

    def _read_quickly(self) -> ElementTree.Element:
        """Every run reads the memory, and only a change needs the slower tree that knows places.

        Parsing starts at the root, so no DOCTYPE is seen and no entity can grow.
        """
        try:
            return ElementTree.fromstring(self._text[self._text.find("<tmx") :])
        except ElementTree.ParseError as error:
            parse_xml(self._text, str(self._path))  # It says what is wrong, and on which line.
            raise InputError(f"{self._path} is not TMX ({error}).") from None

    def _pairs(self) -> Iterator[tuple[Entry, int, int]]:
        """Each entry, with the places of its unit, and of its translation in that."""
        for place, unit in enumerate(self._body.findall(f"{self._namespace}tu")):
            for (language, text, _), (other, translation, side) in permutations(
                self._sides(unit), 2
            ):
                if language != other:
                    yield Entry(language, other, text, translation), place, side

    def _sides(self, unit: ElementTree.Element) -> Iterator[tuple[str, str, int]]:
        for place, side in enumerate(unit.findall(f"{self._namespace}tuv")):
            tag, seg = (
                side.get(_XML_LANG) or side.get("lang", ""),
                side.find(f"{self._namespace}seg"),
            )
            if (language := _language(tag)) is None:
                note = f"{self._path}: the language {tag!r} is unknown, and its texts are not used."
                self.notes += [note] * (note not in self.notes)
            # Inline elements hold the document's own markup as text, such as `<b>`.
            elif seg is not None and (text := "".join(seg.itertext()).strip()):
                yield language, text, place


@cache
def _language(tag: str) -> str | None:
    try:
        return resolve_language(tag)
    except InputError:
        return None


def _unit(entry: Entry) -> str:
    sides = ""
    for code, text in zip(entry[:2], entry[2:], strict=True):
        # A few languages share their tag with a relative.
        tag = (
            language_tag(code) if _language(language_tag(code)) == code else code.replace("_", "-")
        )
        sides += f'  <tuv xml:lang="{tag}"><seg>{escape_text(text)}</seg></tuv>\n'
    return f"<tu>\n{sides}</tu>\n"
