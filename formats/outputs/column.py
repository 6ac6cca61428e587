"""A table or JSON Lines with a column for the translations, in an output that exists already."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, Self

from ...core.errors import InputError
from ...text.spans import typed_text
from ..base import Slot
from ..catalogs.edited_messages import Held, read_messages
from ..tables.cells import CellDocument, CellPlace
from .base import LAYOUT, Changes, Filling, Found, Output, Unit, Wording, numbered, short_hash
from .messages import hash_with_branches, wordings_of


class ColumnOutput(Output):
    """A row is found by its id, or else by its source. The other columns are the layout."""

    keeps_removed = False

    def __init__(self, document: CellDocument, path: Path | None) -> None:
        self.document = self._source = document
        self._is_in_place = path == Path(document.source.name)
        output = document if self._is_in_place else path and document.reopen(path)
        if path and output is None:
            raise InputError(f"{path} cannot be read as a table like {document.source.name}.")
        self._output, self.is_new = output, path is None
        # A cell that the input has filled is simply copied.
        self._cells = {
            key: cell
            for key, cell in _cells(document).items()
            if self._is_in_place or not cell.held.strip()
        }
        self.units = {
            key: Unit(key if cell.row_id else f"line {cell.line}", cell.source, _hash(cell))
            for key, cell in self._cells.items()
        }
        self.found = {}
        given = {key: cell.held for key, cell in _cells(document).items() if key not in self._cells}
        own = []
        for key, cell in _cells(output).items() if output else ():
            if key in given:
                own.append(cell.held)
            elif cell.held.strip():
                hash = hash_with_branches([cell.held], has_bars=False)
                self.found[key] = Found(cell.held, hash, made_for=_hash(cell))
        if not self._is_in_place:
            layout = short_hash("".join([document.frame(), *given.values()]))
            self.units[LAYOUT] = Unit(LAYOUT, "", layout)
        if output and not self._is_in_place:
            self.found[LAYOUT] = Found("", short_hash("".join([output.frame(), *own])))

    def slots(self, key: str) -> list[Slot]:
        parts = self._source.slots_of(self._cells[key]) if key in self._cells else []
        return [part for part in parts if isinstance(part, Slot)]

    def wordings(self, key: str, found_at: str) -> list[Wording]:
        return self.wordings_in(key, self.found[found_at].text)

    def wordings_in(self, key: str, text: str) -> list[Wording]:
        if (cell := self._cells.get(key)) is None:
            return []
        source = self._source.message_in(cell) or cell.source
        return wordings_of(read_messages([Held(0, [text])], "", {0: source}))

    def text_with(self, key: str, translations: Sequence[str]) -> str:
        message = self._source.message_in(self._cells[key])
        return typed_text(message.write(translations)) if message else translations[0]

    def filling(self, changes: Changes) -> Filling:
        table = self._source
        # People's own columns and order stay, as long as the rows are those of the source.
        if self._output and LAYOUT in changes.peoples and _rows(self._output) == _rows(table):
            table = self._output
        parts = list(self._parts(table, changes))

        def write(translations: Iterable[str], out: BinaryIO) -> None:
            made = iter(translations)
            texts = (one if isinstance(one, str) else one.render(next(made)) for _, one in parts)
            out.write("".join(texts).encode())

        slots = [(key, part) for key, part in parts if isinstance(part, Slot)]
        return Filling(self._source, slots, write)

    def _parts(self, table: CellDocument, changes: Changes) -> Iterator[tuple[str, str | Slot]]:
        keys = iter(_cells(table))
        for cell in table.cells():
            if isinstance(cell, str) or not cell.source.strip():
                yield "", cell if isinstance(cell, str) else cell.typed
            elif (key := next(keys)) in changes.wanted:
                parts = self._source.slots_of(cell)
                yield from ((key, part) for part in parts)
            elif (found := self.found.get(changes.moved.get(key, key))) and key in self.units:
                yield key, cell.typed if found.text == cell.held else cell.render(found.text)
            else:
                yield key, cell.typed

    def as_written(self, path: Path) -> Self:
        if self._is_in_place:
            written = self._source.reopen(path)
            assert written, "We have just written it."
            return type(self)(written, path)
        return type(self)(self._source, path)


def _cells(table: CellDocument) -> dict[str, CellPlace]:
    cells = [cell for cell in table.cells() if isinstance(cell, CellPlace) and cell.source.strip()]
    names = ((cell.row_id or _hash(cell)) + (cell.column and f":{cell.column}") for cell in cells)
    return dict(zip(numbered(names), cells, strict=True))


def _rows(table: CellDocument) -> dict[str, str]:
    return {key: cell.source for key, cell in _cells(table).items()}


def _hash(cell: CellPlace) -> str:
    return short_hash(cell.source)
