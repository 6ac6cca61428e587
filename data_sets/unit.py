"""A unit of work: one shard, or one range of a large shard. Every way of running does it alike."""

import contextlib
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple, cast

import pyarrow as pa

from ..core.records import FAULTS, Json, Segment
from ..formats.base import MAX_SEGMENT_CHARACTERS
from ..formats.shards.kinds import JSON_LINES, PARQUET
from ..formats.shards.reading import Damaged, Line, Shard
from ..formats.shards.writing import LinesWriter, TableWriter
from ..formats.tables import arrow_records, json_records
from ..formats.tables.fields import Columns
from ..formats.tables.json_records import NO_RECORD, BadRecord
from ..pipeline.translator import Translator
from ..storage.marks import Mark, Tally, publish
from ..storage.memory_database import MemoryDatabase
from .destinations import Product
from .division import Unit
from .rows import RowTranslator, TranslatedRow

OnSegment = Callable[[Segment, Json], None]


class Output(NamedTuple):
    product: Product
    recipe: str


class _Batch(NamedTuple):
    rows: pa.Table | list[str]
    records: list[Json]
    places: list[str]
    problems: list[str]
    size: int
    """In the measure of its range."""


def do_unit(
    translator: Translator,
    source: str,
    unit: Unit,
    outputs: list[Output],
    on_segment: OnSegment | None = None,
) -> list[Mark]:
    """Read, translate, check and write. Gives each output's mark.

    A batch goes into all languages before the next is read, so they share its pivots.
    """
    workspace = translator.workspace
    for target in (one for output in outputs for one in output.product.targets):
        target.prepared(translator, source)  # Each must know the regions of the others.
    with contextlib.ExitStack() as stack:
        drafts = [_Draft(stack, translator, source, unit, output) for output in outputs]
        columns = [one for draft in drafts for one in draft.rows.columns.values()]
        for batch in _batches(unit, columns, translator.settings.encoding):
            for draft in drafts:
                with workspace.progress.part(batch.size, unit.range.length * len(drafts)):
                    draft.add(batch, on_segment)
            if isinstance(workspace.database, MemoryDatabase):
                workspace.database.empty()
        return [draft.finish() for draft in drafts]


class _File:
    """One output file while it is being written, in a temporary file without a name."""

    def __init__(
        self, stack: contextlib.ExitStack, shard: Shard, schema: pa.Schema | None, quality: bool
    ) -> None:
        self.content = cast(BinaryIO, stack.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
        self._schema, self._quality, self.count = schema, quality, 0
        self.writer = (
            LinesWriter(self.content, shard.kind.compression)
            if schema is None
            else TableWriter(self.content, shard.kind.format, schema, shard.codec())
        )
        stack.callback(self.writer.close)

    def add(self, batch: _Batch, rows: list[TranslatedRow], wanted: list[bool]) -> None:
        edits = [row.all_edits(self._quality) for row in rows]
        self.count += sum(wanted)
        if isinstance(self.writer, TableWriter):
            table = arrow_records.edited(batch.rows, self._schema, edits)
            self.writer.write(table if all(wanted) else table.filter(wanted))
        else:
            lines = zip(batch.rows, edits, wanted, strict=True)
            self.writer.write([json_records.edited(line, own) for line, own, yes in lines if yes])


class _Draft:
    """One output of a unit, until all its rows are translated."""

    def __init__(
        self,
        stack: contextlib.ExitStack,
        translator: Translator,
        source: str,
        unit: Unit,
        output: Output,
    ) -> None:
        self._translator, self._unit, self._output = translator, unit, output
        self.rows, self._tally = RowTranslator(translator, source, output.product.targets), Tally()
        schema = unit.shard.schema()

        def file(quality: bool) -> _File:
            own = None if schema is None else self.rows.schema_for(schema, quality)
            return _File(stack, unit.shard, own, quality)

        self._kept = file(translator.settings.quality_columns)
        self._rejected = file(quality=True) if output.product.rejected else None

    def add(self, batch: _Batch, on_segment: OnSegment | None) -> None:
        name, labels = self._unit.shard.name, self._unit.shard.labels
        rows = self.rows.translate([labels | one for one in batch.records], batch.places, name)
        segments = [pair for row in rows for pair in row.segments]
        for target, segment in segments if on_segment else []:
            assert on_segment
            on_segment(segment, {"file": name, "target": target.code})
        flagged = [bool(row.flags) for row in rows]
        if self._rejected:
            self._rejected.add(batch, rows, flagged)
        self._kept.add(batch, rows, [not (self._rejected and is_flagged) for is_flagged in flagged])
        self._tally += Tally(
            rows=len(rows),
            texts=len(segments),
            flagged_rows=sum(flagged),
            flags=dict(Counter(flag for _, segment in segments for flag in segment.flags)),
            bad_rows=len(batch.problems),
            problems=[f"{name}, {problem}" for problem in batch.problems],
        )

    def finish(self) -> Mark:
        unit, output, workspace = self._unit, self._output, self._translator.workspace
        if self._tally.bad_rows and not (self._tally.rows or unit.range.start):
            raise Damaged(f"No row can be read. {self._tally.problems[0]}")
        recipe = output.recipe if FAULTS.isdisjoint(self._tally.flags) else ""
        mark = Mark(shard=unit.shard.name, input=unit.input, recipe=recipe, tally=self._tally)
        product, has_schema = output.product, unit.shard.kind.format != JSON_LINES
        for file, destination in [(self._rejected, product.rejected), (self._kept, product.kept)]:
            if file and destination and not workspace.settings.dry_run:
                file.writer.close()
                # `datasets` fails on a folder with an empty shard. A joined file needs the schema.
                is_needed = file.count or unit.is_listed or (destination.kind and has_schema)
                place = destination.file_of(unit)
                if copy := publish(place, file.content if is_needed else None, mark, is_shard=True):
                    workspace.note(f"{place} held someone's work, which is now in {copy}.")
        return mark


def _batches(unit: Unit, columns: list[Columns], encoding: str | None) -> Iterator[_Batch]:
    shard = unit.shard
    if shard.schema() is None:
        yield from (_of_lines(lines, columns[0]) for lines in shard.lines(unit.range, encoding))
        return
    for first, table in shard.tables(unit.range):
        size = len(table) if shard.kind.format == PARQUET else table.nbytes
        records, places, problems, sound = [], [], [], []
        is_small = table.nbytes < MAX_SEGMENT_CHARACTERS  # Then no text can be too long.
        for number, record in enumerate(arrow_records.records_of(table, columns), first):
            try:
                records.append(record if is_small else _checked(record, columns[0]))
                places.append(f"row {number}")
                sound.append(number - first)
            except BadRecord as error:
                problems.append(f"row {number}: {error}")
        rows = table.take(pa.array(sound, pa.int64())) if problems else table
        yield _Batch(rows, records, places, problems, size)


def _of_lines(lines: list[Line], columns: Columns) -> _Batch:
    """Blank lines and comments are no rows, and no reader of data sets takes a comment."""
    batch = _Batch([], [], [], [], sum(len(line.text or "") for line in lines))
    for place, text in lines:
        try:
            if text is None:
                raise BadRecord("this is not UTF-8. Name the file's encoding with --encoding.")
            if not NO_RECORD.match(text):
                batch.records.append(_checked(json_records.read_record(text), columns))
                batch.rows.append(text)
                batch.places.append(place)
        except BadRecord as error:
            batch.problems.append(f"{place}: {error}")
    return batch


def _checked(record: Json, columns: Columns) -> Json:
    json_records.check_characters(texts := columns.texts(columns.fields(record)))
    if any(len(text.source.value) > MAX_SEGMENT_CHARACTERS for text in texts):
        raise BadRecord(f"a text is over the limit of {MAX_SEGMENT_CHARACTERS:,} characters.")
    return record
