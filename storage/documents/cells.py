"""What tables and JSON Lines have in common: rows of cells, some of which are translated."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.errors import InputError
from .base import Document, Slot
from .columns import find_columns
from .icu import has_choice
from .language_tags import language_tag
from .messages import Languages, Message
from .wording import MASKS, typed_text

_ID_NAMES = ("id", "key", "identifier", "msgid")


class Cell(NamedTuple):
    """The place of one translation."""

    line: int
    row_id: str
    """Empty if the row has none."""
    column: str
    """Empty if only one column is translated."""
    source: str
    held: str
    """What the place holds now. That is the source, unless there is a target column."""
    typed: str
    render: Callable[[str], str]


class CellDocument(Document):
    @abstractmethod
    def cells(self) -> Iterator[str | Cell]:
        """The whole file in order: text to copy, and cells."""

    def parts(self) -> Iterator[str | Slot]:
        for cell in self.cells():
            if isinstance(cell, str):
                yield cell
            elif self._is_wanted(cell):
                yield from self._slots_of(cell)
            else:
                yield cell.typed

    def translations_in(self, output: Path) -> list[str] | None:
        if (edited := self._reopen(output)) is None:
            return None
        held: dict[Hashable, list[str]] = {}
        for row, cell in edited._rows():
            held.setdefault(row, []).append(cell.held)
        counts = Counter(row for row, _ in self._rows())
        # Rows that nothing tells apart are matched in order, if none was added or removed.
        matched = {row: iter(texts) for row, texts in held.items() if len(texts) == counts[row]}
        if counts and not matched:
            return None
        translations = []
        for row, cell in self._rows():
            text = next(matched[row]) if row in matched else ""
            if self._is_wanted(cell):
                message = self._message(cell)
                usable = [text] if text and not MASKS.search(text) else None
                translations += message.read(usable) if message else [text]
        return translations

    def target_names(self, columns: int) -> list[str]:
        """The names in `--target-column`, one for each of the `columns` that are translated."""
        if (wanted := self.settings.target_column) is None:
            return []
        # An output that is read back has no target, and is itself in that language.
        if language := self.target or self.source.language:
            wanted = wanted.replace("{lang}", language_tag(language))
        names = [wanted] if columns == 1 else [name.strip() for name in wanted.split(",")]
        if len(set(names)) != columns or len(names) != columns or not all(names):
            raise InputError(
                f"--target-column needs a different name for each column of --column ({columns})."
            )
        return names

    def _is_wanted(self, cell: Cell) -> bool:
        is_empty = bool(cell.source.strip()) and not cell.held.strip()
        return is_empty or self.settings.target_column is None

    def _rows(self) -> Iterator[tuple[Hashable, Cell]]:
        keeps_source = self.settings.target_column is not None
        for cell in self.cells():
            if isinstance(cell, Cell):
                yield (cell.row_id, cell.column, keeps_source and cell.source), cell

    def _slots_of(self, cell: Cell) -> Iterator[str | Slot]:
        key = (cell.row_id or str(cell.line)) + (cell.column and f":{cell.column}")
        if message := self._message(cell):
            yield from message.slots(cell.line, key, lambda new: cell.render(typed_text(new)))
        else:
            yield Slot(cell.line, cell.source, cell.render, key)

    def _message(self, cell: Cell) -> Message | None:
        """The cell as an ICU message, if it is one. Any other text is a single segment."""
        if not (self.settings.preprocess and has_choice(cell.source)) or MASKS.search(cell.source):
            return None
        message = Message([cell.source], Languages(self.source.language, self.target))
        return None if message.is_broken else message


def find_id(names: Sequence[str], translated: Sequence[int]) -> int | None:
    """The position of the column that names each row."""
    positions = (position for name in _ID_NAMES for position in find_columns(name, names)[0])
    return next((position for position in positions if position not in translated), None)
