"""`translate_dataset`: an object of the `datasets` library in, and one of the same kind out."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import pyarrow as pa

from ..core.arguments import wrong_type
from ..core.errors import InputError
from ..core.languages import resolve_direction
from ..core.settings.fields import split_commas
from ..core.settings.load import revise
from ..formats.tables import arrow_records
from ..pipeline.results import raise_if_failed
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
    """The function for `map`. It pickles, so a DataLoader's workers can each have a copy."""

    translator: Translator
    about_rows: dict[str, Any]
    source: str
    targets: list[Target]

    def check(self, splits: dict[str, Any]) -> None:
        translator = self._for_a_call()
        settings = translator.settings
        if self.targets[1:] and "{lang}" not in (settings.target_column or ""):
            raise InputError("Several targets need {lang} in `target_column`, as in 'text_{lang}'.")
        for name, split in splits.items():
            if split.features:
                self._check_columns(translator, name, split.features.arrow_schema)
        check_plans(translator, self.source, self.targets)

    def translate(self, split: Any) -> Any:
        from datasets import Dataset, Features

        features = None
        if split.features:
            translator = self._for_a_call()
            rows = RowTranslator(translator, self.source, self.targets)
            schema = rows.schema_for(
                split.features.arrow_schema, translator.settings.quality_columns
            )
            features = Features.from_arrow_schema(schema)
        options = {"batched": True, "batch_size": _BATCH_ROWS, "features": features}
        if not isinstance(split, Dataset):
            form = getattr(split._formatting, "format_type", None)
            return split.with_format("arrow").map(self, **options).with_format(form)
        # Our cache knows when a model, a memory or a glossary has changed, and theirs does not.
        made = split.with_format("arrow").map(self, new_fingerprint=secrets.token_hex(8), **options)
        form = split.format
        added = [name for name in made.column_names if name not in split.column_names]
        shown = None if form["columns"] == split.column_names else [*form["columns"], *added]
        return made.with_format(
            form["type"], shown, form["output_all_columns"], **form["format_kwargs"]
        )

    def __call__(self, table: pa.Table) -> pa.Table:
        translator = self._for_a_call()
        self._check_columns(translator, "The data set", table.schema)
        rows = RowTranslator(translator, self.source, self.targets)
        with_quality = translator.settings.quality_columns
        made = rows.translate(rows.records_of(table), [""] * len(table))
        raise_if_failed(translator.workspace)
        edits = [row.all_edits(with_quality) for row in made]
        return arrow_records.edited(table, rows.schema_for(table.schema, with_quality), edits)

    def _check_columns(self, translator: Translator, name: str, schema: pa.Schema) -> None:
        columns = self.targets[0].columns(translator.settings)
        for warning in columns.check(name, [arrow_records.example_of(schema, columns)]):
            translator.workspace.note(warning)

    def _for_a_call(self) -> Translator:
        settings = revise(self.translator.settings, **self.about_rows)
        return Translator.within(self.translator.workspace.afresh(), settings)
