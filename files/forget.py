"""Every form in which a file's text may have reached the database."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, get_args

from ..core.errors import InputError
from ..core.languages import ENGLISH, resolve_language
from ..core.records import Sentence, SentenceResult
from ..core.settings import Settings
from ..core.settings.files import StringFormat
from ..data_sets.division import texts_of
from ..formats import open_document
from ..formats.shards.data_set import find_data_set
from ..formats.shards.kinds import PLAIN_LINES, kind_of
from ..storage.database import Database
from ..storage.model_versions import ModelVersions
from ..storage.places import Place
from ..storage.upkeep.forget import derived_from, languages_of, source_languages, unknown_marks
from ..storage.upkeep.readings import (
    Reading,
    distilled_folders,
    former_paths,
    readings_of,
    segments_read,
)
from ..storage.upkeep.removal import Mark
from ..text.alignment import Link
from ..text.segments import Segmented
from ..text.spans import has_tokens
from ..text.strings import mark_string


class Traces(NamedTuple):
    mark: Mark
    held_out: list[Path]
    """Distilled models' files of held-out sentences, where those may quote the text."""


def traces_of(
    database: Database, files: Sequence[Path], source: str | None, settings: Settings
) -> Traces:
    """Finds what runs made of these files, whatever they hold now, and their present text too."""
    named = [resolve_language(source)] if source else []
    possible = named or source_languages(database) or [ENGLISH]
    marks = [*unknown_marks(database), "\N{ZERO WIDTH SPACE}"]  # The last is for served models.
    texts: set[str] = set()
    all_readings: list[Reading] = []
    for file in files:
        if file.is_dir():
            raise InputError(f"{file} is a folder. Name the files in it, as with {file / '*'}.")
        readings = readings_of(database, file)
        segments = segments_read(database, readings)
        try:
            segments |= _segments(file, settings, possible)
        except InputError:
            if not segments and not any(reading.name is None for reading in readings):
                raise
        for former in former_paths(database, {one for one in segments if one.strip()}):
            readings += readings_of(database, former)
        all_readings += readings
        segments |= segments_read(database, readings)
        texts |= segments | {segment.strip() for segment in segments}
        for language in {*named, *languages_of(database, segments)} or possible:
            texts.update(_forms(list(segments), language, marks))
    texts = {text for text in texts if text.strip()}
    return Traces(derived_from(texts, all_readings), _held_out(database, texts, all_readings))


def _held_out(database: Database, texts: set[str], readings: Sequence[Reading]) -> list[Path]:
    """A training records no segments, so all that it held out goes if it read the file at all."""
    folders, runs = distilled_folders(database), {reading.run for reading in readings}
    read = {folder for run, folder in folders.items() if run in runs}
    return sorted(
        versions.held_out_file
        for versions in map(ModelVersions, set(folders.values()))
        if versions.held_out_file.exists()
        and (versions.path in read or any(source in texts for source, _ in versions.held_out()))
    )


def _segments(file: Path, settings: Settings, languages: Sequence[str]) -> set[str]:
    """The file's present text. Its language helps to guess an encoding other than Unicode."""
    if kind_of(file.name, settings.input_format) not in (None, PLAIN_LINES):
        return texts_of(find_data_set(Place.of(file, "the file"), settings.input_format), settings)
    document = open_document(file, settings, languages[0])
    if document.source.notes and len(languages) > 1:
        raise InputError(f"The encoding of {file} depends on its language. Name that with --from.")
    return set(document.segments())


def _forms(segments: list[str], language: str, marks: Sequence[str]) -> set[str]:
    """The segments' sentences as a model may have read them, under any settings."""
    forms: set[str] = set()
    syntaxes = get_args(StringFormat)
    segments = list({str(mark_string(one, syntax)) for one in segments for syntax in syntaxes})

    def describe(_: int, sentence: str) -> Sentence:
        forms.add(sentence)
        return Sentence(sentence)

    def align(pairs: list[tuple[str, str]]) -> list[list[Link] | None]:
        return [[] for _ in pairs]

    both = [True, False]
    for split, preprocess, moses, unknown, aligns in itertools.product(
        both, both, both, marks, both
    ):
        if preprocess or any(map(has_tokens, segments)) or not (moses or aligns):
            segmented = Segmented(
                segments,
                language,
                ENGLISH,
                split=split,
                preprocess=preprocess,
                moses_punctuation=moses,
                unknown_marks=unknown,
                describe=describe,
                align=align if aligns else None,
            )
            while sentences := segmented.wanted():
                forms.update(sentence.text for sentence in sentences)
                # An empty answer loses every placeholder, so the text between them shows up too.
                segmented.take(sentences, [SentenceResult(one.text, "", "") for one in sentences])
    return forms
