"""Reading a JSON record, and changing some of its values while all else stays as it was typed."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ...core.records import Json
from ..catalogs.json_messages import HALF_CHARACTER, write_string
from .fields import COPY, Edit, FieldPath, Label, Text

NO_RECORD = re.compile(r"\s*(?:$|//|#|```)")
"""A blank line, a comment or a code fence."""
_BETWEEN = re.compile(r"[\s:,]*")

Spans = dict[FieldPath, tuple[int, int]]


class BadRecord(ValueError):
    """Its message says what is wrong with the line, and quotes none of it."""


# Numbers stay as they were typed, since Python refuses to convert very long ones.
DECODER = json.JSONDecoder(parse_int=Label, parse_float=Label, strict=False)


class Gap(NamedTuple):
    """The stretch of a line that a new value replaces."""

    start: int
    end: int
    key: str = ""
    """What is typed before the value, if the field is new."""


def read_record(line: str) -> Json:
    try:
        if isinstance(record := DECODER.decode(line), dict):
            return record
        problem = "this is JSON, but not an object"
    except json.JSONDecodeError as error:
        problem = f"this is not valid JSON ({error.msg.removesuffix(' at')} at {error.colno})"
    except RecursionError:
        problem = "this is nested too deeply"
    if line.lstrip().startswith("["):
        problem = "this is a JSON array, not JSON Lines (`jq -c '.[]'` converts it)"
    raise BadRecord(f"{problem}. Each line must hold one whole {{...}} record.")


def check_characters(texts: Iterable[Text]) -> None:
    if any(HALF_CHARACTER.search(text.source.value) for text in texts):
        raise BadRecord("the text holds half a character (a lone \\ud800-\\udfff escape).")


def spans_of(line: str, paths: Iterable[FieldPath]) -> Spans:
    """Where the values on the way to these paths stand. Of a repeated key, the last counts."""
    entered = {path[:depth] for path in paths for depth in range(len(path))}
    spans: Spans = {}

    def read(start: int, path: FieldPath) -> int:
        if path in entered and line[start] in "{[":
            position, count = _next(line, start + 1), 0
            while line[position] not in "}]":
                step: Any = count
                if line[start] == "{":
                    step, position = DECODER.raw_decode(line, position)
                position, count = _next(line, read(_next(line, position), (*path, step))), count + 1
            end = position + 1
        else:
            end = DECODER.raw_decode(line, start)[1]
        spans[path] = start, end
        return end

    read(_next(line, 0), ())
    return spans


def gap_for(spans: Spans, path: FieldPath, beside: FieldPath) -> Gap:
    """A missing field goes beside its source, or else at the end of the record."""
    if path in spans:
        return Gap(*spans[path])
    end = spans[beside][1] if beside and beside[:-1] == path[:-1] else spans[()][1] - 1
    return Gap(end, end, f", {write_string(str(path[-1]))}: ")


def edited(line: str, edits: Sequence[Edit]) -> str:
    """Copies are made first, since the other edits may lie inside them."""
    copies = [edit for edit in edits if edit.value is COPY]
    return _spliced(_spliced(line, copies), [edit for edit in edits if edit.value is not COPY])


def _spliced(line: str, edits: Sequence[Edit]) -> str:
    if not edits:
        return line
    spans = spans_of(line, (path for edit in edits for path in (edit.path, edit.beside)))
    gaps = [(gap_for(spans, edit.path, edit.beside), edit) for edit in edits]
    pieces, copied = [], 0
    for gap, edit in sorted(gaps, key=lambda pair: pair[0].start):
        typed = line[slice(*spans[edit.beside])] if edit.value is COPY else _typed(edit.value)
        is_first_field = len(spans) == 1 and not pieces
        pieces += [line[copied : gap.start], gap.key[2:] if is_first_field else gap.key, typed]
        copied = gap.end
    return "".join([*pieces, line[copied:]])


def _typed(value: Any) -> str:
    return write_string(value) if isinstance(value, str) else json.dumps(value)


def _next(line: str, position: int) -> int:
    found = _BETWEEN.match(line, position)
    return found.end() if found else position
