"""`translate_dataset`: an object of the `datasets` library in, and one of the same kind out."""

import copy
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import pyarrow as pa

from ..core.arguments import LANG, wrong_type
from ..core.errors import InputError, RunFailed
from ..core.languages import resolve_direction
from ..core.records import Json
from ..core.settings.fields import split_commas
from ..core.settings.load import revise
from ..formats.tables.arrow_records import edited, example_of
from ..formats.tables.fields import COPY, Edit, FieldPath
from ..pipeline.translator import Translator
from .rows import RowTranslator, Target
from .worker import check_plans

Data = TypeVar("Data")

_ABOUT_ROWS = "column", "target_column", "skip", "quality_columns"
_BATCH_ROWS = 1024


def translate_dataset(
    dataset: Data,
    columns: str | Sequence[str] | None = None,
    *,
    source: str,
    target: str | Sequence[str],
    **settings: Any,
) -> Data:
    """Translate a `Dataset`, a `DatasetDict` or an `IterableDataset`, and give the same kind.

    `columns` are as in `--column`, such as `["title", "messages[].content"]`. Other keywords are
    those of `Translator`, and `skip`, `target_column` and `quality_columns`. Several targets need
    `{lang}` in `target_column`. An `IterableDataset` is translated while it is read.

    Raises `InputError` for bad input or settings, before any long work, and else `RunFailed`.
    """
    from datasets import Dataset, IterableDataset

    splits = dataset if isinstance(dataset, dict) else {"The data set": dataset}
    if not all(isinstance(split, Dataset | IterableDataset) for split in splits.values()):
        raise wrong_type("dataset", "a Dataset, a DatasetDict or an IterableDataset", dataset)
    if settings.get("rejects") or settings.get("shard"):
        raise InputError(
            "`rejects` and `shard` are for pivotmt.translate. Here, use `quality_columns=True` "
            "with the data set's own `filter`, or its own `shard`."
        )
    about_rows = {name: value for name in _ABOUT_ROWS if (value := settings.pop(name, None))}
    about_rows |= {"column": columns} if columns is not None else {}
    directions = {typed: resolve_direction(source, typed) for typed in split_commas(target) or [""]}
    mapper = _Mapper(
        Translator(**settings),
        about_rows,
        next(iter(directions.values()))[0],
        [Target(typed, code) for typed, (_, code) in directions.items()],
    )
    mapper.check(cast(dict[str, Any], splits))
    made = {name: mapper.translate(split) for name, split in splits.items()}
    return cast(Data, cast(Any, type(dataset))(made) if splits is dataset else made["The data set"])


@dataclass
class _Mapper:
    """It gives `map` its function. It pickles, so a DataLoader's workers can each have a copy."""

    translator: Translator
    about_rows: dict[str, Any]
    source: str
    targets: list[Target]
    has_checked_records: bool = False

    def check(self, splits: dict[str, Any]) -> None:
        translator = self._for_a_call()
        settings = translator.settings
        if self.targets[1:] and LANG not in (settings.target_column or ""):
            raise InputError("Several targets need {lang} in `target_column`, as in 'text_{lang}'.")
        for name, split in splits.items():
            if split.features:
                columns = self.targets[0].columns(settings)
                self._check_columns(name, [example_of(split.features.arrow_schema, columns)])
        check_plans(translator, self.source, self.targets)

    def translate(self, split: Any) -> Any:
        from datasets import Dataset, Features

        if not split.features:  # Such a stream's rows may differ in their fields, as no table's do.
            return split.map(self._translate_records, batched=True, batch_size=_BATCH_ROWS)
        translator = self._for_a_call()
        rows = RowTranslator(translator, self.source, self.targets)
        schema = rows.schema_for(split.features.arrow_schema, translator.settings.quality_columns)
        features = Features.from_arrow_schema(schema)
        options = {"batched": True, "batch_size": _BATCH_ROWS, "features": features}
        tables = split.with_format("arrow")
        if not isinstance(split, Dataset):
            form = getattr(split._formatting, "format_type", None)
            return tables.map(self._translate_table, **options).with_format(form)
        if not len(split):  # `map` would leave out the new columns.
            return Dataset.from_dict({name: [] for name in features}, features, split=split.split)
        # Our cache knows when a model, a memory or a glossary has changed, and theirs does not.
        made = tables.map(self._translate_table, new_fingerprint=secrets.token_hex(8), **options)
        form = split.format
        added = [name for name in made.column_names if name not in split.column_names]
        shown = None if form["columns"] == split.column_names else [*form["columns"], *added]
        return made.with_format(
            form["type"], shown, form["output_all_columns"], **form["format_kwargs"]
        )

    def _translate_table(self, table: pa.Table) -> pa.Table:
        translator = self._for_a_call()
        rows = RowTranslator(translator, self.source, self.targets)
        schema = rows.schema_for(table.schema, translator.settings.quality_columns)
        return edited(table, schema, self._edits(rows.records_of(table)))

    def _translate_records(self, batch: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
        records = [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]
        if not self.has_checked_records:
            self._check_columns("The data set", records)
            self.has_checked_records = True
        for record, edits in zip(records, self._edits(records), strict=True):
            for path, value, beside in edits:
                record |= _with(record, path, record[str(beside[0])] if value is COPY else value)
        names = dict.fromkeys(name for record in records for name in record)
        return {name: [record.get(name) for record in records] for name in names}

    def _edits(self, records: list[Json]) -> list[list[Edit]]:
        translator = self._for_a_call()
        workspace, settings = translator.workspace, translator.settings
        rows = RowTranslator(translator, self.source, self.targets)
        made = rows.translate(records, [""] * len(records))
        if workspace.verdict:
            raise RunFailed(workspace.verdict)
        for flag in workspace.flags:
            if settings.strict:
                raise RunFailed(f"A row was flagged `{flag}`, and `strict` is on.")
            if not settings.quality_columns:
                workspace.note(f"Rows were flagged `{flag}`. `quality_columns=True` shows which.")
        return [row.all_edits(settings.quality_columns) for row in made]

    def _check_columns(self, name: str, records: list[Json]) -> None:
        translator = self._for_a_call()
        for warning in self.targets[0].columns(translator.settings).check(name, records):
            translator.workspace.note(warning)

    def _for_a_call(self) -> Translator:
        settings = revise(self.translator.settings, **self.about_rows)
        return Translator.within(self.translator.workspace.afresh(), settings)


def _with(value: Any, path: FieldPath, new: Any) -> Any:
    """A copy with `new` at the end of the path. The caller's own rows must not change."""
    changed = copy.copy(value)
    changed[path[0]] = _with(value[path[0]], path[1:], new) if path[1:] else new
    return changed
