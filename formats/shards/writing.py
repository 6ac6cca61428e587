"""Writing a shard a batch at a time, and joining several into one file of any kind."""

import base64
import contextlib
import json
import lzma
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ...core.errors import RunFailed
from ..tables.json_records import NO_RECORD
from .kinds import JSON_LINES, PARQUET, Kind
from .reading import Range, Shard

_GROUP_BYTES = 4_000_000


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
    if kind.format == JSON_LINES:
        writer = LinesWriter(file, kind.compression)
        for lines in (lines for part in parts for lines in _as_lines(part)):
            writer.write(lines)
        writer.close()
        return
    try:
        schemas = (one for part in parts for one in _schemas(part))
        schema = next(schemas, pa.schema([]))
        for other in schemas:
            schema = pa.unify_schemas([schema, other], promote_options="permissive")
        tables = TableWriter(file, kind.format, schema, parts[0].codec() if parts else "snappy")
        with contextlib.closing(tables):
            for table in (table for part in parts for table in _as_tables(part, schema)):
                tables.write(table)
    except (pa.ArrowException, OverflowError) as error:
        raise RunFailed(
            f"The rows do not fit one {kind.format} table, since a field's type varies or cannot "
            f"be stored ({type(error).__name__}). Write JSON Lines instead."
        ) from error


def _as_lines(part: Shard) -> Iterator[list[str]]:
    if part.kind.format == JSON_LINES:
        return ([line.text or "" for line in lines] for lines in part.lines(Range()))
    return (
        [json.dumps(row, ensure_ascii=False, default=_as_json) for row in rows.table.to_pylist()]
        for rows in part.tables(Range())
    )


def _as_json(value: object) -> str:
    """For what JSON lacks: bytes, dates and decimals."""
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def _schemas(part: Shard) -> Iterator[pa.Schema]:
    if (schema := part.schema()) is not None:
        return iter([schema])
    return (pa.schema(list(pa.infer_type(rows))) for rows in _records(part) if rows)


def _as_tables(part: Shard, schema: pa.Schema) -> Iterator[pa.Table]:
    if part.kind.format == JSON_LINES:
        return (pa.Table.from_pylist(rows, schema) for rows in _records(part))
    empty = pa.Table.from_batches([], schema)
    return (
        pa.concat_tables([empty, rows.table], promote_options="permissive")
        for rows in part.tables(Range())
    )


def _records(part: Shard) -> Iterator[list[Any]]:
    for lines in _as_lines(part):
        yield [json.loads(line, strict=False) for line in lines if not NO_RECORD.match(line)]
