"""XLIFF 1.2 and 2: each missing target is filled, and marked as needing review."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ...text.spans import Parts, Span, spans_in, typed_text
from ..language_tags import is_language
from ..splicing import Edit
from ..xml_tree import XML_ENCODING, Element, escape_text, parse_xml, with_attribute
from .catalog import Catalog
from .edited_messages import Held
from .wording import mask, unmask
from .xliff_inline import parts_of

_UNTRANSLATED = ("new", "needs-translation", "initial")
_NEEDS_REVIEW = "pivotmt:needs-review"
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

    def held(self) -> Iterator[Held]:
        for unit in self._units:
            if target := unit.element.find("target"):
                state = self._state(unit) or ""
                is_open = state.startswith("needs-") or state in _UNTRANSLATED
                if self._is_version_2:
                    is_marked = unit.element.attributes.get("subState") == _NEEDS_REVIEW
                    is_open = is_open or (is_marked and state == "translated")
                is_approved = not is_open or unit.element.attributes.get("approved") == "yes"
                yield Held(unit.address, self._content(unit, target), is_approved)

    def frame(self) -> str:
        """Editors retype a file and change its states, so only sources and notes count."""
        return repr(([unit.address for unit in self._units], self._remarks))

    def edits(self) -> Iterator[Edit]:
        root = parse_xml(self.text, self.source.name)
        if root.name != "xliff":
            raise self.source.error(root.line, f"this is not XLIFF: its root is <{root.tag}>.")
        self._is_version_2 = (
            root.attributes.get("version", "").startswith("2") or "srcLang" in root.attributes
        )
        self._copies: set[Element] = set()
        self._unlabelled: list[str] = []
        self._seen: Counter[tuple[str, ...]] = Counter()
        self._units = list(self._find_units(root, (), is_translatable=True, keeps_space=False))
        self._remarks = [note.text().split() for note in root.descendants("note")]
        declared = _DECLARED_ENCODING.match(self.text)
        if declared and self.output_encoding == "utf-8" and declared[1].lower() != "utf-8":
            yield Edit(*declared.span(1), "UTF-8")
        for element in [root] if self._is_version_2 else root.elements("file"):
            yield from self._state_language(element)
        self.keep_unlabelled(self._unlabelled)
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
        units = list(element.descendants("trans-unit", "segment"))
        pairs = ((unit.find("source"), unit.find("target")) for unit in units)
        existing = [
            target.text()
            for source, target in pairs
            if source and target and target.text().split() not in ([], source.text().split())
        ]
        if stated and (existing or not is_language(stated, self.language)):
            raise self.wrong_language(element.line, stated)
        # Some programs export the source's language as the target, with copies for translations.
        self._copies.update(units if stated else ())
        self._unlabelled += existing
        yield self._with_attributes(element, {name: self.target_tag})

    def _needs_target(self, unit: _Unit, source: Element) -> bool:
        target = unit.element.find("target")
        state = self._state(unit)
        if not unit.is_translatable or not source.children:
            return False
        if target is None or unit.element in self._copies:
            return True
        words = target.text().split()
        is_copy = words == source.text().split()
        is_empty = not words and not (is_copy and target.children)
        return state not in _DONE and (is_empty or (is_copy and state in _UNTRANSLATED))

    def _state(self, unit: _Unit) -> str | None:
        stateful = unit.element if self._is_version_2 else unit.element.find("target")
        return stateful.attributes.get("state") if stateful else None

    def _fill(self, unit: _Unit, source: Element) -> list[Edit]:
        target = unit.element.find("target")
        tag = target.tag if target else source.tag.removesuffix(source.name) + "target"
        start, end = (target.start, target.end) if target else (source.end, source.end)
        opening = self._opening(source, target, tag)
        parts = self._content(unit, source)

        def render(translation: Parts) -> str:
            if translation == parts:
                return f"{self.text[source.inner_start : source.inner_end]}</{tag}>"
            return "".join(map(self._as_xml, translation)) + f"</{tag}>"

        def marks(needs_review: bool) -> list[Edit]:
            if self._is_version_2:
                state = "translated" if needs_review else "reviewed"
                sub_state = _NEEDS_REVIEW if needs_review else "pivotmt:from-memory"
                states = {"state": state, "subState": sub_state}
                return [self._with_attributes(unit.element, states), Edit(start, start, opening)]
            state = "needs-review-translation" if needs_review else "translated"
            edits = [Edit(start, start, with_attribute(opening, "state", state))]
            if needs_review and unit.element.attributes.get("approved") == "yes":
                edits.append(self._with_attributes(unit.element, {"approved": "no"}))
            return edits

        edits = self.translate((start, end), parts, render, key=unit.key, address=unit.address)
        return self.with_marks(list(edits), marks)

    def _opening(self, source: Element, target: Element | None, tag: str) -> str:
        """The target's start tag. A new one comes on a line of its own if the source has one."""
        if target is None:
            space = source.attributes.get("xml:space")
            typed = with_attribute(f"<{tag}>", "xml:space", space) if space else f"<{tag}>"
            return self._space_before(source) + typed
        typed = self._start_tag(target)[:-1].removesuffix("/").rstrip() + ">"
        stated = target.attributes.get("xml:lang")
        if stated and self.target and not is_language(stated, self.target):
            return with_attribute(typed, "xml:lang", self.target_tag)
        return typed

    def _content(self, unit: _Unit, element: Element) -> Parts:
        parts = parts_of(element, self.text)
        if unit.keeps_space or element.attributes.get("xml:space") == "preserve":
            return parts
        return unmask(_INDENTED_BREAK.sub(" ", mask(parts)), spans_in(parts))

    def _as_xml(self, part: str | Span) -> str:
        if isinstance(part, Span) and part.element:
            return part.typed
        return escape_text(typed_text([part])).replace("\n", self.line_end)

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
