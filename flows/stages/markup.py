"""The align and recase stages: what a job's model does for the text around a strategy."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from ...core.families import family_named
from ...core.languages import arrow
from ...core.markup_recipes import AlignRecipe, RecaseRecipe
from ...core.records import Failure, Row, Segment
from ...core.stages import ALIGN, RECASE
from ...text.alignment import Link
from ...text.segments import translate_segments
from .hops import model_dispatch
from .job import Job


def segment_translator(job: Job, places_markup: bool = True) -> Callable[..., list[Segment]]:
    """`translate_segments` for this job. It still takes the texts, `translate` and `describe`.

    Without `places_markup`, the sentences are the same, but no model is asked where markup goes.
    """
    facts, aligner = job.decoder and job.decoder.facts, job.aligner
    return partial(
        translate_segments,
        source=job.source,
        target=job.target,
        split=job.settings.split,
        preprocess=job.settings.preprocess,
        moses_punctuation=bool(facts and family_named(facts.family).moses_punctuation),
        unknown_marks=facts.unknown_marks if facts else None,
        align=aligner and (partial(align, aligner) if places_markup else _no_links),
        recase=aligner and partial(recase, aligner),
    )


def align(job: Job, pairs: list[tuple[str, str]]) -> list[list[Link] | None]:
    """Only the two ends matter, so it serves every strategy, whatever pivots lay between."""
    texts = [([job.source, source], [job.target, text]) for source, text in pairs]
    inputs = [{"given": source, "text": text} for source, text in texts]
    if job.facts.translates(job.target, job.source):
        inputs += [{"given": text, "text": source} for source, text in texts]
    dispatch = model_dispatch(job, arrow(job.source, job.target), rows_per_sentence=8)
    dispatch = replace(dispatch, stand_in=lambda item: {"links": []})
    rows = job.run.cache.rows(ALIGN, AlignRecipe(model=job.model), inputs, dispatch)
    both = zip_longest(rows[: len(pairs)], rows[len(pairs) :], fillvalue={"links": []})
    return [_links(forward, backward) for forward, backward in both]


def _no_links(pairs: list[tuple[str, str]]) -> list[list[Link] | None]:
    return [[] for _ in pairs]


def _links(forward: Row, backward: Row) -> list[Link] | None:
    if isinstance(forward, Failure) or isinstance(backward, Failure):
        return None
    reverse = [Link(c, d, a, b, weight, True) for a, b, c, d, weight in backward["links"]]
    return [Link(*link) for link in forward["links"]] + reverse


def recase(job: Job, texts: list[str]) -> list[str]:
    """It is cached so that a rerun need not load the vocabulary."""
    inputs = [{"given": [job.source, text]} for text in texts]
    dispatch = model_dispatch(job, job.source[:3], rows_per_sentence=16)
    rows = job.run.cache.rows(RECASE, RecaseRecipe(model=job.model), inputs, dispatch)
    return [
        text if isinstance(row, Failure) else row["text"]
        for text, row in zip(texts, rows, strict=True)
    ]
