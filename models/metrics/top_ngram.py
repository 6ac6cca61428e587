"""TNG (Raunak et al., 2021; Guerreiro et al., 2023): the percentage of oscillating outputs.

An output oscillates if its commonest 4-gram occurs at least twice more than the source's does.
"""

from collections import Counter

import regex

from ...core.languages import uses_spaces
from ...core.recipes import Runtime
from ...core.records import Json
from ...core.score_recipes import TopNgramRecipe
from .base import MeanMetric, MetricContext

_THRESHOLD = 2


class TopNgram(MeanMetric):
    label = "TNG %"
    lower_is_better = True
    reads = ("source", "translation")

    def __init__(self, context: MetricContext) -> None:
        recipe = TopNgramRecipe(
            source_unit=_unit(context.source), output_unit=_unit(context.target)
        )
        self.recipe = recipe
        self.signature = (
            f"n:{recipe.order}|t:{_THRESHOLD}|src:{recipe.source_unit}|out:{recipe.output_unit}"
        )

    @staticmethod
    def measure(recipe: TopNgramRecipe, inputs: list[Json], runtime: Runtime) -> list[list[float]]:
        return [
            [
                _top_count(item["translation"], recipe.output_unit, recipe.order),
                _top_count(item["source"], recipe.source_unit, recipe.order),
            ]
            for item in inputs
        ]

    def value(self, statistics: list[float]) -> float:
        in_output, in_source = statistics
        return in_output - in_source >= _THRESHOLD


def _unit(language: str | None) -> str:
    return "word" if language is None or uses_spaces(language) else "char"


def _top_count(text: str, unit: str, order: int) -> int:
    tokens = text.split() if unit == "word" else regex.findall(r"\X", "".join(text.split()))
    ngrams = Counter(tuple(tokens[i : i + order]) for i in range(len(tokens) - order + 1))
    return max(ngrams.values(), default=0)
