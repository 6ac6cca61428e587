"""The `agreement` score: how well a candidate and the sentence's views explain each other.

both(view, candidate) = mean log p(candidate | view) + mean log p(view | candidate)
score(candidate)      = both(source, candidate) + the mean of both(view, candidate) over views
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from ...core.hop_recipes import JointLikelihoodRecipe
from ...core.languages import arrow
from ...core.recipes import LikelihoodRecipe, Recipe
from ...core.records import Failure, Json, View
from ...core.stages import RANK
from ..plan import Plan
from .hops import decode_input, model_dispatch


def likelihoods(plan: Plan, pairs: Sequence[tuple[View, View]]) -> list[float | None]:
    """The mean log-probability per token of each pair's second text, given its first."""
    inputs = [
        {"given": [given.language, given.text], "text": [text.language, text.text]}
        for given, text in pairs
    ]
    return _scores(plan, LikelihoodRecipe(model=plan.model), inputs)


def joint_likelihoods(
    plan: Plan, requests: Sequence[tuple[Sequence[View], str]]
) -> list[float | None]:
    """The same for a text in the target language, given several views at once."""
    inputs = [
        decode_input(views, plan.target) | {"text": [plan.target, text]} for views, text in requests
    ]
    return _scores(plan, JointLikelihoodRecipe(model=plan.model), inputs)


def _scores(plan: Plan, recipe: Recipe, inputs: list[Json]) -> list[float | None]:
    dispatch = model_dispatch(
        plan, f"agreement {arrow(plan.source, plan.target)}", rows_per_sentence=16
    )
    dispatch = replace(dispatch, sort=False, stand_in=lambda item: {"score": 0.0})
    rows = plan.workspace.cache.rows(RANK, recipe, inputs, dispatch)
    return [None if isinstance(row, Failure) else row["score"] for row in rows]


def agreement_scores(
    plan: Plan, views: Sequence[Sequence[View]], candidates: Sequence[Sequence[str]]
) -> list[list[float | None]]:
    """A score per candidate of each sentence, whose first view must be the source itself."""
    pairs = [
        pair
        for sentence, texts in zip(views, candidates, strict=True)
        for text in texts
        for view in sentence
        for pair in [(view, View(plan.target, text)), (View(plan.target, text), view)]
    ]
    values = iter(likelihoods(plan, pairs))

    def score(view_count: int) -> float | None:
        terms = [next(values) for _ in range(2 * view_count)]
        known = [term for term in terms if term is not None]
        return known[0] + known[1] + 2 * fmean(known) if len(known) == len(terms) else None

    return [
        [score(len(sentence)) for _ in texts]
        for sentence, texts in zip(views, candidates, strict=True)
    ]
