"""A JSON, ARB or YAML file that exists already. Only the values that change are typed anew."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from ..catalogs.edited_messages import Held
from ..catalogs.keyed_messages import KeyedCatalog, KeyPath, dotted
from .base import Changes, Filling, Found, Unit, numbered, short_hash
from .grafting import grafted
from .messages import MessagesOutput, reread
from .value_tree import ValueTree

_NO_VALUE = ("", "null", "~")


class KeyedOutput(MessagesOutput[KeyedCatalog]):
    """Values that are no messages, such as numbers, are units too, and are copied."""

    def __init__(self, document: KeyedCatalog, path: Path | None) -> None:
        super().__init__(document, path)
        source = ValueTree(self._source)
        output = path and self._open(path, self._source.target, None)
        self._tree = ValueTree(output, like=self._source) if output and output.nodes else None
        places = self._source.places
        copied = [one for one in source.leaves() if one not in places and source.is_plain(one)]
        leaves = self._tree.leaves() if self._tree else []
        extra = [one for one in leaves if one not in places and one not in source.nodes]
        # A source's `cats` may have become `cats.one` and `cats.other`, or the other way round.
        extra += [one for one in leaves if one not in places and one in source.children]
        addresses: list[KeyPath] = [*places, *copied, *extra]  # pyright: ignore[reportAssignmentType]
        self._addresses = dict(zip(numbered(map(dotted, addresses)), addresses, strict=True))
        for key, address in list(self._addresses.items())[: len(places) + len(copied)]:
            if address in places:
                self._add_unit(key, places[address])
            else:
                self.units[key] = Unit(key, value := source.value(address), short_hash(value))
        if self._tree:
            self._find_values(self._tree, source, set(leaves))

    def _find_values(self, tree: ValueTree, source: ValueTree, leaves: set[KeyPath]) -> None:
        for key, address in self._addresses.items():
            if address not in leaves:
                continue
            text, value = tree.nodes[address].text, tree.value(address)
            is_blank = not value.strip() or (text is None and value in _NO_VALUE)
            unit = self.units.get(key)
            is_to_fill = value != unit.source if unit else address in source.children
            if is_blank and is_to_fill:
                continue
            if text is None:
                self.found[key] = Found(value, short_hash(value))
            else:
                self._add_found(key, Held(address, [text]), has_marks=False)

    def filling(self, changes: Changes) -> Filling:
        new = self._source.limited_to(self._chosen(changes))

        def write(translations: Iterable[str], out: BinaryIO) -> None:
            new.write(translations, whole := BytesIO())
            if self._tree is None:
                out.write(whole.getvalue())
                return
            fresh = ValueTree(reread(self._tree.document, whole.getvalue(), {}), like=self._source)
            put = set(self._at([*changes.wanted, *changes.moved]))
            out.write(grafted(self._tree, fresh, put, set(self._at(changes.dropped))))

        return Filling(new, self._keyed_slots(new), write)

    def _at(self, keys: Iterable[str]) -> Iterator[KeyPath]:
        return (self._addresses[key] for key in keys)
