"""XLIFF 1.2 and 2: each missing target is filled, and marked as needing review."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from ...text.spans import Parts, Span, spans_in, typed_text
from ..language_tags import is_language
from ..splicing import Edit
from ..xml_tree import XML_ENCODING, Element, escape_text, parse_xml, with_attribute
from .catalog import STUB_PREFIX, Catalog
from .edited_messages import Held
from .wording import mask, unmask
from .xcode_plurals import PluralUnit, plural_units
from .xliff_inline import parts_of, segments_of

_UNTRANSLATED = ("new", "needs-translation", "initial")
_NEEDS_REVIEW = "pivotmt:needs-review"
_DONE = ("final", "signed-off")
_CONFIRMED_IN_TRADOS = ("Translated", "ApprovedTranslation", "ApprovedSignOff")
_DECLARED_ENCODING = re.compile(XML_ENCODING.pattern.decode())
_INDENTED_BREAK = re.compile(r"(?<=\S)[ \t]*+\n[ \t]++(?=\S)")


class _Unit(NamedTuple):
    """A `trans-unit` of XLIFF 1.2, or a `segment` of XLIFF 2."""

    element: Element
    key: str
    address: tuple[tuple[str, ...], int]
    """Its file's name, its id and its source, and how many such units there are up to it."""
    is_translatable: bool
    keeps_space: bool
    context: str = ""
    note: str = ""


class XliffDocument(Catalog):
    encoding_declaration = XML_ENCODING

    def held(self) -> Iterator[Held]:
        for unit in self.units:
            if target := unit.element.find("target"):
                state = self._state(unit) or ""
                is_open = state.startswith("needs-") or state in _UNTRANSLATED
                if self._is_version_2:
                    is_marked = unit.element.attributes.get("subState") == _NEEDS_REVIEW
                    is_open = is_open or (is_marked and state == "translated")
                is_approved = not is_open or unit.element.attributes.get("approved") == "yes"
                segments = segments_of(target) if self._source_segments(unit) else {}
                if not segments:
                    yield Held(unit.address, self._content(unit, target), is_approved)
                statuses = _trados_statuses(unit)
                for mid, segment in segments.items():
                    if mid in statuses:
                        is_approved = statuses[mid].attributes.get("conf") in _CONFIRMED_IN_TRADOS
                    yield Held((unit.address, mid), self._content(unit, segment), is_approved)

    def frame(self) -> str:
        """Editors retype a file and change its states, so only sources and notes count."""
        return repr(([unit.address for unit in self.units], self._remarks))

    def edits(self) -> Iterator[Edit]:
        self.root = root = parse_xml(self.text, self.source.name)
        if root.name != "xliff":
            raise self.source.error(root.line, f"this is not XLIFF: its root is <{root.tag}>.")
        self._is_version_2 = (
            root.attributes.get("version", "").startswith("2") or "srcLang" in root.attributes
        )
        self._copies: set[Element] = set()
        self._unlabelled: list[str] = []
        self._seen: Counter[tuple[str, ...]] = Counter()
        self.units = list(self._find_units(root, (), is_translatable=True, keeps_space=False))
        self._remarks = [note.text().split() for note in root.descendants("note")]
        declared = _DECLARED_ENCODING.match(self.text)
        if declared and self.output_encoding == "utf-8" and declared[1].lower() != "utf-8":
            yield Edit(*declared.span(1), "UTF-8")
        for element in [root] if self._is_version_2 else root.elements("file"):
            yield from self._state_language(element)
        self.keep_unlabelled(self._unlabelled)
        plurals, added = self._plan_plurals()
        for unit in self.units:
            source = unit.element.find("seg-source") or unit.element.find("source")
            if not (source and source.children and unit.is_translatable):
                continue
            for plural in added[unit.element]:
                yield from self._add_before(unit, source, plural)
            if self._source_segments(unit):
                yield from self._fill_segments(unit, source)
            elif self.wants(
                unit.address, self._is_missing(unit, source, unit.element.find("target"))
            ):
                yield from self._fill(unit, source, plurals.get(unit.element))

    def _plan_plurals(self) -> tuple[dict[Element, PluralUnit], dict[Element, list[PluralUnit]]]:
        """For Xcode's plurals: what each unit is made from, and the units to add before one."""
        files: dict[Hashable, dict[str, Element]] = defaultdict(dict)
        for unit in () if self._is_version_2 else self.units:
            if (source := unit.element.find("source")) and not source.elements():
                files[unit.address[0][:-2]][unit.key] = unit.element
        plurals, added = {}, defaultdict(list)
        for units in files.values():
            texts = {key: unit.elements("source")[0].text() for key, unit in units.items()}
            for plural in plural_units(texts, self.language, self.target) if self.target else ():
                self.note_missing_rules()
                if plural.id in units:
                    plurals[units[plural.id]] = plural
                else:
                    added[units[plural.other_id]].append(plural)
        return plurals, added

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
            units = self._find_units(child, ids, is_translatable, keeps_space)
            described = _context_and_note(child) if child.name in ("unit", "trans-unit") else {}
            yield from (unit._replace(**described) for unit in units)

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
            if source
            and target
            and target.text().strip().removeprefix(STUB_PREFIX).split()
            not in ([], source.text().split())
        ]
        if stated and (existing or not is_language(stated, self.language)):
            raise self.wrong_language(element.line, stated)
        # Some programs export the source's language as the target, with copies for translations.
        self._copies.update(units if stated else ())
        self._unlabelled += existing
        yield self._with_attributes(element, {name: self.target_tag})

    def _is_missing(self, unit: _Unit, source: Element, target: Element | None) -> bool:
        """Whether the unit, or one of its segments, still needs a translation."""
        state = self._state(unit)
        if target is None or unit.element in self._copies:
            return True
        words = target.text().split()
        is_copy = words == source.text().split()
        is_empty = not words and not (is_copy and target.children)
        is_stub = words == (STUB_PREFIX + source.text()).split()
        return state not in _DONE and (is_empty or is_stub or (is_copy and state in _UNTRANSLATED))

    def _state(self, unit: _Unit) -> str | None:
        stateful = unit.element if self._is_version_2 else unit.element.find("target")
        return stateful.attributes.get("state") if stateful else None

    def _fill(self, unit: _Unit, source: Element, plural: PluralUnit | None) -> list[Edit]:
        (start, end), tag = _target_place(unit, source)
        edits = self._translated(unit, source, (start, start), unit.address, plural)
        edits.append(Edit(start, end, f"</{tag}>"))
        return self.with_marks(edits, self._marks(unit, source, (start, start)))

    def _fill_segments(self, unit: _Unit, source: Element) -> list[Edit]:
        """Trados and others part a unit into segments, each of which may be translated or not."""
        segments, statuses = self._source_segments(unit), _trados_statuses(unit)
        target = unit.element.find("target")
        places = segments_of(target) if target else {}
        is_new = places.keys() != segments.keys() and self._is_missing(unit, source, target)
        missing = [
            mid
            for mid, segment in segments.items()
            if is_new or mid in places
            if segment.children
            if mid not in statuses or statuses[mid].attributes.get("locked") != "true"
            if self.wants(
                (unit.address, mid), is_new or self._is_missing(unit, segment, places[mid])
            )
        ]
        if not missing:
            return []
        (start, end), tag = _target_place(unit, source)
        edits: list[Edit] = []
        if target and not is_new:
            for mid in missing:
                place = places[mid]
                at = place.start, place.start
                edits.append(Edit(*at, self._opened(place)))
                edits += self._translated(unit, segments[mid], at, (unit.address, mid))
                edits.append(Edit(place.start, place.end, f"</{place.tag}>"))
            start_tag = start, target.inner_start
        else:
            copied, start_tag = source.inner_start, (start, start)
            for mid in missing:
                edits.append(Edit(start, start, self.text[copied : segments[mid].inner_start]))
                edits += self._translated(unit, segments[mid], start_tag, (unit.address, mid))
                copied = segments[mid].inner_end
            edits.append(Edit(start, end, f"{self.text[copied : source.inner_end]}</{tag}>"))
        filled = [statuses[mid] for mid in missing if mid in statuses]
        return self.with_marks(edits, self._marks(unit, source, start_tag, filled))

    def _add_before(self, unit: _Unit, source: Element, plural: PluralUnit) -> list[Edit]:
        """A unit like this one, for a plural form that the source's language lacks."""
        element, at = unit.element, (unit.element.start, unit.element.start)
        (*file, _, wording), _ = unit.address
        address = (*file, plural.id, wording), 1
        if not self.wants(address, is_missing=True):
            return []
        (start, end), tag = _target_place(unit, source)
        head = with_attribute(self._start_tag(element), "id", plural.id)
        head += self.text[element.inner_start : start]
        opening = self._opening(source, element.find("target"), tag)
        tail = f"</{tag}>{self.text[end : element.end]}{self.space_before(element)}"
        edits = self._translated(unit._replace(key=plural.id), source, at, address, plural)
        return self.with_marks(
            [*edits, Edit(*at, tail)],
            lambda needs_review: [Edit(*at, head + _with_state(opening, needs_review))],
        )

    def _translated(
        self,
        unit: _Unit,
        source: Element,
        at: tuple[int, int],
        address: Hashable,
        plural: PluralUnit | None = None,
    ) -> list[Edit]:
        """The edits that insert a translation of what `source` holds."""
        own = self._content(unit, source)

        def render(translation: Parts) -> str:
            if translation == own:
                return self.text[source.inner_start : source.inner_end]
            return "".join(map(self._as_xml, translation))

        parts, samples = ([plural.text], plural.samples) if plural else (own, ())
        return [
            *self.translate(
                at,
                parts,
                render,
                key=unit.key,
                context=unit.context,
                note=unit.note,
                address=address,
                samples=samples,
            )
        ]

    def _marks(
        self,
        unit: _Unit,
        source: Element,
        start_tag: tuple[int, int],
        statuses: Sequence[Element] = (),
    ) -> Callable[[bool], list[Edit]]:
        """Writes the target's start tag at `start_tag`, and says whether it needs review."""
        opening = self._opening(source, unit.element.find("target"), _target_place(unit, source)[1])

        def marks(needs_review: bool) -> list[Edit]:
            if self._is_version_2:
                state = "translated" if needs_review else "reviewed"
                sub_state = _NEEDS_REVIEW if needs_review else "pivotmt:from-memory"
                states = {"state": state, "subState": sub_state}
                return [self._with_attributes(unit.element, states), Edit(*start_tag, opening)]
            edits = [Edit(*start_tag, _with_state(opening, needs_review))]
            if needs_review and unit.element.attributes.get("approved") == "yes":
                edits.append(self._with_attributes(unit.element, {"approved": "no"}))
            conf, origin = ("Draft", "mt") if needs_review else ("Translated", "tm")
            status = {"conf": conf, "origin": origin}
            return edits + [self._with_attributes(one, status) for one in statuses]

        return marks

    def _source_segments(self, unit: _Unit) -> dict[str, Element]:
        source = unit.element.find("seg-source")
        return segments_of(source) if source else {}

    def _opened(self, element: Element) -> str:
        """Its start tag, even if it closes itself."""
        return self._start_tag(element)[:-1].removesuffix("/").rstrip() + ">"

    def _opening(self, source: Element, target: Element | None, tag: str) -> str:
        """The target's start tag. A new one comes on a line of its own if the source has one."""
        if target is None:
            space = source.attributes.get("xml:space")
            typed = with_attribute(f"<{tag}>", "xml:space", space) if space else f"<{tag}>"
            return self.space_before(source) + typed
        typed = self._opened(target)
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

    def space_before(self, element: Element) -> str:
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


def _target_place(unit: _Unit, source: Element) -> tuple[tuple[int, int], str]:
    """Where the unit's target is or will be, and its tag."""
    if target := unit.element.find("target"):
        return (target.start, target.end), target.tag
    return (source.end, source.end), source.tag.removesuffix(source.name) + "target"


def _with_state(opening: str, needs_review: bool) -> str:
    state = "needs-review-translation" if needs_review else "translated"
    return with_attribute(opening, "state", state)


def _trados_statuses(unit: _Unit) -> dict[str, Element]:
    """Trados keeps each segment's status apart from it. A split segment has a space in its id."""
    statuses = (one for group in unit.element.elements("seg-defs") for one in group.elements("seg"))
    return {one.attributes.get("id", "").replace(" ", "_x0020_"): one for one in statuses}


def _context_and_note(unit: Element) -> dict[str, str]:
    """Angular's `meaning` and gettext's `msgctxt` are contexts. Other notes are for translators."""
    found: dict[str, list[str]] = {"context": [], "note": []}
    for one in unit.descendants("note", "context"):
        kinds = set(map(one.attributes.get, ("from", "category", "context-type")))
        if kinds & {"meaning", "x-gettext-msgctxt"}:
            found["context"] += one.text().split()
        elif one.name == "note" and "location" not in kinds:
            found["note"] += one.text().split()
    return {name: " ".join(words) for name, words in found.items()}
