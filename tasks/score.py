"""The score stage: outputs and references in, per-segment statistics out."""

import math
from dataclasses import dataclass

from ..core.recipes import Runtime, Weights
from ..core.records import Failure, Json, Row
from ..core.score_recipes import ScoreRecipe
from ..methods.comet import Comet
from ..methods.metrics import METRICS
from .decorator import task
from .loaded import loaded


@dataclass(frozen=True)
class _LoadedModels:
    runtime: Runtime

    def comet(self, weights: Weights, samples: list[dict[str, str]]) -> list[float]:
        with loaded(Comet, weights, self.runtime) as model:
            return model.score(samples, self.runtime.batch_size)


@task
def score(recipe: ScoreRecipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    """Measure each output against its reference."""
    measured = METRICS.load(recipe.method).measure(recipe, inputs, _LoadedModels(runtime))
    return [
        {"statistics": row} if math.isfinite(sum(row)) else Failure(f"{recipe.method} gave {row}")
        for row in measured
    ]
