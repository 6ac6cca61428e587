"""The percentage of outputs that are clearly not in the target language."""

from ...core.languages import language_name
from ...core.recipes import Runtime
from ...core.records import Json
from ...core.score_recipes import OffTargetRecipe
from ...guards.language_id import can_identify, identifier_signature, is_off_target
from .base import MeanMetric, MetricContext


class OffTarget(MeanMetric):
    label = "Off target %"
    lower_is_better = True
    reads = ("translation",)

    def __init__(self, context: MetricContext) -> None:
        identifier = identifier_signature()
        self.recipe = OffTargetRecipe(language=context.target, library=identifier)
        self.signature = f"lang:{context.target}|lid:{identifier}"
        if not can_identify(context.target):
            self.signature += "|known:no"
            context.warn(
                f"No language identifier knows {language_name(context.target)}, so its "
                "off-target rate is a lower bound."
            )

    @staticmethod
    def measure(recipe: OffTargetRecipe, inputs: list[Json], runtime: Runtime) -> list[list[float]]:
        return [[int(is_off_target(item["translation"], recipe.language))] for item in inputs]
