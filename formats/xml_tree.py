"""XML as a tree whose nodes know their place in the text, so that it can be spliced.

Expat checks the syntax. It never sees a DOCTYPE, so nothing is fetched and no entity grows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

from ..core.errors import InputError
from .source import Source

MAX_DEPTH = 200
MAX_ELEMENTS = 3_000_000
XML_ENCODING = re.compile(rb"""\A\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_QUOTED = r""""[^"]*+"|'[^']*+'"""
_REMARK = r"(?><!--.*?-->|<\?.*?\?>)"
# The declaration is hidden too: the text is decoded already, and some programs indent it.
_PROLOG = re.compile(
    rf"""(?:\s++|{_REMARK})*+
    (?:<!DOCTYPE(?:{_QUOTED}|\[(?:{_REMARK}|{_QUOTED}|(?!<!--|<\?)[^]"'])*+\]|[^>"'\[])*+>)?""",
    re.DOTALL | re.VERBOSE,
)
_TAG = re.compile(rf"""<(?:[^>"']++|{_QUOTED})*+>""")
_ATTRIBUTE = re.compile(rf"\s([^\s=]++)\s*+=\s*+({_QUOTED})")
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_IN_QUOTES = str.maketrans({'"': "&quot;", "'": "&apos;", "\n": "&#10;", "\t": "&#9;"})


class Text(NamedTuple):
    """Characters between two tags, with references and CDATA resolved, and comments left out."""

    start: int
    end: int
    value: str


@dataclass(slots=True, eq=False)
class Element:
    """`start:end` is all of it, and `inner_start:inner_end` what lies between its tags."""

    tag: str
    """The name as typed, with its prefix. Attributes are named as typed too (`xml:lang`)."""
    namespace: str
    attributes: dict[str, str]
    line: int
    start: int
    inner_start: int
    inner_end: int = 0
    end: int = 0
    children: "list[Element | Text]" = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.tag.rpartition(":")[2]

    @property
    def is_self_closing(self) -> bool:
        return self.inner_start == self.end

    def elements(self, *names: str) -> "list[Element]":
        """The children with one of these names, or all child elements."""
        found = (child for child in self.children if isinstance(child, Element))
        return [child for child in found if not names or child.name in names]

    def find(self, name: str) -> "Element | None":
        return next(iter(self.elements(name)), None)

    def descendants(self, *names: str) -> "Iterator[Element]":
        """Like `elements`, at any depth, in the file's order."""
        waiting = self.elements()[::-1]
        while waiting:
            element = waiting.pop()
            if not names or element.name in names:
                yield element
            waiting += element.elements()[::-1]

    def text(self) -> str:
        return "".join(one.value if isinstance(one, Text) else one.text() for one in self.children)


def parse_xml(text: str, name: str) -> Element:
    """The root element. Offsets count characters of `text`; `name` is the file's, for errors."""
    return _Builder(text, name).build()


def read_xml_source(path: Path, encoding: str | None) -> Source:
    """A memory or a glossary. `encoding` may be meant for the input, so the file's own wins."""
    source = Source.read(path, encoding, XML_ENCODING)
    if encoding and source.declared:
        source = Source.read(path, None, XML_ENCODING)
    source.refuse_conflicts()
    return source


def escape_text(text: str) -> str:
    """Text as an element's content. Control codes that XML cannot hold are dropped."""
    return _FORBIDDEN.sub("", text).translate(_ESCAPES)


def escape_attribute(text: str) -> str:
    return escape_text(text).translate(_IN_QUOTES)


def with_attribute(start_tag: str, name: str, value: str) -> str:
    """A start tag with one attribute changed or added, and the rest as typed."""
    for found in _ATTRIBUTE.finditer(start_tag):
        if found[1] == name:
            before, after = start_tag[: found.start(2) + 1], start_tag[found.end(2) - 1 :]
            return before + escape_attribute(value) + after
    end = len(start_tag[:-1].removesuffix("/").rstrip())
    return f'{start_tag[:end]} {name}="{escape_attribute(value)}"{start_tag[end:]}'


class _Builder:
    def __init__(self, text: str, name: str) -> None:
        self.text, self.name = text, name
        prolog = _PROLOG.match(text, int(text.startswith("\ufeff")))
        hidden = prolog.end() if prolog else 0
        self.data = (re.sub(r"[^\r\n]", " ", text[:hidden]) + text[hidden:]).encode()
        self.parser = expat.ParserCreate("utf-8")
        self.open = [Element("", "", {}, 0, 0, 0)]
        self.namespaces: list[dict[str, str]] = [{}]
        self.characters: list[str] = []
        self.count = self.byte = self.offset = self.last_tag_end = 0

    def build(self) -> Element:
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self.characters.append
        self.parser.StartDoctypeDeclHandler = self._misplaced_doctype
        try:
            self.parser.Parse(self.data, True)
        except expat.ExpatError as error:
            problem = expat.ErrorString(error.code)
            if problem == expat.errors.XML_ERROR_UNDEFINED_ENTITY:
                raise self._error(
                    "it uses an entity that XML does not define, and declared entities are not "
                    "expanded. Put its text in its place (`xmllint --noent` does that)."
                ) from None
            raise self._error(f"this is not valid XML ({problem}). Repair it.") from None
        finally:
            del self.parser  # It refers back to this object, which would keep the bytes alive.
        return self.open[0].elements()[0]

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self.count += 1
        if len(self.open) > MAX_DEPTH:
            raise self._error(f"elements are nested deeper than the limit of {MAX_DEPTH}.")
        if self.count > MAX_ELEMENTS:
            raise self._error(f"it is over the limit of {MAX_ELEMENTS:,} elements. Split it.")
        declared = {key[6:]: uri for key, uri in attributes.items() if key.startswith("xmlns")}
        self.namespaces.append(self.namespaces[-1] | declared if declared else self.namespaces[-1])
        namespace = self.namespaces[-1].get(tag.rpartition(":")[0], "")
        start, end = self._pass_tag()
        element = Element(tag, namespace, attributes, self.parser.CurrentLineNumber, start, end)
        self.open[-1].children.append(element)
        self.open.append(element)

    def _end(self, _: str) -> None:
        element = self.open[-1]
        if self.text[element.inner_start - 2] == "/":
            element.inner_end = element.end = element.inner_start
        else:
            element.inner_end, element.end = self._pass_tag()
        self.open.pop()
        self.namespaces.pop()

    def _pass_tag(self) -> tuple[int, int]:
        """Where the tag that expat has reached starts and ends. The text before it is filed."""
        byte = self.parser.CurrentByteIndex
        self.offset += len(self.data[self.byte : byte].decode())
        self.byte = byte
        if self.characters:
            text = Text(self.last_tag_end, self.offset, "".join(self.characters))
            self.open[-1].children.append(text)
            self.characters.clear()
        tag = _TAG.match(self.text, self.offset)
        assert tag, "expat has just read this tag"
        self.last_tag_end = tag.end()
        return tag.span()

    def _misplaced_doctype(self, *_: object) -> None:
        raise self._error("its DOCTYPE is damaged. Repair or remove it.")

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self.name}, line {self.parser.CurrentLineNumber}: {problem}")
