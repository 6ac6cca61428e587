"""Parallel corpora, by the specification that users give as `--corpus`."""

import re
from dataclasses import replace

from ...core.errors import InputError
from ...core.registry import Registry
from ...core.settings import Settings
from .corpus import Corpus, CorpusQuery, Role, read_aligned

__all__ = ["Corpus", "load_corpus", "read_aligned", "without_split"]

CORPORA = Registry(
    "corpus",
    __package__,
    {
        "flores200": ".flores:flores200",
        "flores101": ".flores:flores101",
        "opus": ".opus:opus",
        "news-commentary": ".opus:news_commentary",
        "hf": ".hub:hub_dataset",
    },
)
_NEED_A_NAME = ("opus", "hf")


def load_corpus(
    spec: str, source: str, target: str, settings: Settings, split: Role = "test"
) -> Corpus:
    """Every line of a corpus. `split` applies unless the specification ends in `:SPLIT`."""
    from .local import local_files

    base = without_split(spec)
    kind, _, name = base.partition(":")
    chosen = spec[len(base) + 1 :] or None
    query = CorpusQuery(name, source, target, chosen, split, settings)
    if kind in _NEED_A_NAME and not name:
        raise InputError(f"The corpus {spec!r} lacks a name, as in opus:TED2020 or hf:OWNER/NAME.")
    if kind in CORPORA and bool(name) == (kind in _NEED_A_NAME):
        corpus = CORPORA.load(kind)(query)
    else:
        corpus = local_files(replace(query, name=base))
    if not corpus.sources:
        raise InputError(f"The corpus {corpus.name} has no lines for {source} and {target}.")
    return corpus


def without_split(spec: str) -> str:
    base, _, last = spec.rpartition(":")
    return base if base and base not in _NEED_A_NAME and re.fullmatch(r"[\w+-]+", last) else spec
