"""What every metric offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...core.recipes import Runtime, Weights
from ...core.records import Json
from ...core.score_recipes import ScoreRecipe
from ...core.settings import Settings

Table: TypeAlias = NDArray[np.float64]
"""[segment, statistic]. The column sums of any choice of rows give those segments' score."""


@dataclass(frozen=True)
class MetricContext:
    """What a metric is built from."""

    name: str
    settings: Settings
    source: str | None
    target: str
    references: int
    """The number of references that each segment has."""
    pin_weights: Callable[[str], Weights]
    """The exact version of a hub model or a folder."""
    warn: Callable[[str], None]


class Metric(ABC):
    """A metric for one direction. Building one is quick, and refuses what cannot be scored."""

    label: str
    lower_is_better: bool = False
    reads: ClassVar[tuple[str, ...]] = ("translation", "reference")
    needs: ClassVar[tuple[str, ...] | None] = None
    """The texts that it requires, if some of those that it `reads` are optional."""
    references = 1
    """The number of references that each segment has."""
    chunk_size: ClassVar[int] = 4096
    recipe: ScoreRecipe
    signature: str

    @abstractmethod
    def __init__(self, context: MetricContext) -> None: ...

    @staticmethod
    @abstractmethod
    def measure(recipe: Any, inputs: list[Json], runtime: Runtime) -> list[list[float]]:
        """Each input's statistics. This is the part that is cached."""

    @abstractmethod
    def score(self, totals: Sequence[float]) -> float:
        """The score of the segments whose rows of the table sum to `totals`."""

    def table(self, statistics: list[list[float]]) -> Table:
        return np.array(statistics, dtype=np.float64)

    def segment_score(self, row: Sequence[float]) -> float:
        return self.score(row)

    def scores(self, totals: Table) -> NDArray[np.float64]:
        """[sample, statistic] -> [sample]"""
        return np.array([self.score(row) for row in totals.tolist()])


class MeanMetric(Metric):
    """A metric that gives each segment one value, and scores their mean times `scale`."""

    scale: ClassVar[int] = 100

    def value(self, statistics: list[float]) -> float:
        return statistics[0]

    def table(self, statistics: list[list[float]]) -> Table:
        return np.array([[self.value(row), 1] for row in statistics], dtype=np.float64)

    def score(self, totals: Sequence[float]) -> float:
        return self.scale * totals[0] / totals[1]
