"""A memory as TMX. Each language of a unit translates each of the others."""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from itertools import permutations
from pathlib import Path

from ..core.errors import InputError
from ..core.languages import resolve_language
from ..core.records import Entry
from .documents.language_tags import language_tag
from .documents.source import Source
from .documents.splicing import Edit, splice
from .documents.xml_tree import XML_ENCODING, Element, escape_text, parse_xml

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
            source = Source.of_text(_EMPTY.format(version=version("pivotmt")))
        else:
            source = Source.read(path, None, None, XML_ENCODING)
        self._path, self.notes = path, source.notes
        self._text, self._encoding = source.text(), source.encoding.removesuffix("-sig")
        root = parse_xml(self._text, str(path))
        if root.name != "tmx" or (body := root.find("body")) is None:
            raise InputError(f"{path} is not TMX: it needs <tmx>, with a <body> inside.")
        self._body = body

    def entries(self) -> Iterator[Entry]:
        return (entry for entry, _ in self._pairs())

    def with_entries(self, entries: list[Entry]) -> bytes:
        new = {entry.key: entry for entry in entries}
        edits, changed = {}, set()
        for entry, seg in self._pairs():
            if (key := entry.key) in new:
                text = escape_text(new[key].translation)
                edits[seg] = Edit(seg.inner_start, seg.inner_end, text)
                changed.add(key)
        body = self._body
        units = "".join(_unit(entry) for key, entry in new.items() if key not in changed)
        if body.is_self_closing:
            edits[body] = Edit(body.start, body.end, f"<{body.tag}>\n{units}</{body.tag}>")
        else:
            edits[body] = Edit(body.inner_end, body.inner_end, units)
        text = "".join(map(str, splice(self._text, edits.values())))
        return text.encode(self._encoding, "xmlcharrefreplace")

    def _pairs(self) -> Iterator[tuple[Entry, Element]]:
        """Each entry, with the element that holds its translation."""
        for unit in self._body.elements("tu"):
            for (language, _, text), (other, seg, translation) in permutations(
                self._sides(unit), 2
            ):
                if language != other:
                    yield Entry(language, other, text, translation), seg

    def _sides(self, unit: Element) -> Iterator[tuple[str, Element, str]]:
        for side in unit.elements("tuv"):
            tag = side.attributes.get("xml:lang") or side.attributes.get("lang", "")
            if (language := _language(tag)) is None:
                note = f"{self._path}: the language {tag!r} is unknown, and its texts are not used."
                self.notes += [note] * (note not in self.notes)
            # Inline elements hold the document's own markup as text, such as `<b>`.
            elif (seg := side.find("seg")) and (text := seg.text().strip()):
                yield language, seg, text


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
