"""Judging whether translations say what their sources do, by a translation model or an encoder.

The numbers here were chosen on the development half of people's labels (benchmarks/meaning.py).
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from ...core.contrast import EVERYDAY_SENTENCES
from ...core.languages import ENGLISH, arrow, short_code
from ...core.meaning import Calibration, CalibrationRecipe, explained, pairs_to_score
from ...core.merging_recipes import RankRecipe
from ...core.records import Failure, Json, View
from ...core.stages import RANK
from ...core.startup import measuring
from ...guards import checked_source
from ...guards.checked_text import CheckedText
from ...guards.loop import echo
from ..cache import Dispatch
from ..plan import Plan
from .agreement import likelihoods

# A model whose matched and mismatched pairs lie closer together than this cannot judge.
_LEAST_GAP = 0.25
# A few words are weak evidence, so a pair's closeness gains this, divided by its letters.
_BENEFIT_OF_DOUBT = 3.0
_UNRELATED = 0.35

Pair = tuple[str, str]
"""A source and its translation."""


class Verdict(NamedTuple):
    is_unfaithful: bool
    is_unrelated: bool
    """Whether the two have hardly more in common than any two sentences."""
    confidence: float
    """The judge's measure itself, from 0 to 1."""


class Judge(ABC):
    """A model that judges translations out of a plan's source language."""

    least_closeness: float
    """On its calibration's scale. Anything less is unfaithful."""

    def __init__(self, plan: Plan, name: str) -> None:
        self.plan, self.name = plan, name

    @abstractmethod
    def _calibration(self, language: str) -> Calibration | None: ...

    @abstractmethod
    def _measures(self, pairs: Sequence[Pair], language: str) -> list[float | None]: ...

    def knows(self, language: str) -> bool:
        """Whether it can judge translations into `language`. The first asking may take seconds."""
        scale = self._calibration(language)
        return scale is not None and scale.matched - scale.mismatched >= _LEAST_GAP

    def verdicts(self, pairs: Sequence[Pair], language: str) -> list[Verdict | None]:
        """None where it abstains, or its row failed."""
        if not (pairs and self.knows(language) and (scale := self._calibration(language))):
            return [None] * len(pairs)
        return [
            None if measure is None else self._verdict(pair, language, measure, scale)
            for pair, measure in zip(pairs, self._measures(pairs, language), strict=True)
        ]

    def doubted_views(self, winners: Sequence[Pair], views: Sequence[View]) -> list[bool]:
        """Whether each view needs judging, given a faithful translation of the same source."""
        return [True] * len(views)

    def _verdict(self, pair: Pair, language: str, measure: float, scale: Calibration) -> Verdict:
        source, text = checked_source(pair[0], self.plan.source), CheckedText(pair[1], language)
        closeness = scale.place(measure) + _BENEFIT_OF_DOUBT / max((source.size + text.size) / 2, 1)
        # A word of the source explains its repeats too, though they add nothing.
        is_unfaithful = closeness - echo(source, text) < self.least_closeness
        return Verdict(is_unfaithful, closeness < _UNRELATED, min(max(measure, 0.0), 1.0))


class TranslatorJudge(Judge):
    """`plan`'s own model, which measures how much the two texts explain of each other."""

    least_closeness = 0.45

    def _calibration(self, language: str) -> Calibration | None:
        plan, workspace = self.plan, self.plan.workspace
        languages = sorted([plan.source, language])
        hops = [languages, languages[::-1], *([ENGLISH, one] for one in languages)]
        if not (plan.facts.gives_tokens and all(plan.facts.translates(*hop) for hop in hops)):
            return None
        recipe, inputs = CalibrationRecipe(model=plan.model), [{"languages": languages}]

        def find() -> Json | None:
            if plan.settings.dry_run:
                return None
            workspace.database.let_go()
            label = f"{RANK.name} calibration {arrow(plan.source, language)}"
            with measuring(workspace.log):
                [row] = workspace.runner.compute(RANK.name, label, recipe, inputs, plan.runtime)
            if isinstance(row, Failure):
                workspace.note(f"Calibrating {self.name} failed: {row.reason}")
                return None
            return row

        found = workspace.models.finding(self.name, recipe.keys(inputs)[0].hex(), find)
        return Calibration(**found) if found else None

    def _measures(self, pairs: Sequence[Pair], language: str) -> list[float | None]:
        views = [(View(self.plan.source, source), View(language, text)) for source, text in pairs]
        scores = likelihoods(self.plan, [one for pair in views for one in pairs_to_score(*pair)])
        fours = (scores[start : start + 4] for start in range(0, len(scores), 4))
        return [None if None in four else explained([s or 0.0 for s in four]) for four in fours]

    def doubted_views(self, winners: Sequence[Pair], views: Sequence[View]) -> list[bool]:
        """A view is sound if it explains a fair part of a faithful translation.

        `auto` has these scores already, so most views cost nothing.
        """
        plan, asked = self.plan, []
        for (source, text), view in zip(winners, views, strict=True):
            can_score = plan.facts.translates(view.language, plan.target)
            nothing = View(plan.source, "")
            givens = (view if can_score else nothing, View(plan.source, source), nothing)
            asked += [(given, View(plan.target, text)) for given in givens]
        scores = [score or 0.0 for score in likelihoods(plan, asked)]
        return [
            by_view - alone < (by_source - alone) / 3
            for by_view, by_source, alone in zip(*[iter(scores)] * 3, strict=True)
        ]


class EncoderJudge(Judge):
    """A multilingual sentence encoder, which measures the cosine between the two texts."""

    least_closeness = 0.5

    def __init__(self, plan: Plan, name: str, languages: list[str]) -> None:
        """`languages` are two-letter codes. An encoder that lists none is trusted with all."""
        super().__init__(plan, name)
        self._languages = languages
        self._recipe = RankRecipe(method="embedding", weights=plan.workspace.models.weights(name))

    def _calibration(self, language: str) -> Calibration | None:
        codes = (self.plan.source, language)
        if self._languages and not all(_is_listed(code, self._languages) for code in codes):
            return None

        def find() -> Json | None:
            others = EVERYDAY_SENTENCES[1:] + EVERYDAY_SENTENCES[:1]
            found = self._cosines(
                list(zip(EVERYDAY_SENTENCES, others, strict=True)), ENGLISH, ENGLISH
            )
            if self.plan.settings.dry_run or None in found:
                return None
            return Calibration(fmean(value or 0.0 for value in found), 1.0)._asdict()

        found = self.plan.workspace.models.finding(self.name, "calibration", find)
        return Calibration(**found) if found else None

    def _measures(self, pairs: Sequence[Pair], language: str) -> list[float | None]:
        return self._cosines(pairs, self.plan.source, language)

    def _cosines(self, pairs: Sequence[Pair], source: str, target: str) -> list[float | None]:
        inputs = [{"source": [source, first], "text": [target, second]} for first, second in pairs]
        dispatch = Dispatch(f"meaning {arrow(source, target)}", 512, runtime=self.plan.runtime)
        rows = self.plan.workspace.cache.rows(RANK, self._recipe, inputs, dispatch)
        return [None if isinstance(row, Failure) else row["score"] for row in rows]


def _is_listed(code: str, languages: list[str]) -> bool:
    """Norwegian is listed under either of two codes."""
    return short_code(code) in languages or (code == "nob_Latn" and "nb" in languages)
