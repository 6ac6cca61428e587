"""chrF (Popović, 2015) and chrF++ (Popović, 2017), through sacreBLEU."""

from collections.abc import Sequence

from sacrebleu import CHRF

from ...core.recipes import Runtime
from ...core.records import Json
from ...core.score_recipes import ChrfRecipe
from .base import Metric, MetricContext
from .sacre import LIBRARY, score_of, signature_of, statistics_of


class Chrf(Metric):
    label = "chrF"
    word_order = 0

    def __init__(self, context: MetricContext) -> None:
        self.scorer = CHRF(word_order=self.word_order)
        self.recipe = ChrfRecipe(word_order=self.word_order, library=LIBRARY)
        self.signature = signature_of(self.scorer, context.references)

    @staticmethod
    def measure(recipe: ChrfRecipe, inputs: list[Json], runtime: Runtime) -> list[list[float]]:
        return statistics_of(CHRF(word_order=recipe.word_order), inputs)

    def score(self, totals: Sequence[float]) -> float:
        return score_of(self.scorer, totals)


class ChrfPlusPlus(Chrf):
    label = "chrF++"
    word_order = 2
