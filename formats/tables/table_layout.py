"""Finding a table's delimiter, its header and the columns to translate."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ...core.errors import InputError
from ...core.settings.files import FileSettings
from ..source import Source
from .columns import DEFAULT_COLUMN, find_columns, list_names
from .records import Records, value_of

# No line holds a NUL, so this reads each as one cell, commas and all.
NO_DELIMITER = "\0"
_SAMPLE_ROWS = 100
_DECLARATION = re.compile(r'"?sep=(.)"?', re.IGNORECASE)
_Rows = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Layout:
    delimiter: str
    skip: int
    """Lines above the header, or above the first row where there is none."""
    names: list[str]
    matches: list[list[int]]
    fit: float
    """The share of the sampled rows that are as wide as the header."""


def find_layout(source: Source, settings: FileSettings, usual_delimiter: str) -> Layout | None:
    """None for a file with no rows."""
    declared = _DECLARATION.fullmatch(next(source.lines(), ""))
    named = settings.delimiter or (declared and declared[1])
    skip = int(bool(declared)) if settings.skip_rows is None else settings.skip_rows
    if not any(line.strip() for line in islice(source.lines(), skip, None)):
        if settings.skip_rows:
            raise InputError(f"{source.name} has no rows left after --skip-rows {skip}.")
        return None
    delimiters = [named] if named else dict.fromkeys([usual_delimiter, *",;\t|"])
    samples = {delimiter: _sample(source, delimiter, skip) for delimiter in delimiters}
    layouts = [
        layout
        for delimiter, rows in samples.items()
        if (layout := _with_columns(delimiter, rows, settings))
    ]
    # If any delimiter gives several columns, ignore those that give only one.
    tables = [layout for layout in layouts if len(layout.names) > 1]
    if tables:
        return _unambiguous(source, tables, settings)
    widest, rows = max(samples.items(), key=lambda sample: _usual_width(sample[1]))
    if not named and (_usual_width(rows) == 1 or layouts or _starts_undivided(samples)):
        single = _sample(source, NO_DELIMITER, skip)
        if layout := _with_columns(NO_DELIMITER, single, settings):
            return layout
    elif layouts:
        return layouts[0]
    for _ in Records(source, widest, skip):
        pass  # A broken quote is the likelier cause, and raises here.
    raise _no_column(source, rows, settings)


def _sample(source: Source, delimiter: str, skip: int) -> _Rows:
    rows: _Rows = []
    with suppress(InputError):  # Under a wrong delimiter, quotes need not pair up.
        filled = (row for row in Records(source, delimiter, skip) if "".join(row[1]).strip())
        for number, cells in islice(filled, _SAMPLE_ROWS):
            rows.append((number, [value_of(cell) for cell in cells]))
    return rows


def _with_columns(delimiter: str, rows: _Rows, settings: FileSettings) -> Layout | None:
    """The layout whose header is the first full row that names the wanted columns."""
    wanted = settings.column or DEFAULT_COLUMN
    may_have_titles = settings.header and settings.skip_rows is None
    headers = rows if may_have_titles else rows[:1]
    found = []
    for index, (number, names) in enumerate(headers if settings.header else []):
        if all(matches := find_columns(wanted, names)) and _below_titles(rows[: index + 1]):
            found.append(Layout(delimiter, number - 1, names, matches, _fit(rows[index:])))
    if found:
        # A title can itself be a column's name.
        return next((one for one in found if sum(map(bool, one.names)) > 1), found[0])
    if not rows:
        return None
    number, names = rows[0]
    wanted = settings.column or ("1" if len(names) == 1 and not settings.header else "")
    positions = [int(part) if part.strip().isdecimal() else 0 for part in wanted.split(",")]
    if not all(1 <= position <= len(names) for position in positions):
        return None
    return Layout(delimiter, number - 1, names, [[p - 1] for p in positions], _fit(rows))


def _below_titles(rows: _Rows) -> bool:
    """Whether the last row may be a header, and is not data that happens to say `text`."""
    (first_line, first), (last_line, last) = rows[0], rows[-1]
    lines = sum(1 + "".join(cells).count("\n") for _, cells in rows[:-1])
    set_apart = last_line - first_line > lines
    return len(rows) == 1 or set_apart or sum(map(bool, first)) < sum(map(bool, last))


def _fit(rows: _Rows) -> float:
    return sum(len(cells) == len(rows[0][1]) for _, cells in rows) / len(rows)


def _usual_width(rows: _Rows) -> int:
    widths = sorted(len(cells) for _, cells in rows)
    return widths[len(widths) // 2] if widths else 0


def _starts_undivided(samples: dict[str, _Rows]) -> bool:
    """Whether the first row is one cell, and no delimiter divides all the others alike."""
    return all(
        len(rows[0][1]) == 1 and not (rows[2:] and len(rows[1][1]) > 1 and _fit(rows[1:]) == 1)
        for rows in samples.values()
        if rows
    )


def _unambiguous(source: Source, layouts: list[Layout], settings: FileSettings) -> Layout:
    # Numbered columns match under any delimiter, so only the rows' widths can decide.
    best = max(layouts, key=lambda layout: (-layout.skip, layout.fit))
    rivals = [one.delimiter for one in layouts if (one.skip, one.fit) == (best.skip, best.fit)]
    if len(rivals) > 1 and "\t" not in rivals[:1]:
        raise InputError(
            f"{source.name} could be separated by {' or '.join(map(repr, rivals))}. "
            "Say which with --delimiter."
        )
    if any(len(positions) > 1 for positions in best.matches):
        raise source.error(
            best.skip + 1,
            f"several columns are called {settings.column or DEFAULT_COLUMN!r}. "
            "Give --column the number of one, from 1.",
        )
    return best


def _no_column(source: Source, rows: _Rows, settings: FileSettings) -> InputError:
    width = _usual_width(rows)
    full = (row for row in rows if len(row[1]) == width and sum(map(bool, row[1])) > 1)
    number, names = next(full, rows[0] if rows else (1, []))
    return InputError(
        f"{source.name} has no column {settings.column or DEFAULT_COLUMN!r}: line {number} has "
        f"{list_names(names)}. Give --column a name or a number. If that line is not the header "
        "as it should be, see --skip-rows, --delimiter and --no-header."
    )
