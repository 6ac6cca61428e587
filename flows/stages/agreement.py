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
from .hops import decode_input, model_dispatch
from .job import Job


def likelihoods(job: Job, pairs: Sequence[tuple[View, View]]) -> list[float | None]:
    """The mean log-probability per token of each pair's second text, given its first."""
    inputs = [
        {"given": [given.language, given.text], "text": [text.language, text.text]}
        for given, text in pairs
    ]
    return _scores(job, LikelihoodRecipe(model=job.model), inputs)


def joint_likelihoods(
    job: Job, requests: Sequence[tuple[Sequence[View], str]]
) -> list[float | None]:
    """The same for a text in the target language, given several views at once."""
    inputs = [
        decode_input(views, job.target) | {"text": [job.target, text]} for views, text in requests
    ]
    return _scores(job, JointLikelihoodRecipe(model=job.model), inputs)


def _scores(job: Job, recipe: Recipe, inputs: list[Json]) -> list[float | None]:
    dispatch = model_dispatch(
        job, f"agreement {arrow(job.source, job.target)}", rows_per_sentence=16
    )
    dispatch = replace(dispatch, sort=False, stand_in=lambda item: {"score": 0.0})
    rows = job.run.cache.rows(RANK, recipe, inputs, dispatch)
    return [None if isinstance(row, Failure) else row["score"] for row in rows]


def agreement_scores(
    job: Job, views: Sequence[Sequence[View]], candidates: Sequence[Sequence[str]]
) -> list[list[float | None]]:
    """A score per candidate of each sentence, whose first view must be the source itself."""
    pairs = [
        pair
        for sentence, texts in zip(views, candidates, strict=True)
        for text in texts
        for view in sentence
        for pair in [(view, View(job.target, text)), (View(job.target, text), view)]
    ]
    values = iter(likelihoods(job, pairs))

    def score(view_count: int) -> float | None:
        terms = [next(values) for _ in range(2 * view_count)]
        known = [term for term in terms if term is not None]
        return known[0] + known[1] + 2 * fmean(known) if len(known) == len(terms) else None

    return [
        [score(len(sentence)) for _ in texts]
        for sentence, texts in zip(views, candidates, strict=True)
    ]
