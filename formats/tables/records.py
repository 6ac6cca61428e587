"""Cutting delimited text into cells, each as it was typed.

The standard `csv` module forgets how a cell was quoted, and drops the quotes of a cell such as
`"Stop" he said`. Here the cells that are not translated can be copied exactly.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from ..source import MAX_LINE_CHARACTERS, Source

_OPENING = re.compile(r' *"')
_INSIDE_QUOTES = re.compile(r'(?:[^"]++|"")*+')
_QUOTED = re.compile(rf' *"({_INSIDE_QUOTES.pattern})" *')
_Line = tuple[int, str, str]
"""A line's number, its text, and the end of the line above it."""


def value_of(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"').replace("\r\n", "\n") if quoted else cell


def is_quoted(cell: str) -> bool:
    return _QUOTED.fullmatch(cell) is not None


def quote(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'


class Records:
    """Iterates over (line number, cells), from the line after the first `skip`.

    `width` is the number of cells in a row, if every row is known to have as many.
    """

    def __init__(self, source: Source, delimiter: str, skip: int = 0, width: int = 0) -> None:
        self._source = source
        self._delimiter, self._width = delimiter, width
        self._lines = islice(_with_ends_before(source), skip, None)
        self._returned: deque[_Line] = deque()
        self._closing = re.compile(rf'{_INSIDE_QUOTES.pattern}" *?(?={re.escape(delimiter)}|\Z)')

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        while entry := self._next_line():
            number, line, _ = entry
            yield number, self._cells(number, line) if '"' in line else line.split(self._delimiter)

    def _next_line(self) -> _Line | None:
        return self._returned.popleft() if self._returned else next(self._lines, None)

    def _cells(self, number: int, record: str) -> list[str]:
        cells, start = [], 0
        while start <= len(record):
            closing = None
            if opening := _OPENING.match(record, start):
                if _INSIDE_QUOTES.fullmatch(record, opening.end()):
                    record += self._rest_of_cell(number, record, start)
                closing = self._closing.match(record, opening.end())
            end = closing.end() if closing else record.find(self._delimiter, start)
            end = len(record) if end < 0 else end
            cells.append(record[start:end])
            start = end + 1
        return cells

    def _rest_of_cell(self, number: int, record: str, start: int) -> str:
        """The further lines of a cell whose quote is still open at the end of its first."""
        taken, size, closing = [], 0, None
        while size <= MAX_LINE_CHARACTERS and (entry := self._next_line()):
            taken.append(entry)
            size += len(entry[1]) + 1
            if not _INSIDE_QUOTES.fullmatch(entry[1]):
                closing = self._closing.match(entry[1])
                break
        lines = [line for _, line, _ in taken]
        if self._delimiter == "\t":
            # Most TSV files use no quoting, so there a quote that spans rows is plain text.
            are_rows = all(line.count("\t") + 1 >= self._width for line in [record, *lines])
            if not closing or (
                are_rows and "\t" in "".join([record[start:], *lines[:-1], closing[0]])
            ):
                self._returned.extendleft(reversed(taken))
                return ""
        elif not closing:
            raise self._source.error(
                number, 'a cell opens a quote that is never closed. Close it, or double it ("").'
            )
        return "".join(end + line for _, line, end in taken)


def _with_ends_before(source: Source) -> Iterator[_Line]:
    before = ""
    for number, (line, end) in enumerate(source.lines_and_ends(), 1):
        yield number, line, before
        before = end
