"""The align and recase stages: what a plan's model does for the text around a strategy."""

from dataclasses import replace
from itertools import zip_longest

from ...core.languages import arrow
from ...core.markup_recipes import AlignRecipe, RecaseRecipe
from ...core.records import Failure, Row
from ...core.stages import ALIGN, RECASE
from ...text.alignment import Link
from ..plan import Plan
from .hops import model_dispatch


def align(plan: Plan, pairs: list[tuple[str, str]]) -> list[list[Link] | None]:
    """Link the words of each source and its translation. Pivots play no part in this."""
    texts = [([plan.source, source], [plan.target, text]) for source, text in pairs]
    inputs = [{"given": source, "text": text} for source, text in texts]
    if plan.facts.translates(plan.target, plan.source):
        inputs += [{"given": text, "text": source} for source, text in texts]
    dispatch = model_dispatch(plan, arrow(plan.source, plan.target), rows_per_sentence=8)
    dispatch = replace(dispatch, stand_in=lambda item: {"links": []})
    rows = plan.workspace.cache.rows(ALIGN, AlignRecipe(model=plan.model), inputs, dispatch)
    both = zip_longest(rows[: len(pairs)], rows[len(pairs) :], fillvalue={"links": []})
    return [_links(forward, backward) for forward, backward in both]


def _links(forward: Row, backward: Row) -> list[Link] | None:
    if isinstance(forward, Failure) or isinstance(backward, Failure):
        return None
    reverse = [Link(c, d, a, b, weight, True) for a, b, c, d, weight in backward["links"]]
    return [Link(*link) for link in forward["links"]] + reverse


def recase(plan: Plan, texts: list[str]) -> list[str]:
    """Give texts in capitals their usual case. It is cached, so a rerun loads no vocabulary."""
    inputs = [{"given": [plan.source, text]} for text in texts]
    dispatch = model_dispatch(plan, plan.source[:3], rows_per_sentence=16)
    rows = plan.workspace.cache.rows(RECASE, RecaseRecipe(model=plan.model), inputs, dispatch)
    return [
        text if isinstance(row, Failure) else row["text"]
        for text, row in zip(texts, rows, strict=True)
    ]
