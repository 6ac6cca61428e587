"""Translating a batch of rows, whatever they were read from and will be written to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from ..core.arguments import LANG
from ..core.languages import region_of
from ..core.records import Flag, Json, Segment, merge_flags
from ..core.settings import Settings
from ..core.strategy import Strategy
from ..formats.language_tags import language_tag
from ..formats.tables import arrow_records
from ..formats.tables.fields import Columns, Edit, Text, copies_for
from ..pipeline.prepared import Prepared
from ..pipeline.translator import Translator
from ..pipeline.window import Item

FLAGS, CONFIDENCE = "pivotmt_flags", "pivotmt_confidence"


class Target(NamedTuple):
    typed: str
    code: str

    @property
    def region(self) -> str:
        return region_of(self.typed)

    def prepared(self, translator: Translator, source: str) -> Prepared[Strategy]:
        return translator.prepare(source, self.code, self.region)

    def columns(self, settings: Settings) -> Columns:
        named = settings.target_column
        return Columns(settings, named and named.replace(LANG, language_tag(self.code, self.typed)))


@dataclass
class TranslatedRow:
    edits: list[Edit] = field(default_factory=list)
    segments: list[tuple[Target, Segment]] = field(default_factory=list)

    @property
    def flags(self) -> list[Flag]:
        return merge_flags(*(segment.flags for _, segment in self.segments))

    def all_edits(self, with_quality: bool) -> list[Edit]:
        """A row is as sure as its least sure text."""
        if not with_quality:
            return self.edits
        known = (one.confidence for _, one in self.segments if one.confidence is not None)
        # The flags are no list, since `datasets` cannot open JSON whose first lists are all empty.
        flags = Edit((FLAGS,), ",".join(self.flags))
        return [*self.edits, flags, Edit((CONFIDENCE,), min(known, default=None))]


class RowTranslator:
    """Translates rows for one output, which has several targets if each has its own columns."""

    def __init__(self, translator: Translator, source: str, targets: Sequence[Target]) -> None:
        self._translator, self._source = translator, source
        self.columns = {target: target.columns(translator.settings) for target in targets}
        self._position = 0

    def translate(
        self, records: Sequence[Json], places: Sequence[str], file: str | None = None
    ) -> list[TranslatedRow]:
        """`places` says where each record stands in `file`, for the run's record."""
        rows, translator = [TranslatedRow() for _ in records], self._translator
        for target, columns in self.columns.items():
            texts = [(n, text) for n, one in enumerate(records) for text in _texts(columns, one)]
            # A copied list holds its blank texts already, and a new column needs none.
            wanted = [(n, text) for n, text in texts if text.source.value.strip()]
            items = (
                Item(
                    text.source.value,
                    translator.settings.strategy,
                    position,
                    f"{places[n]}:{text.source.label()}",
                    file=file,
                )
                for position, (n, text) in enumerate(wanted, self._position)
            )
            with translator.workspace.progress.part(1, len(self.columns)):
                direction = self._source, target.code
                segments = list(
                    translator.stream(items, len(wanted), *direction, region=target.region)
                )
            for n, text in texts:
                rows[n].edits += [one for one in copies_for([text]) if one not in rows[n].edits]
            for (n, text), segment in zip(wanted, segments, strict=True):
                rows[n].segments.append((target, segment))
                if (text.path, segment.translation) != (text.source.path, text.source.value):
                    rows[n].edits.append(Edit(text.path, segment.translation, text.source.path))
            self._position += len(wanted)
        return rows

    def records_of(self, table: pa.Table) -> list[Json]:
        return arrow_records.records_of(table, list(self.columns.values()))

    def schema_for(self, schema: pa.Schema, with_quality: bool) -> pa.Schema:
        """The output's schema, which does not depend on which rows have text."""
        edits = []
        for columns in self.columns.values():
            texts = columns.texts(columns.fields(arrow_records.example_of(schema, columns)))
            edits += copies_for(texts)
            edits += (Edit(text.path, "") for text in texts if text.path != text.source.path)
        quality = [Edit((FLAGS,), ""), Edit((CONFIDENCE,), 0.0)] if with_quality else []
        return arrow_records.widened(schema, [*edits, *quality])


def _texts(columns: Columns, record: Json) -> Iterator[Text]:
    """A target column keeps what it holds."""
    return (text for text in columns.texts(columns.fields(record)) if not text.held.strip())
