"""XLIFF 1.2 and 2: each missing target is filled, and marked as needing review."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from .catalog import Catalog, is_language
from .language_tags import language_tag
from .splicing import Edit
from .wording import Code, Pieces, codes_in, mask, typed_text, unmask
from .xliff_inline import pieces_of
from .xml_tree import XML_ENCODING, Element, escape_text, parse_xml, with_attribute

_UNTRANSLATED = ("new", "needs-translation", "initial")
_DONE = ("final", "signed-off")
_DECLARED_ENCODING = re.compile(XML_ENCODING.pattern.decode())
_INDENTED_BREAK = re.compile(r"(?<=\S)[ \t]*+\n[ \t]++(?=\S)")


class _Unit(NamedTuple):
    """A `trans-unit` of XLIFF 1.2, or a `segment` of XLIFF 2."""

    element: Element
    key: str
    address: Hashable
    is_translatable: bool
    keeps_space: bool


class XliffDocument(Catalog):
    encoding_declaration = XML_ENCODING

    def translations(self) -> dict[Hashable, Pieces]:
        targets = ((unit, unit.element.find("target")) for unit in self._units)
        return {unit.address: self._pieces(unit, target) for unit, target in targets if target}

    def edits(self) -> Iterator[Edit]:
        root = parse_xml(self.text, self.source.name)
        if root.name != "xliff":
            raise self.source.error(root.line, f"this is not XLIFF: its root is <{root.tag}>.")
        self._is_version_2 = (
            root.attributes.get("version", "").startswith("2") or "srcLang" in root.attributes
        )
        self._copies: set[Element] = set()
        self._seen: Counter[tuple[str, ...]] = Counter()
        self._units = list(self._find_units(root, (), is_translatable=True, keeps_space=False))
        declared = _DECLARED_ENCODING.match(self.text)
        if declared and self.output_encoding == "utf-8" and declared[1].lower() != "utf-8":
            yield Edit(*declared.span(1), "UTF-8")
        for element in [root] if self._is_version_2 else root.elements("file"):
            yield from self._state_language(element)
        for unit in self._units:
            source = unit.element.find("seg-source") or unit.element.find("source")
            if source and self._needs_target(unit, source):
                yield from self._fill(unit, source)

    def _find_units(
        self, parent: Element, ids: tuple[str, ...], is_translatable: bool, keeps_space: bool
    ) -> Iterator[_Unit]:
        """`ids` name the file and the unit around `parent`. The flags are those it inherits."""
        attributes = parent.attributes
        is_translatable = attributes.get("translate", "yes" if is_translatable else "no") != "no"
        keeps_space = attributes.get("xml:space", "preserve" if keeps_space else "") == "preserve"
        if parent.name in ("file", "unit", "trans-unit"):
            names = map(attributes.get, ("original", "resname", "id", "name"))
            ids = (*ids, next(filter(None, names), ""))
        if parent.name in ("trans-unit", "segment"):
            # Ids can be missing or repeated, so the source is part of the address.
            source = parent.find("source")
            identity = (*ids, " ".join(source.text().split()) if source else "")
            self._seen[identity] += 1
            key = (ids[-1] if ids else "") or str(parent.line)
            yield _Unit(parent, key, (identity, self._seen[identity]), is_translatable, keeps_space)
            return
        for child in parent.elements("file", "body", "group", "unit", "trans-unit", "segment"):
            yield from self._find_units(child, ids, is_translatable, keeps_space)

    def _state_language(self, element: Element) -> Iterator[Edit]:
        name = "trgLang" if self._is_version_2 else "target-language"
        stated = element.attributes.get(name, "")
        if self.target is None or is_language(stated, self.target):
            return
        if stated and not is_language(stated, self.source.language):
            raise self.wrong_language(element.line, stated)
        # Some programs export the source's language as the target, with copies for translations.
        for unit in element.descendants("trans-unit", "segment") if stated else ():
            source, target = unit.find("source"), unit.find("target")
            if source and target and target.text().split() not in ([], source.text().split()):
                raise self.wrong_language(element.line, stated)
            self._copies.add(unit)
        yield self._with_attributes(element, {name: language_tag(self.target)})

    def _needs_target(self, unit: _Unit, source: Element) -> bool:
        target = unit.element.find("target")
        stateful = unit.element if self._is_version_2 else target
        state = stateful.attributes.get("state") if stateful else None
        if not unit.is_translatable or not source.children:
            return False
        if target is None or unit.element in self._copies:
            return True
        words = target.text().split()
        is_copy = words == source.text().split()
        is_empty = not words and not (is_copy and target.children)
        return state not in _DONE and (is_empty or (is_copy and state in _UNTRANSLATED))

    def _fill(self, unit: _Unit, source: Element) -> Iterator[Edit]:
        target = unit.element.find("target")
        tag = target.tag if target else source.tag.removesuffix(source.name) + "target"
        if target:
            span, start = (target.start, target.end), self._start_tag(target)
            start = start[:-1].removesuffix("/").rstrip() + ">"
        else:
            span, start = (source.end, source.end), f"<{tag}>"
            if "xml:space" in source.attributes:
                start = with_attribute(start, "xml:space", source.attributes["xml:space"])
        stated = target.attributes.get("xml:lang") if target else None
        if stated and self.target and not is_language(stated, self.target):
            start = with_attribute(start, "xml:lang", language_tag(self.target))
        if self._is_version_2:
            states = {"state": "translated", "subState": "pivotmt:needs-review"}
            yield self._with_attributes(unit.element, states)
        else:
            start = with_attribute(start, "state", "needs-review-translation")
            if unit.element.attributes.get("approved") == "yes":
                yield self._with_attributes(unit.element, {"approved": "no"})
        start = start if target else self._space_before(source) + start
        pieces = self._pieces(unit, source)

        def render(translation: Pieces) -> str:
            typed = self.text[source.inner_start : source.inner_end]
            if translation != pieces:
                typed = "".join(map(self._as_xml, translation))
            return f"{start}{typed}</{tag}>"

        yield from self.translate(span, pieces, render, key=unit.key, address=unit.address)

    def _pieces(self, unit: _Unit, element: Element) -> Pieces:
        pieces = pieces_of(element, self.text)
        if unit.keeps_space or element.attributes.get("xml:space") == "preserve":
            return pieces
        return unmask(_INDENTED_BREAK.sub(" ", mask(pieces)), codes_in(pieces))

    def _as_xml(self, piece: str | Code) -> str:
        if isinstance(piece, Code) and piece.element:
            return piece.typed
        return escape_text(typed_text([piece])).replace("\n", self.line_end)

    def _space_before(self, element: Element) -> str:
        """The line break and indentation before an element that starts a line."""
        before = self.text[max(0, element.start - 200) : element.start]
        indent = before[len(before.rstrip(" \t")) :]
        return self.line_end + indent if before.removesuffix(indent).endswith(("\n", "\r")) else ""

    def _start_tag(self, element: Element) -> str:
        return self.text[element.start : element.inner_start]

    def _with_attributes(self, element: Element, attributes: dict[str, str]) -> Edit:
        tag = self._start_tag(element)
        for name, value in attributes.items():
            tag = with_attribute(tag, name, value)
        return Edit(element.start, element.inner_start, tag)
