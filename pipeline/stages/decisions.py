"""Which view decided each token of an ensemble: Figure 1 of the multi-pivot paper."""

from collections.abc import Sequence

from ...core.hop_recipes import TokenScoresRecipe
from ...core.records import Candidate, Decision, Failure, View
from ...core.stages import RANK
from ..plan import Plan
from .hops import decode_input, model_dispatch


def add_decisions(plan: Plan, outputs: Sequence[tuple[Candidate, dict[str, View]]]) -> None:
    """Force each candidate under the views that `plan`'s model decoded it from."""
    inputs = [
        decode_input(list(views.values()), plan.target) | {"text": [plan.target, candidate.text]}
        for candidate, views in outputs
    ]
    recipe = TokenScoresRecipe(model=plan.model)
    rows = plan.workspace.cache.rows(RANK, recipe, inputs, model_dispatch(plan, "tokens"))
    for (candidate, views), row in zip(outputs, rows, strict=True):
        if not isinstance(row, Failure):
            candidate.decisions = [
                Decision(piece, dict(zip(views, probabilities, strict=True)))
                for piece, probabilities in zip(row["pieces"], row["probabilities"], strict=True)
            ]
