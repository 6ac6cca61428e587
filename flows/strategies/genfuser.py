"""LLM-Blender's fuser over the top k."""

from ...core.merging_recipes import MergeRecipe
from ...core.strategy import Strategy
from ...methods.mergers.genfuser import DEFAULT_MODEL
from ..stages.job import Job
from ..stages.merge import merging_strategy, stored_merges


def genfuser(job: Job) -> Strategy:
    weights = job.run.models.weights(job.settings.merger_model or DEFAULT_MODEL)
    recipe = MergeRecipe(method="genfuser", weights=weights, beam=job.settings.beam)
    return merging_strategy(job, stored_merges(job, recipe, chunk_size=16))
