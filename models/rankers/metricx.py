"""MetricX-24 without a reference. Its error score is negated, so that higher is better."""

from pathlib import Path
from typing import Any

from ...core.records import Json
from ...core.settings import Settings
from ..metricx import MetricX, Sample
from .base import Ranker


class MetricXRanker(Ranker):
    def __init__(self, folder: Path, device: Any) -> None:
        self.metricx = MetricX(folder, device)

    @classmethod
    def model(cls, settings: Settings) -> str:
        return settings.ranker_model or settings.metricx_model

    def score(self, inputs: list[Json], batch_size: int | None) -> list[float]:
        samples = [Sample(item["source"][1], item["text"][1]) for item in inputs]
        return [-error for error in self.metricx.errors(samples, batch_size)]
