"""MetricX-24's mean error, from 0 to 25."""

from functools import partial

from ...core.recipes import Runtime
from ...core.records import Json
from ...core.score_recipes import ModelScoreRecipe
from ..judges import metricx_errors
from .base import MeanMetric, MetricContext, mean_over_references, model_signature


class MetricXMetric(MeanMetric):
    """MetricX with the reference, if there is one."""

    label = "MetricX"
    lower_is_better = True
    reads = ("source", "translation", "reference")
    needs = ("source",)
    chunk_size = 64
    scale = 1

    def __init__(self, context: MetricContext) -> None:
        weights = context.pin_weights(context.settings.metricx_model)
        self.recipe = ModelScoreRecipe(method="metricx", weights=weights)
        references = context.references if "reference" in self.reads else 0
        self.signature = f"nrefs:{references}|{model_signature(weights)}"

    @staticmethod
    def measure(
        recipe: ModelScoreRecipe, inputs: list[Json], runtime: Runtime
    ) -> list[list[float]]:
        errors = partial(metricx_errors, recipe.weights, runtime=runtime)
        return mean_over_references(errors, inputs)


class MetricXQe(MetricXMetric):
    label = "MetricX-QE"
    reads = ("source", "translation")
