"""A memory as CSV or TSV: a row per translation. Other columns are the user's, and are kept."""

from collections.abc import Iterator
from pathlib import Path

from ..core.errors import InputError
from ..core.languages import region_of, resolve_language
from ..core.records import Entry
from ..formats.source import Source
from .sheets import Sheet, cell_of, delimiter_of, text_of
from .tmx import tag_for

_COLUMNS = ("source_language", "target_language", "source", "translation")
# Not `context`, under which users keep remarks of their own.
_CONTEXT = "for_context"


class MemoryTable:
    def __init__(self, path: Path, is_new: bool, encoding: str | None) -> None:
        header = delimiter_of(path).join(_COLUMNS)
        self.source = Source.of_text(header) if is_new else Source.read(path, encoding)
        self._sheet = Sheet(path, self.source, _COLUMNS)
        self._places = [places[0] for places in self._sheet.layout.matches]

    def entries(self) -> Iterator[Entry]:
        return (entry for _, entry in self._rows() if entry)

    def with_entries(self, entries: list[Entry]) -> bytes:
        new = {entry.key: entry for entry in entries}
        rows, changed, spellings = [], set(), {}
        for cells, entry in self._rows():
            rows.append(cells)
            if entry:
                source, target = (text_of(cells[place]) for place in self._places[:2])
                spellings[entry.source_language, region_of(source)] = source
                spellings[entry.target_language, entry.region] = target
                if (key := entry.key) in new:
                    cells[self._places[3]] = cell_of(new[key].translation)
                    changed.add(key)
                    if not new[key].translation:
                        rows.pop()
        added = [entry for key, entry in new.items() if key not in changed and entry.translation]
        needs_column = any(one.context for one in added) and self._sheet.place_of(_CONTEXT) is None
        more, width = [_CONTEXT] if needs_column else [], len(self._sheet.layout.names)
        rows = [[*cells[:width], ""] if more else cells for cells in rows]
        for entry in added:
            sides = (entry.source_language, ""), (entry.target_language, entry.region)
            languages = (spellings.get(side) or spelled(*side) for side in sides)
            texts = (*languages, entry.source, entry.translation, entry.context)
            rows.append(
                self._sheet.new_row(dict(zip((*_COLUMNS, _CONTEXT), texts, strict=True)), more)
            )
        return self._sheet.with_rows(rows, more)

    def _rows(self) -> Iterator[tuple[list[str], Entry | None]]:
        """A row that lacks its source or its translation is no entry."""
        of_context = self._sheet.place_of(_CONTEXT)
        for number, cells in self._sheet.rows():
            source_language, target_language, source, translation = (
                text_of(cells[place]) for place in self._places
            )
            # A spreadsheet pads a row in another delimiter with empty cells.
            self._sheet.check_delimiter(number, list(filter(None, cells)))
            # Joining two memories leaves the second one's header among the rows.
            if not source or not translation or source_language == _COLUMNS[0]:
                yield cells, None
                continue
            try:
                languages = resolve_language(source_language), resolve_language(target_language)
            except InputError as error:
                raise self.source.error(number, str(error)) from None
            context = "" if of_context is None else text_of(cells[of_context])
            yield cells, Entry(*languages, source, translation, context, region_of(target_language))


def spelled(code: str, region: str) -> str:
    """How a table names a language: `fra_Latn`, or with a region `fr-CA`."""
    return tag_for(code, region) if region else code
