"""An XLIFF file that exists already. It gets its source file's new and changed units."""

from collections.abc import Collection, Hashable, Iterator
from functools import cached_property
from typing import Any

from ..catalogs.xliff import XliffDocument
from ..splicing import LINE_END, Edit
from ..xml_tree import Element
from .base import Changes, numbered
from .bilingual import BilingualOutput

_SOURCES = ("source", "seg-source")


class XliffOutput(BilingualOutput[XliffDocument]):
    def keys_in(self, document: XliffDocument) -> dict[Hashable, str]:
        places = document.places
        units = dict.fromkeys(_unit_and_segment(address)[0] for address in places)
        names = dict(zip(units, numbered(map(self._name, units)), strict=True))
        parted = ((address, *_unit_and_segment(address)) for address in places)
        return {address: names[unit] + (mid and f"[{mid}]") for address, unit, mid in parted}

    def is_in_source(self, address: Hashable, key: str) -> bool:
        return key in self._in_source

    @cached_property
    def _in_source(self) -> set[str]:
        return set(self.keys_in(self._source).values())

    @cached_property
    def _has_one_file(self) -> bool:
        return len(self._source.root.elements("file")) == 1

    def _name(self, address: Any) -> str:
        """A unit's ids, or else its source. The name of an only file may differ by language."""
        (*ids, wording), _ = address
        own = ids[1:] if self._has_one_file else ids
        return "/".join(own if own and own[-1] else [*filter(None, own), wording])

    def _units_of(self, document: XliffDocument) -> dict[str, Element]:
        keys = numbered(self._name(unit.address) for unit in document.units)
        return {key: unit.element for key, unit in zip(keys, document.units, strict=True)}

    def new_sources(self, output: XliffDocument) -> Iterator[Edit]:
        source, own = self._source, self._units_of(output)
        units, holders, own_holders = self._units_of(source), _holders(source), _holders(output)
        present = {holders.get(units[key], units[key]) for key in own.keys() & units.keys()}
        before: Element | None = None
        for key, unit in units.items():
            holder = holders.get(unit, unit)
            if old := own.get(key):
                before = old
                yield from self._changed_source(unit, old, output)
            elif holder in present and before:  # A unit of XLIFF 2 has gained a segment.
                yield Edit(before.end, before.end, self._typed(unit, before, output))
            elif holder is unit or unit is holder.find("segment"):
                anchor = before and own_holders.get(before, before)
                yield self._insertion(holder, anchor, output)

    def clearing(
        self, base: XliffDocument, changes: Changes, gone: Collection[Hashable]
    ) -> Iterator[Edit]:
        staying = {
            _unit_and_segment(address)[0]
            for address, key in self.keys_in(base).items()
            if key in self.units or (key in self.found and address not in gone)
        }
        known = {_unit_and_segment(address)[0] for address in base.places}
        dropped = {one.element for one in base.units if one.address in known - staying}
        holders = _holders(base)
        for element in {holders.get(one, one) for one in dropped}:
            segments = element.elements("segment")
            is_whole = dropped.issuperset(segments)
            for one in [element] if is_whole else dropped.intersection(segments):
                yield Edit(one.start - len(base.space_before(one)), one.end, "")

    def _changed_source(self, unit: Element, old: Element, output: XliffDocument) -> Iterator[Edit]:
        new, before = unit.elements(*_SOURCES), old.elements(*_SOURCES)
        if new and before and _content(new[0]) != _content(before[0]):
            typed = self._source.text[new[0].start : new[-1].end]
            yield Edit(before[0].start, before[-1].end, LINE_END.sub(output.line_end, typed))

    def _insertion(self, unit: Element, after: Element | None, output: XliffDocument) -> Edit:
        if after:
            return Edit(after.end, after.end, self._typed(unit, after, output))
        if not (file := output.root.find("file")):
            raise output.source.error(output.root.line, "it has no <file>. Delete the file.")
        parent = file.find("body") or file
        first = next(iter(parent.elements("group", "unit", "trans-unit")), None)
        if parent.is_self_closing:
            raise output.source.error(parent.line, "it has no place for units. Delete the file.")
        at = first.start - len(output.space_before(first)) if first else parent.inner_end
        return Edit(at, at, self._typed(unit, first, output))

    def _typed(self, unit: Element, beside: Element | None, output: XliffDocument) -> str:
        """The source's unit, on a line of its own if its neighbour has one."""
        space = output.space_before(beside) if beside else self._source.space_before(unit)
        return LINE_END.sub(output.line_end, space + self._source.text[unit.start : unit.end])


def _unit_and_segment(address: Any) -> tuple[Hashable, str]:
    """A unit's address, and the id of a segment that is marked inside it, if any."""
    return address if isinstance(address[1], str) else (address, "")


def _holders(document: XliffDocument) -> dict[Element, Element]:
    """For each segment of XLIFF 2, its unit."""
    return {one: unit for unit in document.root.descendants("unit") for one in unit.elements()}


def _content(source: Element) -> object:
    """Tools retype a source's spaces and attributes, which changes nothing."""
    return source.text().split(), [(o.name, o.attributes.get("id")) for o in source.descendants()]
