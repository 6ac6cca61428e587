"""Scoring each sentence's candidates with `--ranker`, and putting them in order."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, permutations, repeat
from statistics import fmean

from ...core.errors import InputError
from ...core.languages import arrow
from ...core.merging_recipes import PluginRecipe, RankRecipe
from ...core.plugins import Own
from ...core.records import Candidate, Failure, Json, Sentence
from ...core.score_weights import FREE_FEATURES, Coefficients, weighted
from ...core.settings import Settings
from ...core.stages import RANK
from ...models.mergers.fusion import Scorer
from ...models.plugins import Plugin, is_plugin, plugin_recipe
from ...models.rankers import RANKERS
from ..cache import Dispatch
from ..needs import Needs, require_scores
from ..plan import Plan
from .agreement import agreement_scores
from .candidates import Gather, Pools, all_views, prepare_candidates
from .features import backward_scores, features_of, learnt_weights
from .generate import views_of
from .handicap import handicap

Scores = list[list[float | None]]


@dataclass(frozen=True)
class Ranking:
    scorer_for: Callable[[list[Sentence]], Scorer]
    needs: Needs = field(default_factory=Needs)
    is_absolute: bool = True
    """Whether a text's score is the same among any other candidates."""


def prepare_ranked(plan: Plan) -> tuple[Gather, Needs]:
    """All of each sentence's candidates, best first. The first `top_k` are what a merger reads."""
    ranking = prepare_ranking(plan)
    gather, needs = prepare_candidates(plan)

    def ranked(sentences: list[Sentence]) -> Pools:
        return rank(plan, gather(sentences), ranking.scorer_for(sentences))

    return ranked, ranking.needs | needs


def rank(plan: Plan, pools: Pools, scorer: Scorer) -> Pools:
    scores = scorer([[candidate.text for candidate in pool] for pool in pools])
    return [in_order(plan.settings, pool, found) for pool, found in zip(pools, scores, strict=True)]


def in_order(
    settings: Settings, pool: list[Candidate], scores: Sequence[float | None]
) -> list[Candidate]:
    """By handicap, and then by score. Ties keep the path order, and a failed score comes last."""
    for candidate, score in zip(pool, scores, strict=True):
        candidate.score = score

    def place(candidate: Candidate) -> tuple[int, float]:
        score = -math.inf if candidate.score is None else candidate.score
        return handicap(settings, candidate.flags), -score

    return sorted(pool, key=place)


def prepare_ranking(plan: Plan) -> Ranking:
    name = plan.settings.ranker
    if isinstance(name, Own):
        return Ranking(partial(_own_scorer, plan, Plugin(name.value, name, "ranker")))
    if is_plugin(name):
        return Ranking(_StoredScores(plan, plugin_recipe(name, "ranker")).against_source)
    if name == "agreement":
        needs = require_scores(plan, "The ranker `agreement`")
        return Ranking(lambda sentences: _agreement(plan, sentences), needs)
    if weights := learnt_weights(plan):
        needs = require_scores(plan, f"The ranker {name}")
        is_absolute = not weights.keys() & FREE_FEATURES
        return Ranking(lambda sentences: _weighted(plan, sentences, weights), needs, is_absolute)
    if name == "fixed":
        return Ranking(lambda sentences: _path_order, is_absolute=False)
    if name not in RANKERS:
        raise InputError(
            f"Unknown ranker {name!r}. Choose one of: agreement, {', '.join(RANKERS)}, "
            "fixed; a file from `pivotmt train ranker`; or your own as FILE.py:CLASS."
        )
    return _stored_ranking(plan, name)


def _stored_ranking(plan: Plan, name: str) -> Ranking:
    kind = RANKERS[name]
    if kind.reads == "reference" and plan.workspace.command == "translate":
        raise InputError(f"The ranker {name} needs references: use `evaluate` or `combine --ref`.")
    model = kind.model(plan.settings)
    try:
        library, weights = kind.library(), plan.workspace.models.weights(model) if model else None
    except InputError as error:
        raise InputError(
            f"Cannot use the ranker {name}. {error}\n"
            "--ranker agreement needs nothing but the translation model."
        ) from error
    if warning := kind.warning((plan.source, plan.target)):
        plan.workspace.note(warning)
    stored = _StoredScores(plan, RankRecipe(method=name, weights=weights, library=library))
    if kind.reads == "pair":
        return Ranking(stored.against_each_other, is_absolute=False)
    return Ranking(stored.against_reference if kind.reads == "reference" else stored.against_source)


def _agreement(plan: Plan, sentences: list[Sentence]) -> Scorer:
    views = views_of(plan, sentences, all_views(plan))
    return lambda pools: agreement_scores(plan, [list(each.values()) for each in views], pools)


def _weighted(plan: Plan, sentences: list[Sentence], weights: Coefficients) -> Scorer:
    views = [list(each.values()) for each in views_of(plan, sentences, all_views(plan))]

    def score(pools: list[list[str]]) -> Scores:
        found = features_of(plan, views, backward_scores(plan, views, pools), pools, weights)
        return [
            [weighted(own[text], weights) if text in own else None for text in pool]
            for own, pool in zip(found, pools, strict=True)
        ]

    return score


def _own_scorer(plan: Plan, ranker: Plugin, sentences: list[Sentence]) -> Scorer:
    def score(pools: list[list[str]]) -> Scores:
        sources = [one.text for one, pool in zip(sentences, pools, strict=True) for _ in pool]
        texts = [text for pool in pools for text in pool]
        plan.workspace.database.let_go()
        is_asked = texts and not plan.settings.dry_run
        found = ranker.score(sources, texts, plan.source, plan.target) if is_asked else repeat(0.0)
        scores = iter(found)
        return [list(islice(scores, len(pool))) for pool in pools]

    return score


def _path_order(pools: list[list[str]]) -> Scores:
    return [[float(-place) for place in range(len(pool))] for pool in pools]


class _StoredScores:
    """Scorers over the rows of one recipe. Equal candidates share a row."""

    def __init__(self, plan: Plan, recipe: RankRecipe | PluginRecipe) -> None:
        self.plan, self.recipe = plan, recipe
        label = f"{recipe.method} {arrow(plan.source, plan.target)}"
        self.dispatch = Dispatch(
            label, 512, runtime=plan.runtime, stand_in=lambda item: {"score": 0.0}
        )

    def against_source(self, sentences: list[Sentence]) -> Scorer:
        return lambda pools: self._scores(
            [
                [self._input(sentence, text) for text in pool]
                for sentence, pool in zip(sentences, pools, strict=True)
            ]
        )

    def against_reference(self, sentences: list[Sentence]) -> Scorer:
        if any(sentence.reference is None for sentence in sentences):
            raise InputError(
                "The oracle needs each sentence's own reference. Add --no-split --no-preprocess."
            )
        return lambda pools: self._scores(
            [
                [self._input(sentence, text, reference=sentence.reference) for text in pool]
                for sentence, pool in zip(sentences, pools, strict=True)
            ]
        )

    def against_each_other(self, sentences: list[Sentence]) -> Scorer:
        def score(pools: list[list[str]]) -> Scores:
            pairs = [list(permutations(dict.fromkeys(pool), 2)) for pool in pools]
            found = self._scores(
                [
                    [self._input(sentence, text, other=other) for text, other in own]
                    for sentence, own in zip(sentences, pairs, strict=True)
                ]
            )
            return list(map(_mean_margins, pools, pairs, found))

        return score

    def _input(self, sentence: Sentence, text: str, **more: str | None) -> Json:
        return {
            "source": [self.plan.source, sentence.text],
            "text": [self.plan.target, text],
            **more,
        }

    def _scores(self, inputs: list[list[Json]]) -> Scores:
        flat = [item for group in inputs for item in group]
        rows = self.plan.workspace.cache.rows(RANK, self.recipe, flat, self.dispatch)
        scores = (None if isinstance(row, Failure) else row["score"] for row in rows)
        return [list(islice(scores, len(group))) for group in inputs]


def _mean_margins(
    pool: list[str], pairs: list[tuple[str, str]], found: list[float | None]
) -> list[float | None]:
    """The row means of M - Mᵀ, which cancels a model's liking for the first or the second place."""
    margin = {pair: value for pair, value in zip(pairs, found, strict=True) if value is not None}
    if len(margin) < len(pairs):
        return [None] * len(pool)
    return [
        fmean(margin.get((text, other), 0) - margin.get((other, text), 0) for other in pool)
        for text in pool
    ]
