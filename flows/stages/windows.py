"""Running a strategy over a stream of segments, a bounded window at a time."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

from ...core.families import family_named
from ...core.records import DIRECT, Segment, Sentence, SentenceResult
from ...core.strategy import Strategy
from ...runtime.results import open_output, with_details
from ...storage.documents import Document
from ...storage.runs import Outputs
from ...text.segments import translate_segments
from .job import Job

WINDOW_SEGMENTS = 1024
WINDOW_CHARACTERS = 250_000


def windows(texts: Iterable[str]) -> Iterator[list[str]]:
    window: list[str] = []
    characters = 0
    for text in texts:
        window.append(text)
        characters += len(text)
        if len(window) == WINDOW_SEGMENTS or characters >= WINDOW_CHARACTERS:
            yield window
            window, characters = [], 0
    if window:
        yield window


def write_document(
    job: Job,
    strategy: Strategy,
    document: Document,
    out: Path | BinaryIO | None,
    details: BinaryIO | None = None,
    system: str | None = None,
) -> list[Segment]:
    """Translate a document into `out`. Without `out`, return its segments instead."""
    system = system or job.settings.strategy
    stream = translate_stream(job, strategy, document.segments(), document.count, system=system)
    segments = with_details(stream, details)
    if out is None and not job.settings.dry_run:
        return list(segments)
    if out is not None and not job.settings.dry_run:
        with open_output(out) as file:
            document.write((segment.translation for segment in segments), file)
    for _ in segments:  # A dry run writes nothing, but counts everything.
        pass
    return []


def translate_stream(
    job: Job,
    strategy: Strategy,
    texts: Iterable[str],
    count: int,
    *,
    system: str,
    references: Sequence[str] | None = None,
) -> Iterator[Segment]:
    """Translate `count` segments, and record them as the outputs of `system`."""
    label, done = f"{system} {job.direction}", 0
    job.run.watchers.overall(label, done, count)
    for window in windows(texts):
        expected = references[done : done + len(window)] if references is not None else None
        segments = translate_window(job, strategy, window, expected)
        job.run.flush(Outputs(system, job.direction, done, segments, expected))
        sentences = [sentence for segment in segments for sentence in segment.sentences]
        job.stop_if_nothing_works(sentences, "No sentence could be translated.")
        done += len(window)
        job.run.watchers.overall(label, done, count)
        yield from segments


def translate_window(
    job: Job, strategy: Strategy, texts: Sequence[str], references: Sequence[str] | None = None
) -> list[Segment]:
    decoder = job.decoder
    through = partial(
        translate_segments,
        source=job.source,
        target=job.target,
        split=job.settings.split,
        preprocess=job.settings.preprocess,
        moses_punctuation=bool(decoder and family_named(decoder.facts.family).moses_punctuation),
    )
    reference_of: dict[str, str] = {}

    def translate(sentences: list[str]) -> list[SentenceResult]:
        return strategy([Sentence(text, reference_of.get(text)) for text in sentences])

    def learn(reference: str, sentences: list[str]) -> list[SentenceResult]:
        reference_of.update(dict.fromkeys(sentences, reference))
        return [SentenceResult(text, text, DIRECT) for text in sentences]

    # A strategy is given prepared text, so find out what each reference's source turns into.
    for text, reference in zip(texts, references or [], strict=False):
        through([text], translate=partial(learn, reference))
    return through(texts, translate=translate)
