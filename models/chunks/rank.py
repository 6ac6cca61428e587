"""The rank stage: a number for each candidate, or for each pair of candidates."""

import math
from collections import defaultdict

from ...core.hop_recipes import JointLikelihoodRecipe, TokenScoresRecipe
from ...core.meaning import CalibrationRecipe
from ...core.merging_recipes import PluginRecipe, RankRecipe
from ...core.recipes import LikelihoodRecipe, Runtime
from ...core.records import Failure, Json, Row
from ..calibration import calibrate
from ..judges import Sample, comet_scores, metricx_errors, plugin_scores
from ..loaded import loaded, translator
from .generate import token_scores

OwnRecipe = LikelihoodRecipe | JointLikelihoodRecipe | TokenScoresRecipe
"""The recipes that the translation model itself scores."""


def rank(
    recipe: OwnRecipe | CalibrationRecipe | RankRecipe | PluginRecipe,
    inputs: list[Json],
    runtime: Runtime,
) -> list[Row]:
    """Score each candidate."""
    if isinstance(recipe, CalibrationRecipe):
        return [calibrate(recipe.model, *item["languages"], runtime=runtime) for item in inputs]  # pyright: ignore[reportArgumentType]
    if isinstance(recipe, TokenScoresRecipe):
        return token_scores(recipe, inputs, runtime)
    if isinstance(recipe, LikelihoodRecipe):
        with translator(recipe.model, runtime) as model:
            return model.likelihoods(inputs, runtime.batch_size)
    if isinstance(recipe, JointLikelihoodRecipe):
        with translator(recipe.model, runtime) as model:
            return model.joint_likelihoods(inputs, runtime.batch_size)
    return [
        {"score": score} if math.isfinite(score) else Failure(f"{recipe.method} gave {score}")
        for score in _ranker_scores(recipe, inputs, runtime)
    ]


def _ranker_scores(
    recipe: RankRecipe | PluginRecipe, inputs: list[Json], runtime: Runtime
) -> list[float]:
    """Higher is better."""
    samples = [Sample(item["source"][1], item["text"][1], item.get("reference")) for item in inputs]
    if isinstance(recipe, PluginRecipe):
        directions = [(item["source"][0], item["text"][0]) for item in inputs]
        groups: dict[tuple[str, str], list[Sample]] = defaultdict(list)
        for direction, sample in zip(directions, samples, strict=True):
            groups[direction].append(sample)
        found = {d: iter(plugin_scores(recipe, "ranker", own, *d)) for d, own in groups.items()}
        return [next(found[direction]) for direction in directions]
    if recipe.method == "oracle":
        from sacrebleu import CHRF

        chrf = CHRF(word_order=2)
        return [chrf.sentence_score(item["text"][1], [item["reference"]]).score for item in inputs]
    if recipe.method in ("cometkiwi", "oracle-comet"):
        return comet_scores(recipe.weights, samples, runtime)
    if recipe.method == "metricx":
        return [-error for error in metricx_errors(recipe.weights, samples, runtime)]
    with loaded(recipe.method, recipe.weights, runtime) as ranker:
        return ranker.score(inputs, runtime.batch_size)
