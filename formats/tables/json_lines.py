"""JSON Lines: a segment per chosen field of each record.

Only that field's text is replaced, so numbers, key order and spacing stay as they were typed.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from ...core.errors import InputError
from ..catalogs.json_messages import DECODER, HALF_CHARACTER, write_string
from .cells import Cell, CellDocument, find_id
from .columns import DEFAULT_COLUMN, find_columns, list_names

_NO_RECORD = re.compile(r"\s*(?:$|//|#|```)")
_BETWEEN = re.compile(r"[\s{:,]*")
_AFTER_KEY = re.compile(r"\s*:\s*")


class _Field(NamedTuple):
    start: int
    end: int
    name: str
    text: str | None
    is_nested: bool


class JsonLinesDocument(CellDocument):
    def prepare(self) -> None:
        self._wanted = self.settings.column or DEFAULT_COLUMN
        filled: Counter[int] = Counter()
        names: dict[str, None] = {}
        records, gaps, first_gap, columns = 0, 0, 0, 1
        remarks, first_remark = 0, 0
        for number, line in enumerate(self.source.lines(), 1):
            if _NO_RECORD.match(line):
                if line.strip():
                    remarks, first_remark = remarks + 1, first_remark or number
                continue
            fields = self._fields(number, line)
            chosen = self._choose(fields)
            records, columns = records + 1, len(chosen)
            filled.update(index for index, field in enumerate(chosen) if field)
            if len(names) < 50:
                names.update((field.name, None) for field in fields if field.text is not None)
            if not all(chosen):
                gaps, first_gap = gaps + 1, first_gap or number
        if records and len(filled) < columns:
            raise InputError(
                f"{self.source.name} has no text in a field {self._wanted!r}. Give --column one "
                f"of those that hold text: {list_names(list(names)) or 'there is none'}."
            )
        self._targets = self.target_names(columns) if records else []
        if remarks:
            self.notes.append(
                f"{self.source.name}: comments and code fences are kept as they are "
                f"({remarks} lines; the first is line {first_remark})."
            )
        if gaps:
            self.notes.append(
                f"{self.source.name}: {gaps} of {records} records have no text in "
                f"{self._wanted!r} (the first is at line {first_gap}); that is kept as it is."
            )

    def cells(self) -> Iterator[str | Cell]:
        for number, line in enumerate(self.source.lines(), 1):
            fields = [] if _NO_RECORD.match(line) else self._fields(number, line)
            chosen = [] if _NO_RECORD.match(line) else self._choose(fields)
            row_id = _row_id(line, fields, chosen)
            places = {}
            for index, field in enumerate(chosen):
                if field:
                    start, end, held, render = self._place(number, line, fields, field, index)
                    column = field.name if len(chosen) > 1 else ""
                    text, typed = field.text or "", line[start:end]
                    cell = Cell(number, row_id, column, text, held, typed, render)
                    places[start, end, field.name] = cell
            copied = 0
            for (start, end, _), cell in sorted(places.items()):
                yield line[copied:start]
                yield cell
                copied = end
            # An empty segment for each gap keeps segments and records in step.
            yield from (Cell(number, row_id, "", "", "", "", _nothing) for f in chosen if not f)
            yield line[copied:] + "\n"

    def _place(
        self, number: int, line: str, fields: list[_Field], source: _Field, index: int
    ) -> tuple[int, int, str, Callable[[str], str]]:
        """Where the translation of `source` goes, what is there, and how it is typed."""
        if HALF_CHARACTER.search(source.text or ""):
            raise self.source.error(
                number, "the text holds half a character (a lone \\ud800-\\udfff escape)."
            )
        render = partial(_render, line[source.start : source.end], source.text)
        if not self._targets:
            return source.start, source.end, source.text or "", render
        name = self._targets[index]
        if positions := find_columns(name, [field.name for field in fields])[0]:
            target = fields[positions[-1]]
            if target == source:
                raise InputError("--target-column must name other fields than --column.")
            typed = line[target.start : target.end]
            held = target.text if target.text is not None else typed.removeprefix("null")
            return target.start, target.end, held, render
        # A missing field goes beside its source, or else at the end of the record.
        parent = source.name[: source.name.rfind(".") + 1]
        is_sibling = name.startswith(parent) and source.is_nested == bool(parent)
        end = source.end if is_sibling else len(line.rstrip()) - 1
        key = write_string(name.removeprefix(parent) if is_sibling else name)
        return end, end, "", lambda translation: f", {key}: {render(translation)}"

    def _choose(self, fields: list[_Field]) -> list[_Field | None]:
        matches = find_columns(self._wanted, [field.name for field in fields])
        # Of a repeated key, JSON readers keep the last.
        last = (fields[positions[-1]] if positions else None for positions in matches)
        return [field if field and field.text is not None else None for field in last]

    def _fields(self, number: int, line: str) -> list[_Field]:
        try:
            if isinstance(DECODER.decode(line), dict):
                return list(_walk(line, line.index("{"), ""))
            problem = "this is JSON, but not an object"
        except json.JSONDecodeError as error:
            problem = f"this is not valid JSON ({error.msg.removesuffix(' at')} at {error.colno})"
        except RecursionError:
            problem = "this is nested too deeply"
        if line.lstrip().startswith("["):
            problem = "this is a JSON array, not JSON Lines (`jq -c '.[]'` converts it)"
        raise self.source.error(number, f"{problem}. Each line must hold one whole {{...}} record.")


def _walk(line: str, start: int, prefix: str) -> Iterator[_Field]:
    """The fields of the valid object at `start`, nested ones under dotted names."""
    position = _skip(_BETWEEN, line, start)
    while line[position] != "}":
        key, position = DECODER.raw_decode(line, position)
        start = _skip(_AFTER_KEY, line, position)
        value, end = DECODER.raw_decode(line, start)
        if isinstance(value, dict):
            yield from _walk(line, start, f"{prefix}{key}.")
        else:
            text = value if line[start] == '"' else None
            yield _Field(start, end, prefix + key, text, bool(prefix))
        position = _skip(_BETWEEN, line, end)


def _skip(pattern: re.Pattern[str], line: str, position: int) -> int:
    found = pattern.match(line, position)
    return found.end() if found else position


def _row_id(line: str, fields: list[_Field], chosen: list[_Field | None]) -> str:
    position = _id_position(tuple(field.name for field in fields))
    if position is None or (field := fields[position]) in chosen:
        return ""
    typed = line[field.start : field.end].removeprefix("null")
    return typed if field.text is None or HALF_CHARACTER.search(field.text) else field.text


@lru_cache(maxsize=8)
def _id_position(names: tuple[str, ...]) -> int | None:
    return find_id(names, ())


def _render(typed: str, source: str | None, translation: str) -> str:
    return typed if translation == source else write_string(translation)


def _nothing(_: str) -> str:
    return ""
