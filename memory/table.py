"""A memory as CSV or TSV: a row per translation. Other columns are the user's, and are kept."""

from collections.abc import Iterator
from pathlib import Path

from ..core.errors import InputError
from ..core.languages import resolve_language
from ..core.records import Entry
from ..formats.source import Source
from .sheets import Sheet, cell_of, delimiter_of, text_of


class MemoryTable:
    def __init__(self, path: Path, is_new: bool, encoding: str | None) -> None:
        header = delimiter_of(path).join(Entry._fields)
        self.source = Source.of_text(header) if is_new else Source.read(path, encoding)
        self._sheet = Sheet(path, self.source, Entry._fields)
        self._places = [places[0] for places in self._sheet.layout.matches]

    def entries(self) -> Iterator[Entry]:
        return (entry for _, entry in self._rows() if entry)

    def with_entries(self, entries: list[Entry]) -> bytes:
        new = {entry.key: entry for entry in entries}
        rows, changed, spellings = [], set(), {}
        for cells, entry in self._rows():
            rows.append(cells)
            if entry:
                spellings |= {entry[side]: text_of(cells[self._places[side]]) for side in (0, 1)}
                if (key := entry.key) in new:
                    cells[self._places[3]] = cell_of(new[key].translation)
                    changed.add(key)
        for key, entry in new.items():
            if key not in changed:
                source, target = (spellings.get(code, code) for code in entry[:2])
                spelled = Entry(source, target, entry.source, entry.translation)
                rows.append(self._sheet.new_row(spelled._asdict()))
        return self._sheet.with_rows(rows)

    def _rows(self) -> Iterator[tuple[list[str], Entry | None]]:
        """A row that lacks its source or its translation is no entry."""
        for number, cells in self._sheet.rows():
            source_language, target_language, source, translation = (
                text_of(cells[place]) for place in self._places
            )
            # A spreadsheet pads a row in another delimiter with empty cells.
            self._sheet.check_delimiter(number, list(filter(None, cells)))
            # Joining two memories leaves the second one's header among the rows.
            if not source or not translation or source_language == Entry._fields[0]:
                yield cells, None
                continue
            try:
                languages = resolve_language(source_language), resolve_language(target_language)
            except InputError as error:
                raise self.source.error(number, str(error)) from None
            yield cells, Entry(*languages, source, translation)
