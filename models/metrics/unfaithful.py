"""The percentage of outputs that would be flagged `unfaithful`. It needs no reference."""

from collections.abc import Callable
from typing import Any

from ...core.recipes import Runtime
from ...core.records import Json
from .base import MeanMetric, MetricContext


class Unfaithful(MeanMetric):
    """It has no rows of its own: its judge's are those of the check of meaning."""

    label = "Unfaithful %"
    lower_is_better = True
    reads = ("source", "translation")
    judge: Callable[[list[tuple[str, str]]], list[bool]]
    """Whether each translation of a source is unfaithful. `evaluation/judging.py` gives it."""

    def __init__(self, context: MetricContext) -> None:
        self.signature = ""

    @staticmethod
    def measure(recipe: Any, inputs: list[Json], runtime: Runtime) -> list[list[float]]:
        raise NotImplementedError("The judge measures this metric.")
