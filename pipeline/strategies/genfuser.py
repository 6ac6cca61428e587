"""LLM-Blender's fuser over the top k."""

from ...core.merging_recipes import MergeRecipe
from ...core.strategy import Strategy
from ...models.mergers.genfuser import DEFAULT_MODEL
from ..needs import Needs
from ..plan import Plan
from ..stages.merge import merging_strategy, stored_merges


def genfuser(plan: Plan) -> tuple[Strategy, Needs]:
    weights = plan.workspace.models.weights(plan.settings.merger_model or DEFAULT_MODEL)
    recipe = MergeRecipe(method="genfuser", weights=weights, beam=plan.settings.beam)
    return merging_strategy(plan, stored_merges(plan, recipe, chunk_size=16))
