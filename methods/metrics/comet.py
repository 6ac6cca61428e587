"""COMET-22 (Rei et al., 2022), times 100 as in the papers."""

from pathlib import Path

from ...core.records import Json
from ...core.score_recipes import CometScoreRecipe
from ..comet import coverage_warning, library_version
from .base import MeanMetric, MetricContext, MetricModels


class Comet(MeanMetric):
    label = "COMET"
    reads = ("source", "translation", "reference")
    chunk_size = 256

    def __init__(self, context: MetricContext) -> None:
        version = library_version()
        weights = context.pin_weights(context.settings.comet_model)
        self.recipe = CometScoreRecipe(weights=weights, library=f"unbabel-comet {version}")
        name = weights.location if weights.revision else Path(weights.location).name
        revision = weights.revision or weights.fingerprint
        self.signature = f"model:{name}@{revision[:8]}|scale:100|version:{version}"
        if warning := coverage_warning(filter(None, [context.source, context.target])):
            context.warn(warning)

    @staticmethod
    def measure(
        recipe: CometScoreRecipe, inputs: list[Json], models: MetricModels
    ) -> list[list[float]]:
        samples = [
            {"src": item["source"], "mt": item["translation"], "ref": item["reference"]}
            for item in inputs
        ]
        return [[score] for score in models.comet(recipe.weights, samples)]
