"""The metrics that are the mean of a judge's scores: COMET, MetricX and a user's own."""

from itertools import islice
from pathlib import Path
from statistics import fmean

from ...core.recipes import Runtime, Weights
from ...core.records import Json
from ...core.score_recipes import ModelScoreRecipe, PluginScoreRecipe
from ..comet_model import coverage_warning, library_version
from ..judges import Sample, comet_scores, metricx_errors, plugin_scores
from ..plugins import is_lower_better, plugin_recipe
from .base import MeanMetric, MetricContext


class JudgedMetric(MeanMetric):
    reads = ("source", "translation", "reference")

    @staticmethod
    def measure(
        recipe: ModelScoreRecipe | PluginScoreRecipe, inputs: list[Json], runtime: Runtime
    ) -> list[list[float]]:
        """A judge reads one reference at a time, so a segment gets the mean over its references."""
        references = [item.get("references") or [item.get("reference")] for item in inputs]
        samples = [
            Sample(item["source"], item["translation"], reference)
            for item, own in zip(inputs, references, strict=True)
            for reference in own
        ]
        if isinstance(recipe, PluginScoreRecipe):
            found = plugin_scores(recipe.plugin, "metric", samples, recipe.source, recipe.target)
        else:
            judge = comet_scores if recipe.method == "comet" else metricx_errors
            found = judge(recipe.weights, samples, runtime)
        scores = iter(found)
        return [[fmean(islice(scores, len(own)))] for own in references]


class CometMetric(JudgedMetric):
    """COMET-22 (Rei et al., 2022), times 100 as in the papers."""

    label = "COMET"
    chunk_size = 256

    def __init__(self, context: MetricContext) -> None:
        version = library_version()
        weights = context.pin_weights(context.settings.comet_model)
        self.recipe = ModelScoreRecipe(
            method="comet", weights=weights, library=f"unbabel-comet {version}"
        )
        several = f"nrefs:{context.references}|" if context.references > 1 else ""
        self.signature = f"{several}model:{model_signature(weights)}|scale:100|version:{version}"
        if warning := coverage_warning(filter(None, [context.source, context.target])):
            context.warn(warning)


class MetricXMetric(JudgedMetric):
    """MetricX-24's mean error, from 0 to 25. It reads the reference, if there is one."""

    label = "MetricX"
    lower_is_better = True
    needs = ("source",)
    chunk_size = 64
    scale = 1

    def __init__(self, context: MetricContext) -> None:
        weights = context.pin_weights(context.settings.metricx_model)
        self.recipe = ModelScoreRecipe(method="metricx", weights=weights)
        references = context.references if "reference" in self.reads else 0
        self.signature = f"nrefs:{references}|model:{model_signature(weights)}"


class MetricXQe(MetricXMetric):
    label = "MetricX-QE"
    reads = ("source", "translation")


class PluginMetric(JudgedMetric):
    """A researcher's own metric: `--metrics FILE.py:CLASS`."""

    needs = ()
    chunk_size = 512
    scale = 1

    def __init__(self, context: MetricContext) -> None:
        plugin = plugin_recipe(context.name, "metric")
        self.recipe = PluginScoreRecipe(plugin=plugin, source=context.source, target=context.target)
        self.label, self.lower_is_better = plugin.class_name, is_lower_better(plugin)
        self.signature = f"nrefs:{context.references}|code:{plugin.fingerprint[:8]}"


def model_signature(weights: Weights) -> str:
    name = weights.location if weights.revision else Path(weights.location).name
    return f"{name}@{(weights.revision or weights.fingerprint)[:8]}"
