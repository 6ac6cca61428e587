"""A researcher's own metric: `--metrics FILE.py:CLASS`. The score is the segments' mean."""

from ...core.records import Json
from ...core.score_recipes import PluginScoreRecipe
from ..plugins import is_lower_better, load_plugin, plugin_recipe
from .base import MeanMetric, MetricContext, MetricModels, mean_over_references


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
        recipe: PluginScoreRecipe, inputs: list[Json], models: MetricModels
    ) -> list[list[float]]:
        def scores(items: list[Json]) -> list[float]:
            sources, texts = ([item[part] for item in items] for part in ("source", "translation"))
            references = [item["reference"] for item in items] if "reference" in items[0] else None
            plugin = load_plugin(recipe.plugin, "metric")
            return plugin.score(sources, texts, recipe.source, recipe.target, references)

        return mean_over_references(scores, inputs)
