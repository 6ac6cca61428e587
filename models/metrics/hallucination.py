"""The percentage of segments whose chrF is under 20 (Mohammadshahi et al., 2024)."""

from sacrebleu import CHRF

from ...core.score_recipes import ChrfRecipe
from .base import MeanMetric, MetricContext
from .chrf import Chrf
from .sacre import LIBRARY, score_of, signature_of

_THRESHOLD = 20
# Word order and beta. The paper names chrf3; its published script computes chrf+++.
_VARIANTS = {"chrf": (0, 2), "chrf++": (2, 2), "chrf+++": (3, 2), "chrf3": (0, 3)}


class Hallucination(MeanMetric):
    label = "Hallucinations %"
    lower_is_better = True
    measure = staticmethod(Chrf.measure)

    def __init__(self, context: MetricContext) -> None:
        word_order, beta = _VARIANTS[context.settings.hallucination_chrf]
        self.scorer = CHRF(word_order=word_order, beta=beta)
        self.recipe = ChrfRecipe(word_order=word_order, library=LIBRARY)
        variant = f"chrF{beta}{'+' * word_order}"
        self.signature = f"{variant}<{_THRESHOLD}|{signature_of(self.scorer, context.references)}"

    def value(self, statistics: list[float]) -> float:
        return score_of(self.scorer, statistics) < _THRESHOLD
