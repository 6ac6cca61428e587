"""Corpora on disk: a folder in FLORES's layout, or a pattern such as `data/val.{lang}`."""

import glob
import re
from pathlib import Path

from ...core.arguments import LANG
from ...core.errors import InputError
from .corpus import Corpus, CorpusQuery, read_aligned, spelling_of


def local_files(query: CorpusQuery) -> Corpus:
    path = Path(query.name).expanduser().absolute()
    if LANG in query.name:
        if query.split:
            raise InputError(f"A pattern has no splits. Remove :{query.split} from the corpus.")
        return _read(query.name, [str(path)], query)
    if path.is_dir():
        return flores_layout(path, query.name, query)
    raise InputError(
        f"Unknown corpus {query.name!r}. Give flores200, flores101, opus:NAME, news-commentary, "
        "hf:NAME, a folder in FLORES's layout, or a pattern such as data/val.{lang}."
    )


def flores_layout(folder: Path, name: str, query: CorpusQuery) -> Corpus:
    """`folder/SPLIT/LANGUAGE.SPLIT`"""
    available = sorted(
        child.name for child in folder.iterdir() if any(child.glob(f"*.{glob.escape(child.name)}"))
    )
    if not available:
        raise InputError(
            f"{folder} is not in FLORES's layout (dev/deu_Latn.dev, devtest/deu_Latn.devtest). "
            f"For other files give a pattern, such as {folder / 'val.{lang}'}."
        )
    splits = query.splits_among(available)
    patterns = [str(folder / split / f"{LANG}.{split}") for split in splits]
    return _read(f"{name}:{'+'.join(splits)}", patterns, query)


def _read(name: str, patterns: list[str], query: CorpusQuery) -> Corpus:
    corpus = Corpus(name, [], [])
    for pattern in patterns:
        files = [_file_for(pattern, code) for code in (query.source, query.target)]
        sources, references = read_aligned(files, query.settings.encoding)
        corpus.sources.extend(sources)
        corpus.references.extend(references)
        corpus.files.extend(files)
    return corpus


def _file_for(pattern: str, language: str) -> Path:
    exact = Path(pattern.replace(LANG, language))
    if exact.is_file():
        return exact
    parts = pattern.split(LANG)
    shape = re.compile("(.+)".join(map(re.escape, parts)))
    matches = (shape.fullmatch(path) for path in glob.glob("*".join(map(glob.escape, parts))))
    spelling = spelling_of(language, (match[1] for match in matches if match))
    if spelling is None:
        raise InputError(f"The corpus has no file for {language}: {exact} does not exist.")
    return Path(pattern.replace(LANG, spelling))
