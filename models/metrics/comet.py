"""COMET-22 (Rei et al., 2022), times 100 as in the papers."""

from ...core.records import Json
from ...core.score_recipes import ModelScoreRecipe
from ..comet import Comet as CometModel
from ..comet import coverage_warning, library_version
from .base import MeanMetric, MetricContext, MetricModels, mean_over_references, model_signature


class Comet(MeanMetric):
    label = "COMET"
    reads = ("source", "translation", "reference")
    chunk_size = 256

    def __init__(self, context: MetricContext) -> None:
        version = library_version()
        weights = context.pin_weights(context.settings.comet_model)
        self.recipe = ModelScoreRecipe(
            method="comet", weights=weights, library=f"unbabel-comet {version}"
        )
        several = f"nrefs:{context.references}|" if context.references > 1 else ""
        self.signature = f"{several}{model_signature(weights)}|scale:100|version:{version}"
        if warning := coverage_warning(filter(None, [context.source, context.target])):
            context.warn(warning)

    @staticmethod
    def measure(
        recipe: ModelScoreRecipe, inputs: list[Json], models: MetricModels
    ) -> list[list[float]]:
        def scores(items: list[Json]) -> list[float]:
            samples = [
                {"src": item["source"], "mt": item["translation"], "ref": item["reference"]}
                for item in items
            ]
            with models.loaded(CometModel, recipe.weights) as model:
                return model.score(samples, models.batch_size)

        return mean_over_references(scores, inputs)
