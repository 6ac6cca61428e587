"""Arrow's rows as records, and changing their texts while every other value stays as it is."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from ...core.errors import InputError
from ...core.records import Json
from . import json_records
from .fields import COPY, Columns, Edit, FieldPath

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_TEXTS = (pa.string(), pa.large_string(), pa.string_view())
_TYPE_OF_VALUE = {str: pa.string(), float: pa.float64()}

_EditsByItem = dict[int, list[Edit]]


def records_of(table: pa.Table, columns: Sequence[Columns]) -> list[Json]:
    """Each row, with only the columns that a setting names."""
    names = [name for name in table.column_names if any(one.reaches(name) for one in columns)]
    named = table.select(names)
    return [_decoded(row, pa.struct(named.schema)) for row in named.to_pylist()]


def example_of(schema: pa.Schema, columns: Columns) -> Json:
    """A record with every field of the schema, and a text wherever one may stand."""

    def example(kind: pa.DataType, name: str) -> Any:
        if isinstance(kind, pa.StructType):
            return {one.name: example(one.type, f"{name}{one.name}.") for one in kind}
        if _is_list(kind):
            return [example(kind.value_type, name)]
        # No schema says what JSON holds, or what a column of nulls stands for.
        if _is_json(kind) or kind == pa.null():
            inner = (one.removeprefix(name) for one in columns.names if one.startswith(name))
            return dict.fromkeys(inner, "") or ""
        return "" if _is_text(kind) else None

    return example(pa.struct(schema), "")


def widened(schema: pa.Schema, edits: Sequence[Edit]) -> pa.Schema:
    """The schema with a field for each of these edits to its `example_of`."""
    kind = pa.struct(schema)
    for path, value, beside in edits:
        leaf = kind.field(beside[0]).type if value is COPY else _TYPE_OF_VALUE[type(value)]
        kind = _with_field(kind, path, leaf)
    return pa.schema(list(kind), schema.metadata)


def edited(table: pa.Table, schema: pa.Schema, edits: Sequence[Sequence[Edit]]) -> pa.Table:
    """The table in its `widened` schema, with each row's edits."""
    by_column = _one_step_in(dict(enumerate(map(list, edits))))
    arrays = []
    for field in schema:
        is_new, own = field.name not in table.column_names, by_column.get(field.name)
        array = pa.nulls(len(table), field.type) if is_new else table[field.name].combine_chunks()
        array = array if array.type == field.type else array.cast(field.type)
        if own:
            array = _edited(_with_copies(array, table, own), own)
        arrays.append(array)
    return pa.Table.from_arrays(arrays, schema=schema)


def _with_copies(array: pa.Array, table: pa.Table, edits: _EditsByItem) -> pa.Array:
    """Make the copies that the edits ask for, and take those out of `edits`."""
    copied = {row: one.beside[0] for row, own in edits.items() for one in own if one.value is COPY}
    if not copied:
        return array
    for row in copied:
        edits[row] = [one for one in edits[row] if one.value is not COPY]
    source = table[next(iter(copied.values()))].combine_chunks().cast(array.type)
    places = [row + len(array) * (row in copied) for row in range(len(array))]
    return pa.concat_arrays([array, source]).take(places)


def _edited(array: pa.Array, edits: _EditsByItem) -> pa.Array:
    kind = array.type
    if _is_json(kind):
        lines = array.storage.to_pylist()
        for item, own in edits.items():
            lines[item] = json_records.edited(lines[item], own)
        return pa.ExtensionArray.from_storage(kind, pa.array(lines, kind.storage_type))
    if not any(edit.path for own in edits.values() for edit in own):
        values = array.to_pylist()
        for item, own in edits.items():
            values[item] = own[-1].value
        return pa.array(values, kind)
    array = pa.concat_arrays([array])  # A slice's offsets and children start elsewhere.
    inner, mask = _one_step_in(edits), array.is_null() if array.null_count else None
    if isinstance(kind, pa.StructType):
        children = [
            _edited(array.field(place), own) if (own := inner.get(one.name)) else array.field(place)
            for place, one in enumerate(kind)
        ]
        return pa.StructArray.from_arrays(children, fields=list(kind), mask=mask)
    is_fixed = isinstance(kind, pa.FixedSizeListType)
    starts = range(0, len(array.values), kind.list_size) if is_fixed else array.offsets.to_pylist()
    by_value = {
        starts[item] + int(position): own
        for position, items in inner.items()
        for item, own in items.items()
    }
    values = _edited(array.values, by_value)
    parts = [values] if is_fixed else [array.offsets, values]
    return type(array).from_arrays(*parts, type=kind, mask=mask)


def _one_step_in(edits: _EditsByItem) -> dict[str | int, _EditsByItem]:
    """The edits by the first step of their paths, which is taken off."""
    groups: dict[str | int, _EditsByItem] = defaultdict(lambda: defaultdict(list))
    for item, own in edits.items():
        for path, value, beside in own:
            groups[path[0]][item].append(
                Edit(path[1:], value, beside if value is COPY else beside[1:])
            )
    return groups


def _with_field(kind: pa.DataType, path: FieldPath, leaf: pa.DataType) -> pa.DataType:
    if _is_json(kind) or (path and kind == pa.null()):
        return kind
    if not path:
        if leaf == pa.string() and not (_is_text(kind) or kind == pa.null()):
            raise InputError(f"--target-column names a column of {kind}. Name one for text.")
        return leaf if kind == pa.null() else kind
    if _is_list(kind):
        item = kind.value_field.with_type(_with_field(kind.value_type, path[1:], leaf))
        if isinstance(kind, pa.LargeListType):
            return pa.large_list(item)
        return pa.list_(item, getattr(kind, "list_size", -1))
    fields = {one.name: one for one in kind}
    field = fields.get(path[0], pa.field(path[0], pa.null()))
    fields[path[0]] = field.with_type(_with_field(field.type, path[1:], leaf))
    return pa.struct(fields.values())


def _decoded(value: Any, kind: pa.DataType) -> Any:
    """`datasets` stores objects whose fields vary, such as turns with tool calls, as JSON."""
    if value is None:
        return None
    if isinstance(kind, pa.StructType):
        return {one.name: _decoded(value[one.name], one.type) for one in kind}
    if _is_list(kind):
        return [_decoded(item, kind.value_type) for item in value]
    return json_records.DECODER.decode(value) if _is_json(kind) else value


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, _LISTS) and not isinstance(kind, pa.MapType)


def _is_text(kind: pa.DataType) -> bool:
    return (kind.value_type if isinstance(kind, pa.DictionaryType) else kind) in _TEXTS


def _is_json(kind: pa.DataType) -> bool:
    return getattr(kind, "extension_name", None) == "arrow.json"
