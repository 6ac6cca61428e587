"""The rank stage: a number for each candidate, or for each pair of candidates."""

import math

from ...core.hop_recipes import JointLikelihoodRecipe, TokenScoresRecipe
from ...core.merging_recipes import PluginRecipe, RankRecipe
from ...core.recipes import LikelihoodRecipe, Runtime
from ...core.records import Failure, Json, Row
from ..loaded import loaded, translator, using
from ..rankers import RANKERS
from ..rankers.plugin import PluginRanker
from .generate import token_scores

OwnRecipe = LikelihoodRecipe | JointLikelihoodRecipe | TokenScoresRecipe
"""Those that the translation model itself scores."""


def rank(
    recipe: LikelihoodRecipe
    | JointLikelihoodRecipe
    | TokenScoresRecipe
    | RankRecipe
    | PluginRecipe,
    inputs: list[Json],
    runtime: Runtime,
) -> list[Row]:
    """Score each candidate."""
    if isinstance(recipe, TokenScoresRecipe):
        return token_scores(recipe, inputs, runtime)
    if isinstance(recipe, LikelihoodRecipe):
        with translator(recipe.model, runtime) as model:
            return model.likelihoods(inputs, runtime.batch_size)
    if isinstance(recipe, JointLikelihoodRecipe):
        with translator(recipe.model, runtime) as model:
            return model.joint_likelihoods(inputs, runtime.batch_size)
    if isinstance(recipe, PluginRecipe):
        held = using((recipe.path, recipe.to_json()), lambda: PluginRanker(recipe))
    else:
        held = loaded(RANKERS.load(recipe.method), recipe.weights, runtime)
    with held as ranker:
        scores = ranker.score(inputs, runtime.batch_size)
    return [
        {"score": score} if math.isfinite(score) else Failure(f"{recipe.method} gave {score}")
        for score in scores
    ]
