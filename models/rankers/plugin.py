"""A researcher's own ranker: `--ranker FILE.py:CLASS`."""

from collections import defaultdict

from ...core.merging_recipes import PluginRecipe
from ...core.records import Json
from ..plugins import Plugin
from .base import Ranker


class PluginRanker(Ranker):
    def __init__(self, recipe: PluginRecipe) -> None:
        self.plugin = Plugin.load(recipe, "ranker")

    def score(self, inputs: list[Json], batch_size: int | None) -> list[float]:
        by_direction: dict[tuple[str, str], list[int]] = defaultdict(list)
        for index, item in enumerate(inputs):
            by_direction[item["source"][0], item["text"][0]].append(index)
        scores: dict[int, float] = {}
        for languages, indexes in by_direction.items():
            sources, texts = ([inputs[i][part][1] for i in indexes] for part in ("source", "text"))
            scores.update(zip(indexes, self.plugin.score(sources, texts, *languages), strict=True))
        return [scores[index] for index in range(len(inputs))]
