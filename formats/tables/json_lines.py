"""JSON Lines: a segment per chosen text of each record.

Only that text is replaced, so numbers, key order and spacing stay as they were typed.
"""

from collections.abc import Iterator
from functools import lru_cache, partial

from ...core.records import Json
from ..catalogs.json_messages import HALF_CHARACTER, write_string
from .cells import CellDocument, CellPlace, find_id
from .fields import Columns, Field, Text, copies_for
from .json_records import (
    NO_RECORD,
    BadRecord,
    check_characters,
    edited,
    gap_for,
    read_record,
    spans_of,
)


class JsonLinesDocument(CellDocument):
    def prepare(self) -> None:
        self._columns, name = Columns(self.settings, self._target_column), self.source.name
        records, gaps, first_gap, remarks, first_remark = 0, 0, 0, 0, 0
        for number, line in enumerate(self.source.lines(), 1):
            if not NO_RECORD.match(line):
                records += 1
                if not all(self._columns.choose(self._columns.fields(self._record(number, line)))):
                    gaps, first_gap = gaps + 1, first_gap or number
            elif line.strip():
                remarks, first_remark = remarks + 1, first_remark or number
        filled = (line for line in self.source.lines() if not NO_RECORD.match(line))
        self.notes += self._columns.check(name, map(read_record, filled))
        if remarks:
            self.notes.append(
                f"{name}: comments and code fences are kept as they are "
                f"({remarks} lines; the first is line {first_remark})."
            )
        if gaps:
            self.notes.append(
                f"{name}: {gaps} of {records} records have no text in "
                f"{self._columns.typed!r} (the first is at line {first_gap}); "
                "that is kept as it is."
            )

    def cells(self) -> Iterator[str | CellPlace]:
        for number, line in enumerate(self.source.lines(), 1):
            yield from [line] if NO_RECORD.match(line) else self._cells_of(number, line)
            yield "\n"

    def _cells_of(self, number: int, line: str) -> Iterator[str | CellPlace]:
        fields = self._columns.fields(self._record(number, line))
        chosen, texts = self._columns.choose(fields), self._columns.texts(fields)
        try:
            check_characters(texts)
        except BadRecord as error:
            raise self.source.error(number, str(error)) from None
        row_id, line = _row_id(fields, texts), edited(line, copies_for(texts))
        spans = spans_of(line, (path for text in texts for path in (text.path, text.source.path)))
        gaps = [(gap_for(spans, text.path, text.source.path), text) for text in texts]
        copied = 0
        for gap, text in sorted(gaps, key=lambda pair: pair[0].start):
            source, label = text.source.value, text.source.label()
            column = label if len(chosen) > 1 or label != text.source.name else ""
            held = source if text.path == text.source.path else text.held
            render = partial(_render, gap.key, line[slice(*spans[text.source.path])], source)
            yield line[copied : gap.start]
            yield CellPlace(number, row_id, column, source, held, line[gap.start : gap.end], render)
            copied = gap.end
        # An empty segment for each missing text keeps segments and records in step.
        yield from (
            CellPlace(number, row_id, "", "", "", "", _nothing) for one in chosen if not one
        )
        yield line[copied:]

    def _record(self, number: int, line: str) -> Json:
        try:
            return read_record(line)
        except BadRecord as error:
            raise self.source.error(number, str(error)) from None


def _row_id(fields: list[Field], texts: list[Text]) -> str:
    position = _id_position(tuple(field.name for field in fields))
    if position is None or any(text.source is fields[position] for text in texts):
        return ""
    value = fields[position].value
    return HALF_CHARACTER.sub("\ufffd", value) if isinstance(value, str) else ""


@lru_cache(maxsize=8)
def _id_position(names: tuple[str, ...]) -> int | None:
    return find_id(names, ())


def _render(key: str, typed: str, source: str, translation: str) -> str:
    return key + (typed if translation == source else write_string(translation))


def _nothing(_: str) -> str:
    return ""
