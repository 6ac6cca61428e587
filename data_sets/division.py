"""Dividing a data set into units, and checking it before any model is looked at."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from ..core.errors import InputError
from ..core.recipes import canonical_json, digest
from ..core.records import Json
from ..core.settings import Settings
from ..formats.shards.data_set import DataSet
from ..formats.shards.kinds import part_name
from ..formats.shards.reading import Damaged, Range, Shard
from ..formats.tables import arrow_records
from ..formats.tables.fields import Columns
from ..formats.tables.json_records import BadRecord, read_record
from ..guards import language_id

Member = TypeVar("Member")
Result = TypeVar("Result")

_REQUESTS_AT_ONCE = 16
_SAMPLE_SHARDS = 8
_SAMPLE_ROWS = 20_000
_LANGUAGE_ROWS = 200


@dataclass(frozen=True)
class Unit:
    shard: Shard
    range: Range
    name: str
    """The path of its file within an output folder."""
    input: str
    """The hash of the shard's state, the range and the columns."""
    is_listed: bool
    """Whether its file must exist even without rows, since a saved folder lists it."""


def for_each(function: Callable[[Member], Result], members: Iterable[Member]) -> list[Result]:
    """Side by side, since a store takes long to answer each of thousands of small requests."""
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return list(pool.map(function, members))


def units_of(data_set: DataSet, settings: Settings) -> list[Unit]:
    """All the units, in the order of their rows. No row is read."""

    def divide(shard: Shard) -> list[Unit]:
        with shard.place.explained("read"):
            try:
                ranges = shard.ranges()
            except Damaged:  # Whoever gets this unit will name the damage.
                ranges = [Range()]
            read = [shard.place.state(), settings.column, settings.skip]
        return [
            Unit(
                shard,
                one,
                part_name(shard.name, number) if ranges[1:] else shard.name,
                digest(canonical_json([*read, one.start, one.length])).hex(),
                is_listed=bool(data_set.saved),
            )
            for number, one in enumerate(ranges)
        ]

    return [unit for units in for_each(divide, data_set.shards) for unit in units]


def share_of(units: Sequence[Unit], share: str | None) -> Sequence[Unit]:
    """What `--shard I/N` does. Neighbours go to different jobs, which spreads a large shard."""
    number, count = map(int, (share or "1/1").split("/"))
    return units[number - 1 :: count]


def check_columns(shards: Sequence[Shard], columns: Columns, encoding: str | None) -> list[str]:
    """Refuse a column that a schema lacks, or the first rows of JSON Lines. Gives warnings."""

    def check_schema(shard: Shard) -> list[str] | None:
        with contextlib.suppress(Damaged), shard.place.explained("read"):
            if (schema := shard.schema()) is None:
                return None
            example = shard.labels | arrow_records.example_of(schema, columns)
            try:
                return columns.check(str(shard.place), [example])
            except InputError:  # Without rows, pandas gives the columns any type.
                if next(shard.tables(Range()), None):
                    raise
        return []

    checked = for_each(check_schema, shards)
    lines = [shard for shard, one in zip(shards, checked, strict=True) if one is None]
    if lines:
        sample = (
            one for shard in lines[:_SAMPLE_SHARDS] for one in _first(shard, columns, encoding)
        )
        checked.append(columns.check(str(lines[0].place), sample))
    # A field of --skip need not be in every shard.
    warnings = [one for one in checked if one is not None]
    return warnings[0] if warnings and all(warnings) else []


def sample_text(shards: Sequence[Shard], columns: Columns, encoding: str | None) -> str:
    """The beginning of the data set's text, to tell its language by."""
    records = (one for shard in shards[:_SAMPLE_SHARDS] for one in _first(shard, columns, encoding))
    texts = (
        text
        for one in islice(records, _LANGUAGE_ROWS)
        for text in columns.texts(columns.fields(one))
    )
    return (
        " ".join(text.source.value[:400] for text in texts)[:4000].encode(errors="replace").decode()
    )


def detect_language(data_set: DataSet, columns: Columns, encoding: str | None) -> str:
    if language := language_id.detect(sample_text(data_set.shards, columns, encoding)):
        return language
    raise InputError(f"The language of {data_set.place} is unclear. Name it with --from.")


def texts_of(data_set: DataSet, settings: Settings) -> set[str]:
    """Every text in `--column`, for `cache forget`."""
    columns, encoding = Columns(settings), settings.encoding
    check_columns(data_set.shards, columns, encoding)
    records = (one for shard in data_set.shards for one in _records(shard, columns, encoding))
    texts = (text.source.value for one in records for text in columns.texts(columns.fields(one)))
    return {text.encode(errors="replace").decode() for text in texts}


def _first(shard: Shard, columns: Columns, encoding: str | None) -> Iterator[Json]:
    with contextlib.suppress(Damaged), shard.place.explained("read"):
        yield from islice(_records(shard, columns, encoding), _SAMPLE_ROWS)


def _records(shard: Shard, columns: Columns, encoding: str | None) -> Iterator[Json]:
    if shard.schema() is not None:
        for rows in shard.tables(Range()):
            yield from arrow_records.records_of(rows.table, [columns])
        return
    for line in (line for lines in shard.lines(Range(), encoding) for line in lines):
        with contextlib.suppress(BadRecord):
            yield shard.labels | read_record(line.text or "")
