"""Writing a shard a batch at a time, and joining several into one file of any kind."""

import base64
import contextlib
import json
import lzma
import re
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ...core.errors import RunFailed
from ...core.records import Json
from ..tables.columns import DEFAULT_COLUMN
from ..tables.fields import Edit
from ..tables.json_records import edited, read_record
from .kinds import JSON_LINES, PARQUET, Kind, partition_of
from .reading import Range, Shard

_GROUP_BYTES = 4_000_000
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


class _KeptOpen:
    """Arrow closes the file that it wrote, which the caller still needs."""

    closed = False

    def __init__(self, file: BinaryIO) -> None:
        self.write, self.flush = file.write, file.flush

    def close(self) -> None:
        self.closed = True


class LinesWriter:
    def __init__(self, file: BinaryIO, compression: str | None) -> None:
        sink: Any = _KeptOpen(file)
        if compression == "xz":
            sink = lzma.LZMAFile(sink, "w")  # noqa: SIM115
        elif compression:
            sink = pa.CompressedOutputStream(sink, compression)
        self._sink, self.close = sink, sink.close

    def write(self, lines: list[str]) -> None:
        self._sink.write("".join(f"{line}\n" for line in lines).encode())


class TableWriter:
    def __init__(self, file: BinaryIO, format: str, schema: pa.Schema, codec: str) -> None:
        self._writer = (
            pq.ParquetWriter(_KeptOpen(file), schema, compression=codec)
            if format == PARQUET
            else pa.ipc.new_stream(_KeptOpen(file), schema)
        )
        self._waiting: list[pa.Table] = []
        self._bytes, self._is_closed = 0, False

    def write(self, table: pa.Table) -> None:
        """Batches are gathered, since small row groups compress badly."""
        if len(table):
            self._waiting.append(table)
            self._bytes += table.nbytes
        if self._bytes >= _GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        self._flush()
        if not self._is_closed:
            self._is_closed = True
            self._writer.close()

    def _flush(self) -> None:
        if self._waiting:
            self._writer.write_table(pa.concat_tables(self._waiting))
        self._waiting, self._bytes = [], 0


def join(parts: Sequence[Shard], kind: Kind, file: BinaryIO) -> None:
    """One file has no folders, so the fields that their names held become columns."""
    labelled = list(zip(parts, _labels(parts), strict=True))
    if kind.format == JSON_LINES:
        writer = LinesWriter(file, kind.compression)
        for lines in (lines for one in labelled for lines in _as_lines(*one)):
            writer.write(lines)
        writer.close()
        return
    try:
        schema = _joined_schema(labelled)
        tables = TableWriter(file, kind.format, schema, parts[0].codec() if parts else "snappy")
        with contextlib.closing(tables):
            for table in (table for one in labelled for table in _as_tables(*one, schema)):
                tables.write(table)
    except pa.ArrowException as error:
        raise RunFailed(
            f"The shards do not fit one {kind.format} table, since a column's type varies "
            f"({type(error).__name__}). Write a folder or JSON Lines instead."
        ) from error


def _labels(parts: Sequence[Shard]) -> list[Json]:
    """Each part's partition. A field that is a whole number in every folder gets that type."""
    found = [partition_of(part.name) for part in parts]
    pairs = (pair for one in found for pair in one.items())
    words = {key for key, value in pairs if value is not None and not _WHOLE.fullmatch(value)}
    return [
        {key: value if key in words or value is None else int(value) for key, value in one.items()}
        for one in found
    ]


def _as_lines(part: Shard, labels: Json) -> Iterator[list[str]]:
    if part.kind.format != JSON_LINES:
        for rows in part.tables(Range()):
            yield [_as_json(labels | row) for row in rows.table.to_pylist()]
        return
    for lines in part.lines(Range()):
        yield [_with_labels(line.text or "", labels) for line in lines]


def _with_labels(line: str, labels: Json) -> str:
    own = read_record(line) if labels else {}
    return edited(line, [Edit((key,), value) for key, value in labels.items() if key not in own])


def _as_json(value: object) -> str:
    def as_text(other: object) -> str:
        """For what JSON lacks: bytes, dates and decimals."""
        return base64.b64encode(other).decode() if isinstance(other, bytes) else str(other)

    return json.dumps(value, ensure_ascii=False, default=as_text)


def _joined_schema(labelled: Sequence[tuple[Shard, Json]]) -> pa.Schema:
    schemas, types = [], {}
    for part, labels in labelled:
        if (own := part.schema()) is None:
            batches = _records(part, labels)
        else:
            schemas.append(own)
            batches = [[{key: value for key, value in labels.items() if key not in own.names}]]
        for rows in batches:
            for name in dict.fromkeys(name for row in rows for name in row):
                types[name] = _fitting(types.get(name, pa.null()), [row.get(name) for row in rows])
    schema = pa.unify_schemas([*schemas, pa.schema(types)], promote_options="permissive")
    return schema or pa.schema({DEFAULT_COLUMN: pa.string()})  # Readers need at least one column.


def _fitting(known: pa.DataType, values: list[Any]) -> pa.DataType:
    """A type for these values and the earlier ones. As in `datasets`, JSON holds what none can."""
    with contextlib.suppress(pa.ArrowException, OverflowError):
        both = [pa.schema({"": kind}) for kind in (known, pa.array(values).type)]
        kind = pa.unify_schemas(both, promote_options="permissive").field(0).type
        if "struct<>" not in str(kind):  # Parquet cannot store an object without fields.
            return kind
    return pa.json_()


def _as_tables(part: Shard, labels: Json, schema: pa.Schema) -> Iterator[pa.Table]:
    if part.kind.format == JSON_LINES:
        mixed = [field.name for field in schema if field.type == pa.json_()]
        for rows in _records(part, labels):
            for row in rows:
                row |= {name: _as_json(row[name]) for name in mixed if row.get(name) is not None}
            yield pa.Table.from_pylist(rows, schema)
        return
    empty = pa.Table.from_batches([], schema)
    for _, table in part.tables(Range()):
        for key in labels.keys() - table.column_names:
            table = table.append_column(key, [[labels[key]] * len(table)])
        yield pa.concat_tables([empty, table], promote_options="permissive")


def _records(part: Shard, labels: Json) -> Iterator[list[Json]]:
    for lines in _as_lines(part, labels):
        yield [json.loads(line, strict=False) for line in lines]
