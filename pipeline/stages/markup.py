"""The align and recase stages: what a plan's model does for the text around a strategy."""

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
from ..plan import Plan
from .hops import model_dispatch


def segment_translator(plan: Plan, places_markup: bool = True) -> Callable[..., list[Segment]]:
    """`translate_segments` for this plan. It still takes the texts, `translate` and `describe`.

    Without `places_markup`, the sentences are the same, but no model is asked where markup goes.
    """
    facts, aligner = plan.decoder and plan.decoder.facts, plan.aligner
    return partial(
        translate_segments,
        source=plan.source,
        target=plan.target,
        split=plan.settings.split,
        preprocess=plan.settings.preprocess,
        moses_punctuation=bool(facts and family_named(facts.family).moses_punctuation),
        unknown_marks=facts.unknown_marks if facts else None,
        align=aligner and (partial(align, aligner) if places_markup else _no_links),
        recase=aligner and partial(recase, aligner),
    )


def align(plan: Plan, pairs: list[tuple[str, str]]) -> list[list[Link] | None]:
    """Only the two ends matter, so it serves every strategy, whatever pivots lay between."""
    texts = [([plan.source, source], [plan.target, text]) for source, text in pairs]
    inputs = [{"given": source, "text": text} for source, text in texts]
    if plan.facts.translates(plan.target, plan.source):
        inputs += [{"given": text, "text": source} for source, text in texts]
    dispatch = model_dispatch(plan, arrow(plan.source, plan.target), rows_per_sentence=8)
    dispatch = replace(dispatch, stand_in=lambda item: {"links": []})
    rows = plan.run.cache.rows(ALIGN, AlignRecipe(model=plan.model), inputs, dispatch)
    both = zip_longest(rows[: len(pairs)], rows[len(pairs) :], fillvalue={"links": []})
    return [_links(forward, backward) for forward, backward in both]


def _no_links(pairs: list[tuple[str, str]]) -> list[list[Link] | None]:
    return [[] for _ in pairs]


def _links(forward: Row, backward: Row) -> list[Link] | None:
    if isinstance(forward, Failure) or isinstance(backward, Failure):
        return None
    reverse = [Link(c, d, a, b, weight, True) for a, b, c, d, weight in backward["links"]]
    return [Link(*link) for link in forward["links"]] + reverse


def recase(plan: Plan, texts: list[str]) -> list[str]:
    """It is cached so that a rerun need not load the vocabulary."""
    inputs = [{"given": [plan.source, text]} for text in texts]
    dispatch = model_dispatch(plan, plan.source[:3], rows_per_sentence=16)
    rows = plan.run.cache.rows(RECASE, RecaseRecipe(model=plan.model), inputs, dispatch)
    return [
        text if isinstance(row, Failure) else row["text"]
        for text, row in zip(texts, rows, strict=True)
    ]
