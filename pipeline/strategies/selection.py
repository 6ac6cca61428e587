"""Strategies that choose among the candidates, or among their spans, and write nothing new."""

from importlib import metadata

from ...core.errors import InputError
from ...core.merging_recipes import MergeRecipe
from ...core.records import Candidate, Failure, Sentence, SentenceResult
from ...core.score_recipes import PluginMbrRecipe
from ...core.strategy import Strategy
from ...models import comet_model
from ...models.mergers import fusion
from ...models.plugins import is_plugin, plugin_recipe
from ..needs import (
    Needs,
)
from ..plan import Plan
from ..stages.candidates import merge_input, prepare_candidates
from ..stages.merge import adopt, first_candidate, stored_merges
from ..stages.rank import in_order, prepare_ranked, prepare_ranking, rank


def best(plan: Plan) -> tuple[Strategy, Needs]:
    ranked, needs = prepare_ranked(plan)
    return lambda sentences: list(map(first_candidate, sentences, ranked(sentences))), needs


def mbr(plan: Plan) -> tuple[Strategy, Needs]:
    """Every candidate votes, so neither the ranker nor `top_k` plays a part."""
    recipe = _mbr_recipe(plan)
    merge = stored_merges(plan, recipe, chunk_size=64 if recipe.weights else 512)
    gather, needs = prepare_candidates(plan)

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        pairs = list(zip(sentences, gather(sentences), strict=True))
        rows = iter(merge([merge_input(plan, each.text, pool) for each, pool in pairs if pool]))
        results = []
        for sentence, pool in pairs:
            row = next(rows) if pool else Failure("no candidates")
            utilities = [None] * len(pool) if isinstance(row, Failure) else row["utilities"]
            results.append(first_candidate(sentence, in_order(plan.settings, pool, utilities)))
        return results

    return translate, needs


def _mbr_recipe(plan: Plan) -> MergeRecipe:
    if is_plugin(plan.settings.utility):
        plugin = plugin_recipe(plan.settings.utility, "utility")
        return PluginMbrRecipe(plugin=plugin, source=plan.source, target=plan.target)
    if plan.settings.utility == "metricx":
        weights = plan.workspace.models.weights(plan.settings.metricx_model)
        return MergeRecipe(method="mbr-metricx", weights=weights)
    if plan.settings.utility == "chrf":
        return MergeRecipe(method="mbr-chrf", library=f"fastchrf {metadata.version('fastchrf')}")
    library = f"unbabel-comet {comet_model.library_version()}"
    if warning := comet_model.coverage_warning((plan.source, plan.target)):
        plan.workspace.note(warning)
    weights = plan.workspace.models.weights(plan.settings.comet_model)
    return MergeRecipe(method="mbr-comet", weights=weights, library=library)


def fuse(plan: Plan) -> tuple[Strategy, Needs]:
    """QE-fusion of the top k. Each text that it tries is a row of the rank stage."""
    ranking = prepare_ranking(plan)
    if not ranking.is_absolute:
        raise InputError(
            f"`fuse` scores texts one by one, which the ranker {plan.settings.ranker} cannot. "
            "Use agreement, cometkiwi, metricx or embedding."
        )
    gather, needs = prepare_candidates(plan)

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        scorer = ranking.scorer_for(sentences)
        pools = rank(plan, gather(sentences), scorer)
        results = list(map(first_candidate, sentences, pools))
        tops = [_scored(pool[: plan.settings.top_k]) for pool in pools]
        for result, (text, _) in zip(results, fusion.fuse(tops, plan.target, scorer), strict=True):
            if text != result.translation:
                adopt(plan, result, text, [])
        return results

    return translate, ranking.needs | needs


def _scored(pool: list[Candidate]) -> list[tuple[str, float]]:
    """A sentence without a scored candidate keeps its place in the batch, with an empty text."""
    return [(each.text, each.score) for each in pool if each.score is not None] or [("", 0.0)]
