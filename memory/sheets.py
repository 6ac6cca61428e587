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

    def place_of(self, column: str) -> int | None:
        return next(iter(find_columns(column, self.layout.names)[0]), None)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line number and the cells, as typed, of each row below the header."""
        width = len(self.layout.names)
        records = Records(self.source, self.layout.delimiter, self.layout.skip, width)
        for number, cells in islice(records, 1, None):
            if len(cells) > width and any(map(text_of, cells[width:])):
                raise self.source.error(
                    number,
                    f"it has {len(cells)} cells, but the header has {width}. "
                    f"Put quotes around a cell that holds {self.layout.delimiter!r}.",
                )
            self.check_delimiter(number, cells)
            yield number, cells + [""] * (width - len(cells))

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

    def new_row(self, texts: Mapping[str, str], more: Sequence[str] = ()) -> list[str]:
        """`more` are columns that are being added."""
        by_place = {self.place_of(column): cell_of(text) for column, text in texts.items()}
        cells = [by_place.get(place, "") for place in range(len(self.layout.names))]
        return cells + [cell_of(texts[column]) for column in more]

    def with_rows(self, rows: Iterable[list[str]], more: Sequence[str] = ()) -> bytes:
        """The file with other rows below its header, and `more` columns, in UTF-8."""
        whole, layout = self.source.text(), self.layout
        _, header = next(iter(Records(self.source, layout.delimiter, layout.skip)))
        titles = islice(self.source.lines(), layout.skip)
        lines = [*titles, *map(layout.delimiter.join, [[*header, *more], *rows])]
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
