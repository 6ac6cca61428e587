"""A review's rows as a file, CSV, TSV or a workbook, and the corrections that come back in it."""

import logging
import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..core.errors import InputError
from ..formats.catalogs.messages import SPARE
from ..formats.source import Source
from .corrections import Correction
from .lookup import context_of_form
from .plural_forms import count_of, form_of, with_variables
from .review import COLUMNS, Row, correction_of, is_edited
from .sheets import SUFFIXES, Sheet, cell_of, delimiter_of

WORKBOOK = ".xlsx"
SHEET_SUFFIXES = (*SUFFIXES, WORKBOOK)
_NEEDED = ("source", "correction")
_LANGUAGES = ("source_language", "target_language")

logger = logging.getLogger("pivotmt")


class Returned(NamedTuple):
    corrections: list[tuple[str, Correction]]
    """Each with its place in the sheet, such as `line 7`."""
    unclear: list[tuple[str, str]]
    """The places of the rows that cannot be used, each with the reason."""


def write_sheet(rows: Iterable[Row], path: Path, out: BinaryIO) -> int:
    """Write in the format that `path` names, and give the number of rows."""
    table = [[row[column] for column in COLUMNS] for row in rows]
    if path.suffix.lower() == WORKBOOK:
        from .workbook import MOST_CHARACTERS, write_workbook

        fitting = [cells for cells in table if max(map(len, cells[:4])) <= MOST_CHARACTERS]
        if left_out := len(table) - len(fitting):
            logger.warning(f"Segments too long for a workbook: {left_out}. A .csv holds them.")
        write_workbook(COLUMNS, fitting, out)
        return len(fitting)
    out.write("\ufeff".encode())  # Excel needs the mark to see UTF-8.
    for cells in chain([COLUMNS], table):
        out.write((delimiter_of(path).join(map(cell_of, cells)) + "\n").encode())
    return len(table)


def read_sheet(path: Path, encoding: str | None, languages: tuple[str, str]) -> Returned:
    """`languages` serve where a row names none."""
    rows, is_unicode = _rows(path, encoding)
    spares = {_address(row): row["source"] for _, row in rows if row.get("key", "").endswith(SPARE)}
    if rows and "translation" in rows[0][1] and "fingerprint" not in rows[0][1]:
        logger.warning(f"{path} has no `fingerprint`, so edits under `translation` are not seen.")
    returned = Returned([], [])
    for place, row in rows:
        if (row["source"], row["correction"]) == _NEEDED:  # Joining sheets repeats the header.
            continue
        row |= {name: row.get(name) or one for name, one in zip(_LANGUAGES, languages, strict=True)}
        if row["correction"] and not all(map(row.get, _LANGUAGES)):
            raise InputError(f"{path}, {place}: it names no languages. Give --from and --to.")
        try:
            if not is_unicode and is_edited(row) and not row["correction"]:
                raise InputError(
                    'Its translation has changed, perhaps only by saving. Save it as "CSV UTF-8".'
                )
            if "count" not in row and row["correction"]:
                row |= _as_real_form(row, spares.get(_address(row)))
            if correction := correction_of(row):
                returned.corrections.append((place, correction))
        except InputError as error:
            returned.unclear.append((place, str(error)))
    return returned


def _rows(path: Path, encoding: str | None) -> tuple[list[tuple[str, dict[str, str]]], bool]:
    """Each row with its place, and whether the file's encoding can hold every letter."""
    if path.suffix.lower() == WORKBOOK:
        from .workbook import read_workbook

        return list(read_workbook(path, _NEEDED)), True
    source = Source.read(path, encoding)
    sheet = Sheet(path, source, _NEEDED)
    names = [name for name in COLUMNS if sheet.place_of(name) is not None]
    rows = [
        (f"line {number}", {name: sheet.text(cells, name) for name in names})
        for number, cells in sheet.rows()
    ]
    for note in source.notes:
        logger.warning(note)
    return rows, source.encoding.startswith("utf")


def _address(row: Row) -> tuple[str | None, ...]:
    return row.get("file"), row.get("key", "").removesuffix(SPARE)


def _as_real_form(row: Row, spare: str | None) -> Row:
    """A sheet without the column `count` shows a plural as `2 cats`, with a row for its spare."""
    key, source, correction = row.get("key", ""), row["source"], row["correction"]
    if key.endswith(SPARE):
        return {"context": context_of_form("", key)}
    if spare and (count := count_of(source, spare)):
        real = {"source": spare, "correction": with_variables(correction, count), "count": count}
        return real | {"fingerprint": ""}
    lost = set(re.findall(r"\d+", source)) - set(re.findall(r"\d+", correction))
    if lost and form_of(key):
        raise InputError(f"It lacks the number {min(lost)}, which stands for a plural's count.")
    return {}
