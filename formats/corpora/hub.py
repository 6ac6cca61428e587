"""Hugging Face datasets: `hf:NAME`, or `hf:NAME@CONFIG`. NAME may be a local folder.

Three shapes are read: a `translation` column (WMT, OPUS-100), a column per language (`de`,
`sentence_deu_Latn`), and a config per language (FLORES+).
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...core.errors import InputError
from .corpus import Corpus, CorpusQuery, spelling_of

_TEXT_COLUMNS = ("text", "sentence")


def hub_dataset(query: CorpusQuery) -> Corpus:
    name, _, config = query.name.partition("@")
    languages = (query.source, query.target)
    configs = [config] if config else _configs_for(name, languages)
    loaded = [_load(name, config) for config in configs]
    splits = query.splits_among(list(loaded[0]))
    corpus = Corpus(f"hf:{query.name}:{'+'.join(splits)}", [], [])
    for split in splits:
        if len(loaded) == 2:
            sources, references = _join(*(dataset[split] for dataset in loaded))
        else:
            sources, references = (_column(loaded[0][split], code) for code in languages)
        for source, reference in zip(sources, references, strict=True):
            if source is not None and reference is not None:
                corpus.sources.append(source)
                corpus.references.append(reference)
    return corpus


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # `datasets` passes on the errors of many libraries.
        raise InputError(
            f"Cannot load the dataset {name}: {error} A gated dataset needs `hf auth login`; "
            "choose a config with hf:NAME@CONFIG."
        ) from error


def _load(name: str, config: str | None) -> Any:
    import datasets

    with _explaining(name):
        return datasets.load_dataset(name, config)


def _configs_for(name: str, languages: tuple[str, str]) -> list[str | None]:
    """The pair's config, or each language's, or else the default."""
    import datasets

    with _explaining(name):
        configs = datasets.get_dataset_config_names(name)
    for config in configs:
        if all(spelling_of(language, config.split("-")) for language in languages):
            return [config]
    each = [spelling_of(language, configs) for language in languages]
    return each if all(each) else [None]


def _column(table: Any, language: str) -> list[str | None]:
    table = table.flatten()
    columns = {
        column.removeprefix("translation.").removeprefix("sentence_"): column
        for column in table.column_names
    }
    # As a language code, `id` would mean Indonesian.
    spelling = spelling_of(language, (key for key, column in columns.items() if column != "id"))
    if spelling is None:
        raise InputError(
            f"The dataset has no column for {language}, only {', '.join(table.column_names)}. "
            "Choose a config with hf:NAME@CONFIG."
        )
    return list(table[columns[spelling]])


def _join(first: Any, second: Any) -> tuple[list[str], list[str]]:
    if len(first) != len(second):
        raise InputError(f"The dataset's two languages have {len(first)} and {len(second)} rows.")
    column = next((name for name in _TEXT_COLUMNS if name in first.column_names), None)
    if column is None:
        raise InputError(f"The dataset has no column named {' or '.join(_TEXT_COLUMNS)}.")
    if "id" in first.column_names:
        first, second = first.sort("id"), second.sort("id")
        if list(first["id"]) != list(second["id"]):
            raise InputError("The dataset's two languages do not have the same ids.")
    return list(first[column]), list(second[column])
