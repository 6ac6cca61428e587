"""Dividing a shard into ranges, and reading a range in batches of rows."""

import codecs
import contextlib
import io
import lzma
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, BinaryIO, NamedTuple, cast

import pyarrow as pa
import pyarrow.parquet as pq

from ...core.errors import InputError
from ...core.records import Json
from ...storage.places import Place
from ..source import Source
from ..tables.fields import Label
from .kinds import ARROW, JSON_LINES, PARQUET, Kind, partition_of

RANGE_ROWS = 20_000
RANGE_BYTES = 4_000_000
_MOST_RANGES = 1000
_BATCH_ROWS = 1024
_BATCH_BYTES = 8_000_000
_BLOCK_BYTES = 1 << 20
# How large text gets when it is unpacked. A wrong guess only makes the last ranges long or empty.
_EXPANSION = 3


class Damaged(InputError):
    """A shard that cannot be read. The others still can."""


class Range(NamedTuple):
    """Rows of Parquet. Of other formats, the lines or batches that begin in these bytes."""

    start: int = 0
    stop: float = math.inf
    length: int = 1
    """About how many rows or bytes it has. A shard's last range has no stop."""


class Line(NamedTuple):
    place: str
    """`line 17`, or `byte 4000123` where the lines before the range were not read."""
    text: str | None
    """None if its bytes are no text."""


class Rows(NamedTuple):
    first: int
    """The number of the first row in its shard, from 1."""
    table: pa.Table


@dataclass(frozen=True)
class Shard:
    place: Place
    name: str
    """Its path within the data set's folder."""
    kind: Kind

    @cached_property
    def labels(self) -> Json:
        """The fields that its folders' names give to each of its rows."""
        return {key: value and Label(value) for key, value in partition_of(self.name).items()}

    def ranges(self) -> list[Range]:
        """They depend on the file alone, so every machine divides it in the same way."""
        with self._opened() as file:
            if self.kind.format == PARQUET:
                footer = pq.read_metadata(file)
                length = footer.num_rows
                count = max(length / RANGE_ROWS, _unpacked_bytes(footer) / RANGE_BYTES)
            else:
                length = self.place.size() * (_EXPANSION if self.kind.compression else 1)
                count = length / RANGE_BYTES
        count = max(1, min(math.ceil(count), length, _MOST_RANGES))
        bounds = [*(length * number // count for number in range(count)), math.inf]
        return [Range(int(start), stop, length // count) for start, stop in pairwise(bounds)]

    def schema(self) -> pa.Schema | None:
        """None for JSON Lines."""
        if self.kind.format == JSON_LINES:
            return None
        with self._opened() as file:
            return pq.read_schema(file) if self.kind.format == PARQUET else _arrow(file).schema

    def codec(self) -> str:
        """How a Parquet file's pages are compressed."""
        if self.kind.format != PARQUET:
            return "snappy"
        with self._opened() as file:
            footer = pq.read_metadata(file)
        codec = footer.row_group(0).column(0).compression.lower() if footer.num_rows else ""
        return codec if codec in ("zstd", "gzip", "brotli") else "snappy"

    def tables(self, wanted: Range) -> Iterator[Rows]:
        with self._opened() as file:
            read = _arrow_batches if self.kind.format == ARROW else _parquet_batches
            for before, batch in read(file, wanted):
                batch.validate(full=True)
                for start in range(0, len(batch), _BATCH_ROWS):
                    part = batch.slice(start, _BATCH_ROWS)
                    yield Rows(before + start + 1, pa.Table.from_batches([part]))

    def lines(self, wanted: Range, encoding: str | None = None) -> Iterator[list[Line]]:
        """`encoding` is for lines that are not UTF-8."""
        batch, size = [], 0
        for line in self._lines(wanted, encoding):
            batch.append(line)
            size += len(line.text or "")
            if len(batch) == _BATCH_ROWS or size >= _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _lines(self, wanted: Range, encoding: str | None) -> Iterator[Line]:
        with self._opened() as file:
            stream = _unpacked(file, self.kind.compression)
            if b"\0" in stream.peek(4)[:4]:  # UTF-16 or UTF-32, which has no ranges.
                whole = [] if wanted.start else Source(self.name, stream, encoding).lines()
                yield from (Line(f"line {n}", text) for n, text in enumerate(whole, 1))
                return
            number, position = _skip(stream, wanted.start)
            while position < wanted.stop and (typed := stream.readline()):
                place = f"byte {position}" if number is None else f"line {(number := number + 1)}"
                yield Line(place, _text(typed, encoding))
                position += len(typed)

    @contextlib.contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            with self.place.open() as file:
                yield file
        except (pa.ArrowException, OSError, EOFError, lzma.LZMAError, InputError) as error:
            # Arrow raises bare OSErrors. A store's errors say nothing about the shard's content.
            is_stores = isinstance(error, OSError) and (error.errno or type(error) is not OSError)
            if is_stores and not self.place.local:
                raise
            reason = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
            raise Damaged(f"It cannot be read as {self.kind.format} ({reason}).") from error


def _unpacked(file: BinaryIO, compression: str | None) -> io.BufferedReader:
    raw: Any = file
    if compression == "xz":
        raw = lzma.LZMAFile(file)  # noqa: SIM115
    elif compression:
        raw = pa.input_stream(file, compression)
    return io.BufferedReader(raw, _BLOCK_BYTES)


def _skip(stream: io.BufferedReader, start: int) -> tuple[int | None, int]:
    """Go to the first line that begins at `start` or later. Gives the lines and bytes before it."""
    if not start:
        return 0, 0
    if stream.seekable():
        return None, stream.seek(start - 1) + len(stream.readline())
    lines, position = 1, 0
    while block := stream.read(min(_BLOCK_BYTES, start - 1 - position)):
        lines, position = lines + block.count(b"\n"), position + len(block)
    return lines, position + len(stream.readline())


def _text(typed: bytes, encoding: str | None) -> str | None:
    typed = typed.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n\0\x1a")
    for name in filter(None, ["utf-8", encoding]):
        with contextlib.suppress(UnicodeDecodeError, LookupError):
            return typed.decode(name)
    return None


def _parquet_batches(file: BinaryIO, wanted: Range) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Each batch, with the number of rows before it."""
    parquet = pq.ParquetFile(file, buffer_size=_BLOCK_BYTES, pre_buffer=False)
    footer, before = parquet.metadata, 0
    fitting = _BATCH_BYTES * footer.num_rows // max(_unpacked_bytes(footer), 1)
    size = min(max(fitting, 1), _BATCH_ROWS)
    for group in range(footer.num_row_groups):
        if before + (rows := footer.row_group(group).num_rows) <= wanted.start:
            before += rows
            continue
        for batch in parquet.iter_batches(size, [group], use_threads=False):
            if before >= wanted.stop:
                return
            start, stop = max(wanted.start - before, 0), min(wanted.stop - before, len(batch))
            if start < stop:
                yield before + start, batch.slice(start, int(stop) - start)
            before += len(batch)


def _arrow_batches(file: BinaryIO, wanted: Range) -> Iterator[tuple[int, pa.RecordBatch]]:
    reader, before = _arrow(file), 0
    position = file.tell()
    for batch in reader:
        if position >= wanted.stop:
            return
        if position >= wanted.start:
            yield before, batch
        before, position = before + len(batch), file.tell()


def _arrow(file: BinaryIO) -> pa.RecordBatchStreamReader:
    """`datasets` saves Arrow's streams. Arrow's file format is such a stream after a mark."""
    file.seek(8 if file.read(6) == b"ARROW1" else 0)
    return pa.ipc.open_stream(cast(Any, file))


def _unpacked_bytes(footer: pq.FileMetaData) -> int:
    return sum(footer.row_group(n).total_byte_size for n in range(footer.num_row_groups))
