"""Every form in which a file's text may have reached the database."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.errors import InputError
from ..core.languages import ENGLISH, resolve_language
from ..core.records import SentenceResult
from ..core.settings import Settings
from ..storage.database import Database
from ..storage.documents import open_document
from ..storage.upkeep.forget import source_languages
from ..text.segments import translate_segments
from ..text.sentences import split_sentences


def texts_of(
    database: Database, files: Sequence[Path], source: str | None, settings: Settings
) -> set[str]:
    """The files' segments, their sentences, and the pieces that models were given."""
    named = [resolve_language(source)] if source else []
    possible = named or source_languages(database) or [ENGLISH]
    texts: set[str] = set()
    for file in files:
        segments = _segments(file, settings, possible)
        texts |= segments | {segment.strip() for segment in segments}
        for language in {*named, *source_languages(database, segments)} or possible:
            texts.update(_forms(list(segments), language))
    return {text for text in texts if text.strip()}


def _segments(file: Path, settings: Settings, languages: Sequence[str]) -> set[str]:
    """An old file's encoding is guessed from its language, so each language may read it anew."""
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name the files in it, as with {file / '*'}.")
    segments: set[str] = set()
    errors: list[InputError] = []
    for language in languages:
        try:
            document = open_document(file, settings, language)
        except InputError as error:
            errors.append(error)
            continue
        segments.update(document.segments())
        if not document.notes:
            break
    if errors and not segments:
        raise errors[0]
    return segments


def _forms(segments: list[str], language: str) -> Iterator[str]:
    sent: set[str] = set()

    def record(sentences: list[str]) -> list[SentenceResult]:
        sent.update(sentences)
        # An empty answer loses every placeholder, so the second attempt's pieces show up too.
        return [SentenceResult(text, "", "") for text in sentences]

    for split, preprocess, moses in itertools.product([True, False], repeat=3):
        translate_segments(
            segments,
            language,
            ENGLISH,
            record,
            split=split,
            preprocess=preprocess,
            moses_punctuation=moses,
        )
    yield from sent
    for segment in segments:
        yield from (sentence.strip() for sentence in split_sentences(segment, language))
