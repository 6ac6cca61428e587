"""The score stage: outputs and references in, per-segment statistics out."""

import math

from ...core.recipes import Runtime
from ...core.records import Failure, Json, Row
from ...core.score_recipes import ScoreRecipe
from ..metrics import METRICS


def score(recipe: ScoreRecipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    """Measure each output against its reference."""
    measured = METRICS.load(recipe.method).measure(recipe, inputs, runtime)
    return [
        {"statistics": row} if math.isfinite(sum(row)) else Failure(f"{recipe.method} gave {row}")
        for row in measured
    ]
