"""CSV and TSV: a segment per cell of the chosen columns."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from ...core.errors import InputError
from .cells import CellDocument, CellPlace, find_id
from .columns import find_columns
from .records import Records, is_quoted, quote, value_of
from .table_layout import NO_DELIMITER, Layout, find_layout

_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?![\d.,\s]*$))")


class CsvDocument(CellDocument):
    usual_delimiter = ","

    def prepare(self) -> None:
        self._layout = find_layout(self.source, self.settings, self.usual_delimiter)
        if self._layout is None:
            return
        self._check_widths(self._layout)
        self._added: list[str] = []
        self._sources = self._find_places(self._layout)
        if self._layout.skip and self.settings.skip_rows is None:
            self.notes.append(
                f"{self.source.name}: the table starts at line {self._layout.skip + 1}; what is "
                "above it is kept as it is. If that is wrong, give --skip-rows."
            )

    def cells(self) -> Iterator[str | CellPlace]:
        line_end = self.source.line_end
        if (layout := self._layout) is None:
            yield from (line + line_end for line in self.source.lines())
            return
        if self.source.encoding != "utf-8":
            yield "\ufeff"  # The file came from Windows, where Excel needs this to see UTF-8.
        for line in islice(self.source.lines(), layout.skip):
            yield layout.delimiter.join(map(self._copy, line.split(layout.delimiter))) + line_end
        id_column = find_id(layout.names, [*self._sources, *self._sources.values()])
        delimiter = self._delimiter(layout)
        for number, cells in Records(self.source, layout.delimiter, layout.skip):
            is_header = self.settings.header and number == layout.skip + 1
            is_data = not is_header and cells != [""]
            if self.settings.target_column and cells != [""]:
                cells = self._widened(layout, cells, is_header)
            has_id = self.settings.header and id_column is not None and id_column < len(cells)
            row_id = value_of(cells[id_column or 0]).strip() if has_id else ""
            for index, cell in enumerate(cells):
                if index:
                    yield delimiter
                if is_data and index in self._sources:
                    yield self._cell(layout, number, row_id, cells, index)
                else:
                    yield self._copy(cell)
            yield line_end

    def _cell(
        self, layout: Layout, line: int, row_id: str, cells: list[str], place: int
    ) -> CellPlace:
        source = self._sources[place]
        column = layout.names[source] if self.settings.header else str(source + 1)
        held = value_of(cells[place])
        return CellPlace(
            line,
            row_id,
            column if len(self._sources) > 1 else "",
            value_of(cells[source]),
            held[1:] if held.startswith("'") and _FORMULA.match(held, 1) else held,
            self._copy(cells[place]),
            partial(self._render, layout, cells[source]),
        )

    def _find_places(self, layout: Layout) -> dict[int, int]:
        """For each column that gets translations, the column of their sources."""
        sources = [positions[0] for positions in layout.matches]
        places = [self._place_of(name, layout) for name in self.target_names(len(sources))]
        if set(places) & set(sources) or len(set(places)) < len(places):
            raise InputError(
                f"{self.source.name}: --target-column must name other columns than --column. "
                "Leave it out to translate a column in its place."
            )
        return dict(zip(places or sources, sources, strict=True))

    def _place_of(self, name: str, layout: Layout) -> int:
        width = len(layout.names) + len(self._added)
        named = find_columns(name, layout.names)[0] if self.settings.header else []
        is_position = name.isdecimal() and 1 <= int(name) <= width + (not self.settings.header)
        if len(named) > 1 or not (self.settings.header or is_position):
            raise InputError(
                f"{self.source.name}: no single column is called {name!r}. "
                "Give --target-column the number of one, from 1."
            )
        place = named[0] if named else int(name) - 1 if is_position else width
        if place == width:
            self._added.append(name)
            self.notes.append(f"{self.source.name} has no column {name!r}, so it is added.")
        return place

    def _widened(self, layout: Layout, cells: list[str], is_header: bool) -> list[str]:
        """The row with a cell for every source and target column."""
        delimiter = self._delimiter(layout)

        def fitted(cell: str) -> str:
            return quote(cell) if delimiter in cell and not is_quoted(cell) else cell

        width = max(*self._sources, *self._sources.values()) + 1
        cells = [*map(fitted, cells), *[""] * (width - len(cells))]
        if is_header and self._added:
            cells[width - len(self._added) : width] = map(fitted, self._added)
        return cells

    def _delimiter(self, layout: Layout) -> str:
        """A table of one column has none, until it gains a column."""
        gains_one = self._added and layout.delimiter == NO_DELIMITER
        return self.usual_delimiter if gains_one else layout.delimiter

    def _check_widths(self, layout: Layout) -> None:
        width, short, first_short = len(layout.names), 0, 0
        named = max((index + 1 for index, name in enumerate(layout.names) if name), default=0)
        for number, cells in Records(self.source, layout.delimiter, layout.skip):
            if any(value_of(cell).strip() for cell in cells[width:]):
                raise self.source.error(
                    number,
                    f"it has {len(cells)} cells, but line {layout.skip + 1} has {width}. Put "
                    f"quotes around a cell that holds {layout.delimiter!r}, or see --delimiter "
                    "and --skip-rows.",
                )
            if len(cells) < named and "".join(cells).strip():
                short, first_short = short + 1, first_short or number
        if short:
            self.notes.append(
                f"{self.source.name}: {short} rows have fewer than {named} cells (the first is at "
                f"line {first_short}). A cell that holds a line break needs quotes around it."
            )

    def _copy(self, cell: str) -> str:
        if self.settings.escape_formulas and _FORMULA.match(value := value_of(cell)):
            return quote(f"'{value}") if is_quoted(cell) else f"'{cell}"
        return cell

    def _render(self, layout: Layout, cell: str, translation: str) -> str:
        source = value_of(cell)
        if translation == source:
            return self._copy(cell)
        if _FORMULA.match(translation):
            # Escape a formula that the model began, but not a dash or @name from the source.
            first = translation.lstrip()[0]
            if self.settings.escape_formulas or first == "=" or source.lstrip()[:1] != first:
                translation = f"'{translation}"
        if self._delimiter(layout) == "\t" and not is_quoted(cell):
            # Many programs that read TSV do not understand quotes.
            plain = re.sub(r"[\t\r\n]+", " ", translation)
            if not plain.lstrip().startswith('"') or cell.lstrip().startswith('"'):
                return plain
        special = '"\r\n' + (",;\t" if layout.delimiter == NO_DELIMITER else layout.delimiter)
        alone_and_empty = not translation and len(layout.names) + len(self._added) == 1
        if is_quoted(cell) or alone_and_empty or any(mark in translation for mark in special):
            return quote(re.sub(r"\r?\n", "\r\n", translation) if "\r\n" in cell else translation)
        return translation


class TsvDocument(CsvDocument):
    usual_delimiter = "\t"
