"""A review sheet as an Excel workbook, in which every cell is text."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, time
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import Cell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from ..core.errors import InputError

MOST_CHARACTERS = 32_767
"""In one cell. Excel cuts off the rest."""
# XML cannot hold control characters, so Excel spells them as in `_x001B_`.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f]")
_SPELLED_CONTROL = re.compile("_x(00[01][0-9A-F])_")
_WRAPPED = Alignment(wrap_text=True, vertical="top")
_MOST_TITLE_ROWS = 20


def write_workbook(widths: Mapping[str, int], rows: Iterable[Sequence[str]], out: BinaryIO) -> None:
    """`widths` has the columns' names. One of width 0 is hidden."""
    book = Workbook(write_only=True)
    sheet = book.create_sheet("review")
    sheet.freeze_panes = "A2"
    for number, width in enumerate(widths.values(), 1):
        column = sheet.column_dimensions[get_column_letter(number)]
        column.width, column.hidden = width or 10, not width

    def cell(text: str, is_bold: bool) -> Cell:
        made = WriteOnlyCell(sheet, _CONTROL.sub(lambda one: f"_x{ord(one[0]):04X}_", text))
        # Neither what we write nor what a reviewer types may become a formula or a date.
        made.data_type, made.number_format, made.alignment = "s", "@", _WRAPPED
        if is_bold:
            made.font = Font(bold=True)
        return made

    for number, row in enumerate(chain([list(widths)], rows)):
        sheet.append([cell(text, is_bold=not number) for text in row])
    book.save(out)


def read_workbook(path: Path, columns: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place and its cells by name, from every worksheet that has the `columns`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about drawings and the like.
            sheets = load_workbook(path, data_only=True).worksheets
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (BadZipFile, KeyError, ValueError, ParseError):
        raise InputError(
            f"{path} is no Excel workbook, or has a password. Save it again."
        ) from None
    has_header = False
    for sheet in sheets:
        rows = enumerate((list(map(_text, row)) for row in sheet.values), 1)
        headers = (list(map(_name, cells)) for _, cells in islice(rows, _MOST_TITLE_ROWS))
        if names := next((names for names in headers if set(columns) <= set(names)), None):
            has_header = True
            where = f"{sheet.title}, row" if len(sheets) > 1 else "row"
            for number, cells in rows:
                yield f"{where} {number}", dict(zip(names, cells, strict=False))
    if not has_header:
        raise InputError(f"{path} needs a header that names each once: {', '.join(columns)}.")


def _name(header: str) -> str:
    return "_".join(header.lower().split())


def _text(value: object) -> str:
    if isinstance(value, date | time):  # What was typed is lost, as in a cell with an error.
        return "#VALUE!"
    text = "" if value is None else str(value)
    return _SPELLED_CONTROL.sub(lambda one: chr(int(one[1], 16)), text).strip()
