"""COMET-22 (Rei et al., 2022), times 100 as in the papers."""

from ...core.recipes import Runtime
from ...core.records import Json
from ...core.score_recipes import ModelScoreRecipe
from ..comet_model import coverage_warning, library_version
from ..judges import comet_scores
from .base import MeanMetric, MetricContext, mean_over_references, model_signature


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
        recipe: ModelScoreRecipe, inputs: list[Json], runtime: Runtime
    ) -> list[list[float]]:
        return mean_over_references(lambda own: comet_scores(recipe.weights, own, runtime), inputs)
