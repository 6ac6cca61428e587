"""Minimum Bayes risk (Goel and Byrne 2000; Farinhas et al. 2023).

A candidate's utility is its mean score with each candidate, itself included, as the reference.
Equal candidates are scored once, and each keeps its vote.
"""

from collections import Counter
from itertools import islice

from fastchrf import pairwise_chrf

from ...core.errors import InputError
from ...core.merging_recipes import MergeRecipe
from ...core.recipes import Runtime
from ...core.records import Json, Row
from ...core.score_recipes import PluginMbrRecipe
from ..judges import Sample, comet_scores, metricx_errors, plugin_scores
from ..loaded import loaded
from ..plugins import is_lower_better

Matrix = list[list[float]]
"""[candidate, reference]"""


def choose_by_mbr(recipe: MergeRecipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    pools = [list(dict.fromkeys(item["candidates"])) for item in inputs]
    if recipe.method == "mbr-chrf":
        # fastchrf wants every pool of a batch to be the same size.
        matrices = [pairwise_chrf([pool], [pool])[0] for pool in pools]
    else:
        samples = [
            Sample(item["source"][1], text, reference)
            for item, pool in zip(inputs, pools, strict=True)
            for text in pool
            for reference in pool
        ]
        scores = iter(_utilities(recipe, samples, runtime))
        matrices = [[list(islice(scores, len(pool))) for _ in pool] for pool in pools]
    return list(map(_decide, (item["candidates"] for item in inputs), matrices))


def _utilities(recipe: MergeRecipe, samples: list[Sample], runtime: Runtime) -> list[float]:
    """Higher is better."""
    if isinstance(recipe, PluginMbrRecipe):
        scores = plugin_scores(recipe.plugin, "utility", samples, recipe.source, recipe.target)
        return [-score for score in scores] if is_lower_better(recipe.plugin) else scores
    if recipe.method == "mbr-metricx":
        return [-error for error in metricx_errors(recipe.weights, samples, runtime)]
    with loaded("comet", recipe.weights, runtime) as comet:
        if "ref" not in comet.model.hparams.get("input_segments", ["ref"]):
            raise InputError("MBR needs a COMET model that reads references: set --comet-model.")
    return comet_scores(recipe.weights, samples, runtime)


def _decide(candidates: list[str], matrix: Matrix) -> Json:
    votes = Counter(candidates)
    utility = {
        text: sum(score * count for score, count in zip(row, votes.values(), strict=True))
        / len(candidates)
        for text, row in zip(votes, matrix, strict=True)
    }
    best = max(utility, key=utility.__getitem__)
    return {"text": best, "utilities": [utility[text] for text in candidates]}
