"""A memory as CSV or TSV: a row per translation. Other columns are the user's, and are kept."""

from collections.abc import Iterator
from pathlib import Path

from ..core.errors import InputError
from ..core.languages import region_of, resolve_language
from ..core.records import Entry
from ..formats.source import Source
from .sheets import Sheet, delimiter_of
from .tmx import tag_for

_COLUMNS = ("source_language", "target_language", "source", "translation")
# Not `context`, under which users keep remarks of their own.
_CONTEXT = "for_context"
_REVISION = "pivotmt_revision"
_OPTIONAL = (_CONTEXT, _REVISION)


class MemoryTable:
    def __init__(self, path: Path, is_new: bool, encoding: str | None) -> None:
        header = delimiter_of(path).join((*_COLUMNS, *_OPTIONAL))
        self.source = Source.of_text(header) if is_new else Source.read(path, encoding)
        self._sheet = Sheet(path, self.source, _COLUMNS)

    def entries(self) -> Iterator[tuple[Entry, int]]:
        """Each with its revision, or with 0 if it states none."""
        return ((entry, self._revision(cells)) for cells, entry in self._rows() if entry)

    def with_entries(self, entries: list[Entry]) -> bytes:
        """Other rows stay as typed even if columns are added, so that git can merge the change."""
        new, old = {entry.key: entry for entry in entries}, list(self._rows())
        held = {entry.key for _, entry in old if entry}
        if any(one.context or key in held for key, one in new.items()):
            self._sheet.add_columns(_OPTIONAL)
        rows, spellings = [], {}
        for cells, entry in old:
            if entry:
                source, target = (self._sheet.text(cells, column) for column in _COLUMNS[:2])
                spellings[entry.source_language, region_of(source)] = source
                spellings[entry.target_language, entry.region] = target
                if not (text := new.get(entry.key, entry).translation):
                    continue
                if text != entry.translation:
                    revision = str((self._revision(cells) or 1) + 1)
                    cells = self._sheet.row({"translation": text, _REVISION: revision}, cells)
            rows.append(cells)
        for entry in (one for key, one in new.items() if key not in held and one.translation):
            sides = (entry.source_language, ""), (entry.target_language, entry.region)
            languages = (spellings.get(side) or spelled(*side) for side in sides)
            texts = (*languages, entry.source, entry.translation, entry.context, "1")
            rows.append(self._sheet.row(dict(zip((*_COLUMNS, *_OPTIONAL), texts, strict=True))))
        return self._sheet.with_rows(rows)

    def _revision(self, cells: list[str]) -> int:
        text = self._sheet.text(cells, _REVISION).removesuffix(".0")  # As pandas saves it.
        return int(text) if text.isdecimal() else 0

    def _rows(self) -> Iterator[tuple[list[str], Entry | None]]:
        """A row that lacks its source or its translation is no entry."""
        for number, cells in self._sheet.rows():
            source_language, target_language, source, translation = (
                self._sheet.text(cells, column) for column in _COLUMNS
            )
            # A spreadsheet pads a row in another delimiter with empty cells.
            self._sheet.check_delimiter(number, list(filter(None, cells)))
            # Joining two memories leaves the second one's header among the rows.
            if not source or not translation or source_language.lstrip("\ufeff") == _COLUMNS[0]:
                yield cells, None
                continue
            try:
                languages = resolve_language(source_language), resolve_language(target_language)
            except InputError as error:
                raise self.source.error(number, str(error)) from None
            context = self._sheet.text(cells, _CONTEXT)
            yield cells, Entry(*languages, source, translation, context, region_of(target_language))


def spelled(code: str, region: str) -> str:
    """How a table names a language: `fra_Latn`, or with a region `fr-CA`."""
    return tag_for(code, region) if region else code
