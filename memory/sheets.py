"""Tables with known columns that people edit in a spreadsheet: memories and review sheets."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from ..core.errors import InputError
from ..core.settings.files import FileSettings
from ..formats.source import Source
from ..formats.tables.columns import find_columns
from ..formats.tables.records import Records, quote, value_of
from ..formats.tables.table_layout import Layout, find_layout

SUFFIXES = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
DELIMITERS = ",;\t|"
_QUOTED = re.compile(r'"[^"]*"')
# A spreadsheet would run such a cell, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*\s*[-=+@]")
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')


class Sheet:
    """A table that has at least the `columns`, in any order, however it was saved."""

    def __init__(self, path: Path, source: Source, columns: Sequence[str]) -> None:
        self.source = source
        source.refuse_conflicts()
        settings = FileSettings(column=",".join(columns))
        try:
            layout = find_layout(source, settings, delimiter_of(path))
        except InputError as error:
            if "--column" not in str(error):
                raise
            layout = None
        if layout is None:
            raise InputError(f"{path} needs a header that names each once: {', '.join(columns)}.")
        if any("\r" in name for name in layout.names):
            raise InputError(f'{path} ends its lines in two ways. Save it as "CSV UTF-8".')
        self.layout: Layout = layout
        self._added: list[str] = []
        self._places: dict[str, int | None] = {}

    def place_of(self, column: str) -> int | None:
        if column not in self._places:
            self._places[column] = next(iter(find_columns(column, self.layout.names)[0]), None)
        return self._places[column]

    def add_columns(self, columns: Iterable[str]) -> None:
        for column in (one for one in columns if self.place_of(one) is None):
            self._places[column] = len(self.layout.names) + len(self._added)
            self._added.append(column)

    def text(self, cells: Sequence[str], column: str) -> str:
        """A row may be short, and the table may lack the column."""
        place = self.place_of(column)
        return text_of(cells[place]) if place is not None and place < len(cells) else ""

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line number and the cells, as typed, of each row below the header."""
        width = len(self.layout.names)
        records = Records(self.source, self.layout.delimiter, self.layout.skip, width)
        for number, cells in islice(records, 1, None):
            if len(cells) > width and self.is_header(cells):
                # Git's merge keeps both headers if one side has gained columns.
                self.add_columns(filter(None, map(text_of, cells[len(self.layout.names) :])))
                width = len(self.layout.names) + len(self._added)
            if len(cells) > width and any(map(text_of, cells[width:])):
                raise self.source.error(
                    number,
                    f"it has {len(cells)} cells, but the header has {width}. "
                    f"Put quotes around a cell that holds {self.layout.delimiter!r}.",
                )
            self.check_delimiter(number, cells)
            yield number, cells

    def is_header(self, cells: Sequence[str]) -> bool:
        names = [name.strip() for name in self.layout.names]
        return [text_of(cell).lstrip("\ufeff") for cell in cells[: len(names)]] == names

    def check_delimiter(self, number: int, cells: list[str]) -> None:
        """Refuse a short row whose first cell is really several, parted by another delimiter."""
        if not 0 < len(cells) < len(self.layout.names):
            return
        first, whole = (_QUOTED.sub("", text) for text in (cells[0], "".join(cells)))
        for other in DELIMITERS.replace(self.layout.delimiter, ""):
            # In prose, a space follows a comma or a semicolon.
            is_bare = re.search(rf"{re.escape(other)}(?! )", first) and len(cells) == 1
            if is_bare or (other in first and whole.count(other) + 1 >= len(self.layout.names)):
                raise self.source.error(
                    number,
                    f"its cells are separated by {other!r}, but the header's by "
                    f"{self.layout.delimiter!r}. Use one delimiter, or quote the cell.",
                )

    def row(self, texts: Mapping[str, str], cells: Sequence[str] = ()) -> list[str]:
        """A full row: `cells`, with the `texts` of those columns that the table has."""
        typed = dict(enumerate(cells)) | {self.place_of(n): cell_of(t) for n, t in texts.items()}
        return [typed.get(place, "") for place in range(len(self.layout.names) + len(self._added))]

    def with_rows(self, rows: Iterable[list[str]]) -> bytes:
        """The file with other rows below its header, in UTF-8."""
        whole, layout = self.source.text(), self.layout
        _, header = next(iter(Records(self.source, layout.delimiter, layout.skip)))
        titles = islice(self.source.lines(), layout.skip)
        lines = [*titles, *map(layout.delimiter.join, [[*header, *self._added], *rows])]
        # Excel needs the mark to see UTF-8.
        mark = "\ufeff" * (whole.startswith("\ufeff") or self.source.encoding != "utf-8")
        line_end = self.source.line_end
        return (mark + "".join(line + line_end for line in lines)).encode()


def delimiter_of(path: Path) -> str:
    return SUFFIXES.get(path.suffix.lower(), ",")


def cell_of(text: str) -> str:
    text = f"'{text}" if _FORMULA.match(text) else text
    return quote(text) if _NEEDS_QUOTES.search(text) else text


def text_of(cell: str) -> str:
    text = value_of(cell) if '"' in cell else cell
    return (text[1:] if text.startswith("'") and _FORMULA.match(text) else text).strip()
