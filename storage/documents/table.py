"""CSV and TSV: a segment per cell of the chosen columns."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from .base import Document, Slot
from .records import Records, is_quoted, quote, value_of
from .table_layout import NO_DELIMITER, Layout, find_layout

_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?![\d.,\s]*$))")


class CsvDocument(Document):
    usual_delimiter = ","

    def prepare(self) -> None:
        self._layout = find_layout(self.source, self.settings, self.usual_delimiter)
        if self._layout is None:
            return
        self._check_widths(self._layout)
        if self._layout.skip and self.settings.skip_rows is None:
            self.notes.append(
                f"{self.source.name}: the table starts at line {self._layout.skip + 1}; what is "
                "above it is kept as it is. If that is wrong, give --skip-rows."
            )

    def parts(self) -> Iterator[str | Slot]:
        if (layout := self._layout) is None:
            yield from (f"{line}\n" for line in self.source.lines())
            return
        if self.source.encoding != "utf-8":
            yield "\ufeff"  # The file came from Windows, where Excel needs this to see UTF-8.
        for line in islice(self.source.lines(), layout.skip):
            yield layout.delimiter.join(map(self._copy, line.split(layout.delimiter))) + "\n"
        columns = {positions[0] for positions in layout.matches}
        for number, cells in Records(self.source, layout.delimiter, layout.skip):
            is_header = self.settings.header and number == layout.skip + 1
            for index, cell in enumerate(cells):
                if index:
                    yield layout.delimiter
                if index in columns and not is_header and cells != [""]:
                    yield Slot(number, value_of(cell), partial(self._render, layout, cell))
                else:
                    yield self._copy(cell)
            yield "\n"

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
        if layout.delimiter == "\t" and not is_quoted(cell):
            # Many programs that read TSV do not understand quotes.
            plain = re.sub(r"[\t\r\n]+", " ", translation)
            if not plain.lstrip().startswith('"') or cell.lstrip().startswith('"'):
                return plain
        special = '"\r\n' + (",;\t" if layout.delimiter == NO_DELIMITER else layout.delimiter)
        alone_and_empty = not translation and len(layout.names) == 1
        if is_quoted(cell) or alone_and_empty or any(mark in translation for mark in special):
            return quote(translation)
        return translation


class TsvDocument(CsvDocument):
    usual_delimiter = "\t"
