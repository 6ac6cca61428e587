"""A researcher's own metric: `--metrics FILE.py:CLASS`. The score is the segments' mean."""

from ...core.recipes import Runtime
from ...core.records import Json
from ...core.score_recipes import PluginScoreRecipe
from ..judges import Sample, plugin_scores
from ..plugins import is_lower_better, plugin_recipe
from .base import MeanMetric, MetricContext, mean_over_references


class PluginMetric(MeanMetric):
    reads = ("source", "translation", "reference")
    needs = ()
    chunk_size = 512
    scale = 1

    def __init__(self, context: MetricContext) -> None:
        plugin = plugin_recipe(context.name, "metric")
        self.recipe = PluginScoreRecipe(plugin=plugin, source=context.source, target=context.target)
        self.label, self.lower_is_better = plugin.class_name, is_lower_better(plugin)
        self.signature = f"nrefs:{context.references}|code:{plugin.fingerprint[:8]}"

    @staticmethod
    def measure(
        recipe: PluginScoreRecipe, inputs: list[Json], runtime: Runtime
    ) -> list[list[float]]:
        def scores(samples: list[Sample]) -> list[float]:
            return plugin_scores(recipe.plugin, "metric", samples, recipe.source, recipe.target)

        return mean_over_references(scores, inputs)
