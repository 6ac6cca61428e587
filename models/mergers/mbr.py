"""Minimum Bayes risk (Goel and Byrne 2000; Farinhas et al. 2023).

A candidate's utility is its mean score with each candidate, itself included, as the reference.
Equal candidates are scored once, and each keeps its vote.
"""

from abc import ABC, abstractmethod
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

from fastchrf import pairwise_chrf

from ...core.errors import InputError
from ...core.merging_recipes import MergeRecipe
from ...core.records import Json, Row
from ...core.score_recipes import PluginMbrRecipe
from ..comet import Comet
from ..metricx import MetricX, Sample
from ..plugins import is_lower_better, load_plugin

Matrix = list[list[float]]
"""[candidate, reference]"""


class Mbr(ABC):
    def merge(self, recipe: MergeRecipe, inputs: list[Json], batch_size: int | None) -> list[Row]:
        votes = [Counter(item["candidates"]) for item in inputs]
        matrices = self.compare(recipe, inputs, [list(pool) for pool in votes], batch_size)
        return [
            _decide(item["candidates"], pool, matrix)
            for item, pool, matrix in zip(inputs, votes, matrices, strict=True)
        ]

    @abstractmethod
    def compare(
        self, recipe: Any, inputs: list[Json], pools: list[list[str]], batch_size: int | None
    ) -> list[Matrix]: ...


class ChrfMbr(Mbr):
    def compare(
        self, recipe: Any, inputs: list[Json], pools: list[list[str]], batch_size: int | None
    ) -> list[Matrix]:
        # fastchrf wants every pool of a batch to be the same size.
        return [pairwise_chrf([pool], [pool])[0] for pool in pools]


class PairwiseMbr(Mbr):
    """For a utility that scores one candidate against one reference at a time."""

    def compare(
        self, recipe: Any, inputs: list[Json], pools: list[list[str]], batch_size: int | None
    ) -> list[Matrix]:
        samples = [
            Sample(item["source"][1], text, reference)
            for item, pool in zip(inputs, pools, strict=True)
            for text in pool
            for reference in pool
        ]
        scores = iter(self.utilities(recipe, samples, batch_size))
        return [[list(islice(scores, len(pool))) for _ in pool] for pool in pools]

    @abstractmethod
    def utilities(
        self, recipe: Any, samples: list[Sample], batch_size: int | None
    ) -> list[float]: ...


class CometMbr(PairwiseMbr):
    def __init__(self, folder: Path, device: Any) -> None:
        self.comet = Comet(folder, device)
        if "ref" not in self.comet.model.hparams.get("input_segments", ["ref"]):
            raise InputError("MBR needs a COMET model that reads references: set --comet-model.")

    def utilities(self, recipe: Any, samples: list[Sample], batch_size: int | None) -> list[float]:
        named = [{"src": src, "mt": mt, "ref": ref or ""} for src, mt, ref in samples]
        return self.comet.score(named, batch_size)


class MetricXMbr(PairwiseMbr):
    def __init__(self, folder: Path, device: Any) -> None:
        self.metricx = MetricX(folder, device)

    def utilities(self, recipe: Any, samples: list[Sample], batch_size: int | None) -> list[float]:
        return [-error for error in self.metricx.errors(samples, batch_size)]


class PluginMbr(PairwiseMbr):
    def utilities(
        self, recipe: PluginMbrRecipe, samples: list[Sample], batch_size: int | None
    ) -> list[float]:
        sources, texts, references = map(list, zip(*samples, strict=True))
        plugin = load_plugin(recipe.plugin, "utility")
        scores = plugin.score(sources, texts, recipe.source, recipe.target, references)
        return [-score for score in scores] if is_lower_better(recipe.plugin) else scores


def _decide(candidates: list[str], votes: Counter[str], matrix: Matrix) -> Json:
    utility = {
        text: sum(score * count for score, count in zip(row, votes.values(), strict=True))
        / len(candidates)
        for text, row in zip(votes, matrix, strict=True)
    }
    best = max(utility, key=utility.__getitem__)
    return {"text": best, "utilities": [utility[text] for text in candidates]}
