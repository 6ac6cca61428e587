"""Outputs that hold their sources too. They get the new sources, and are then filled in place."""

from abc import abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator
from pathlib import Path

from ..catalogs.catalog import Catalog
from ..catalogs.edited_messages import Held
from ..splicing import Edit
from .base import Changes, Filling
from .messages import Kind, MessagesOutput, edited, hash_of


class BilingualOutput(MessagesOutput[Kind]):
    def __init__(self, document: Kind, path: Path | None) -> None:
        super().__init__(document, path)
        source = self._source
        self.document = self._base = output = source
        if path and path != Path(source.source.name):
            self.document = output = self._open(path, source.language, source.target)
            self._base = edited(output, self.new_sources(output))
        for address, key in self.keys_in(self._base).items():
            if self.is_in_source(address, key):
                self._add_unit(key, self._base.places[address])
        keys = self.keys_in(output)
        for held in _translations(output):
            made_for = hash_of(output.places[held.address].parts)
            self._add_found(keys[held.address], held, has_marks=True, made_for=made_for)

    @abstractmethod
    def keys_in(self, document: Kind) -> dict[Hashable, str]:
        """The key for each address of the document's places."""

    @abstractmethod
    def is_in_source(self, address: Hashable, key: str) -> bool: ...

    @abstractmethod
    def new_sources(self, output: Kind) -> Iterable[Edit]:
        """The edits that give the output the source's new and changed messages."""

    @abstractmethod
    def clearing(self, base: Kind, changes: Changes, gone: Collection[Hashable]) -> Iterable[Edit]:
        """The edits that come before the filling. `gone` has the addresses that are dropped."""

    def filling(self, changes: Changes) -> Filling:
        keys = self.keys_in(self._base).items()
        gone = {address for address, key in keys if key in changes.dropped}
        base = edited(self._base, self.clearing(self._base, changes, gone))
        chosen = self._chosen(changes)
        # What the source file has translated already needs no model.
        for held in _translations(self._source) if self.document is not self._source else ():
            is_copy = hash_of(held.value) == hash_of(self._source.places[held.address].parts)
            if held.is_approved and not is_copy and chosen.get(held.address, held) is None:
                chosen[held.address] = held
        document = base.limited_to(chosen)
        return Filling(document, self._keyed_slots(document), document.write)


def _translations(document: Catalog) -> Iterator[Held]:
    held = (one for one in document.held() if one.address in document.places)
    return (one for one in held if one.address not in document.missing)
