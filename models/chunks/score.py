"""The score stage: outputs and references in, per-segment statistics out."""

import math
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from ...core.recipes import Runtime, Weights
from ...core.records import Failure, Json, Row
from ...core.score_recipes import ScoreRecipe
from ..loaded import loaded
from ..metrics import METRICS


@dataclass(frozen=True)
class _LoadedModels:
    runtime: Runtime

    @property
    def batch_size(self) -> int | None:
        return self.runtime.batch_size

    def loaded(self, kind: Any, weights: Weights) -> AbstractContextManager[Any]:
        return loaded(kind, weights, self.runtime)


def score(recipe: ScoreRecipe, inputs: list[Json], runtime: Runtime) -> list[Row]:
    """Measure each output against its reference."""
    measured = METRICS.load(recipe.method).measure(recipe, inputs, _LoadedModels(runtime))
    return [
        {"statistics": row} if math.isfinite(sum(row)) else Failure(f"{recipe.method} gave {row}")
        for row in measured
    ]
