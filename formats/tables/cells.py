"""What tables and JSON Lines have in common: rows of cells, some of which are translated."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from copy import copy
from pathlib import Path
from typing import NamedTuple, Self

from ...core.arguments import LANG
from ...core.errors import InputError
from ...text.spans import typed_text
from ..base import Document, ReadBack, Slot, without_editors_changes
from ..catalogs.edited_messages import Held, read_messages
from ..catalogs.icu import has_choice
from ..catalogs.messages import Languages, Message
from ..catalogs.variables import Syntax
from ..catalogs.wording import has_masks
from .columns import find_columns

_ID_NAMES = ("id", "key", "identifier", "msgid")


class CellPlace(NamedTuple):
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
    def cells(self) -> Iterator[str | CellPlace]:
        """The whole file in order: text to copy, and cells."""

    def parts(self) -> Iterator[str | Slot]:
        for cell in self.cells():
            if isinstance(cell, str):
                yield cell
            elif self._is_wanted(cell):
                yield from self.slots_of(cell)
            else:
                yield cell.typed

    def read_back(self, output: Path) -> ReadBack | None:
        if (edited := self.reopen(output)) is None:
            return None
        texts = [cell.held for _, cell in edited._numbered_cells()]
        if self.settings.target_column is None and not any(map(has_choice, texts)):
            return ReadBack(texts, edited.frame(), self._adopt)
        sources = {
            place: self.message_in(cell) or cell.source
            for place, cell in self._numbered_cells()
            if self._is_wanted(cell)
        }
        held = (Held(place, [text]) for place, text in enumerate(texts))
        return read_messages(held, edited.frame(), sources)

    def reopen(self, output: Path) -> Self | None:
        # An output is opened without a target, so `{lang}` is filled in before.
        named = copy(self)
        named.settings = self.settings.model_copy(update={"target_column": self._target_column})
        return super(CellDocument, named).reopen(output)

    def frame(self) -> str:
        return without_editors_changes("".join(part for part in self.cells() if type(part) is str))

    def target_names(self, columns: int) -> list[str]:
        """The names in `--target-column`, one for each of the `columns` that are translated."""
        if self._target_column is None:
            return []
        names = [name.strip() for name in self._target_column.split(",")]
        if len(set(names)) != columns or len(names) != columns or not all(names):
            raise InputError(
                f"--target-column needs a different name for each column of --column ({columns})."
            )
        return names

    @property
    def _target_column(self) -> str | None:
        wanted = self.settings.target_column
        return wanted.replace(LANG, self.target_tag) if wanted and self.target else wanted

    def _is_wanted(self, cell: CellPlace) -> bool:
        is_empty = bool(cell.source.strip()) and not cell.held.strip()
        return is_empty or self.settings.target_column is None

    def _numbered_cells(self) -> Iterator[tuple[Hashable, CellPlace]]:
        return enumerate(cell for cell in self.cells() if isinstance(cell, CellPlace))

    def slots_of(self, cell: CellPlace) -> Iterator[str | Slot]:
        key = (cell.row_id or str(cell.line)) + (cell.column and f":{cell.column}")
        if message := self.message_in(cell):
            yield from message.slots(cell.line, key, lambda new: cell.render(typed_text(new)))
        else:
            yield Slot(cell.line, cell.source, cell.render, key)

    def message_in(self, cell: CellPlace) -> Message | None:
        """The cell as an ICU message, if it is one. Any other text is a single segment."""
        if not (self.settings.preprocess and has_choice(cell.source)) or has_masks([cell.source]):
            return None
        syntax = Syntax(string_format=self.settings.string_syntax)
        message = Message([cell.source], Languages(self.language, self.target), syntax)
        return None if message.is_broken else message


def find_id(names: Sequence[str], translated: Sequence[int]) -> int | None:
    """The position of the column that names each row."""
    positions = (position for name in _ID_NAMES for position in find_columns(name, names)[0])
    return next((position for position in positions if position not in translated), None)
