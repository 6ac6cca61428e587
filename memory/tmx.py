"""A memory as TMX. Each language of a unit translates each of the others.

A unit was written out of one of them, its source. Only an edit in that direction changes the
unit. Any other gets a unit of its own, which outranks what the first one merely implies.
"""

from collections.abc import Iterator
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from ..core.errors import InputError
from ..core.languages import region_of, resolve_language
from ..core.records import Entry
from ..core.version import VERSION
from ..formats.language_tags import language_tag
from ..formats.source import Source
from ..formats.splicing import Edit, splice
from ..formats.xml_tree import Element, escape_text, parse_xml, read_xml_source

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_CONTEXT, _REVISION = "x-pivotmt-context", "x-pivotmt-revision"
_EMPTY = """\
<?xml version="1.0" encoding="UTF-8"?>
<tmx version="1.4">
<header creationtool="pivotmt" creationtoolversion="{version}" segtype="block" o-tmf="pivotmt" \
adminlang="en" srclang="*all*" datatype="plaintext"/>
<body>
</body>
</tmx>
"""


class _Side(NamedTuple):
    language: str
    region: str
    text: str
    place: int
    revision: int


class _Pair(NamedTuple):
    entry: Entry
    unit: int
    side: _Side
    """The translation's."""
    is_direct: bool
    """Whether the unit was written out of the entry's source language."""


class MemoryTmx:
    def __init__(self, path: Path, is_new: bool, encoding: str | None) -> None:
        if is_new:
            source = Source.of_text(_EMPTY.format(version=VERSION))
        else:
            source = read_xml_source(path, encoding)
        self._path, self.source = path, source
        self._text, self._encoding = source.text(), source.encoding.removesuffix("-sig")
        root = self._read_quickly()
        self._namespace = root.tag.removesuffix("tmx")
        if not root.tag.endswith("tmx") or (body := root.find(f"{self._namespace}body")) is None:
            raise InputError(f"{path} is not TMX: it needs <tmx>, with a <body> inside.")
        self._body = body
        header = root.find(f"{self._namespace}header")
        self._usual_source = "" if header is None else header.get("srclang", "")

    def entries(self) -> Iterator[tuple[Entry, int]]:
        """Each with its revision, or with 0. The implied come first, since the later counts."""
        pairs = sorted(self._pairs(), key=lambda pair: pair.is_direct)
        return ((pair.entry, pair.side.revision) for pair in pairs)

    def with_entries(self, entries: list[Entry]) -> bytes:
        new = {entry.key: entry for entry in entries}
        body = parse_xml(self._text, str(self._path)).elements("body")[0]
        units, edits, changed = body.elements("tu"), {}, set()
        for entry, unit, side, is_direct in self._pairs():
            if is_direct and (key := entry.key) in new:
                sides = units[unit].elements("tuv")
                seg = sides[side.place].elements("seg")[0]
                edit = Edit(seg.inner_start, seg.inner_end, escape_text(new[key].translation))
                if not new[key].translation and len(sides) == 2:
                    end = units[unit].end
                    edit = Edit(units[unit].start, end + self._text.startswith("\n", end), "")
                elif new[key].translation != entry.translation:
                    edits[sides[side.place]] = _next_revision(sides[side.place], side.revision)
                edits[seg] = edit
                changed.add(key)
        fresh = (entry for key, entry in new.items() if key not in changed and entry.translation)
        added = "".join(map(_unit, fresh))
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

    def _pairs(self) -> Iterator[_Pair]:
        for place, unit in enumerate(self._body.findall(f"{self._namespace}tu")):
            sides = list(self._sides(unit))
            languages = [side.language for side in sides]
            context = self._property(unit, _CONTEXT)
            stated = _language(unit.get("srclang") or self._usual_source)
            # Under `*all*`, the source is by custom the first.
            source = stated if stated in languages else next(iter(languages), None)
            for one, other in permutations(sides, 2):
                if one.language != other.language:
                    texts = one.text, other.text
                    entry = Entry(one.language, other.language, *texts, context, other.region)
                    yield _Pair(entry, place, other, one.language == source)

    def _sides(self, unit: ElementTree.Element) -> Iterator[_Side]:
        for place, side in enumerate(unit.findall(f"{self._namespace}tuv")):
            tag, seg = (
                side.get(_XML_LANG) or side.get("lang", ""),
                side.find(f"{self._namespace}seg"),
            )
            if (language := _language(tag)) is None:
                note = f"{self._path}: the language {tag!r} is unknown, and its texts are not used."
                self.source.notes += [note] * (note not in self.source.notes)
            # Inline elements hold the document's own markup as text, such as `<b>`.
            elif seg is not None and (text := "".join(seg.itertext()).strip()):
                typed = self._property(side, _REVISION)
                revision = int(typed) if typed.isdecimal() else 0
                yield _Side(language, region_of(tag), text, place, revision)

    def _property(self, element: ElementTree.Element, kind: str) -> str:
        props = element.findall(f"{self._namespace}prop")
        return next((one.text or "" for one in props if one.get("type") == kind), "")


def _next_revision(side: Element, revision: int) -> Edit:
    new = f'<prop type="{_REVISION}">{(revision or 1) + 1}</prop>'
    old = next((one for one in side.elements("prop") if _REVISION in one.attributes.values()), None)
    return Edit(old.start, old.end, new) if old else Edit(side.inner_start, side.inner_start, new)


@cache
def _language(tag: str) -> str | None:
    try:
        return resolve_language(tag)
    except InputError:
        return None


def tag_for(code: str, region: str = "") -> str:
    """A tag that is read back as this language. A few share their usual tag with a relative."""
    tags = language_tag(code), code.replace("_", "-")
    usual, full = (f"{tag}-{region}" if region else tag for tag in tags)
    return usual if _language(usual) == code else full


def _unit(entry: Entry) -> str:
    source, target = tag_for(entry.source_language), tag_for(entry.target_language, entry.region)
    context = f'  <prop type="{_CONTEXT}">{escape_text(entry.context)}</prop>\n'
    sides = "".join(
        f'  <tuv xml:lang="{tag}"><seg>{escape_text(text)}</seg></tuv>\n'
        for tag, text in [(source, entry.source), (target, entry.translation)]
    )
    return f'<tu srclang="{source}">\n{context if entry.context else ""}{sides}</tu>\n'
