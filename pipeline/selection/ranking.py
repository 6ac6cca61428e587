"""The select stage, which is made of the generate and score stages."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import numpy as np

from ...core.errors import InputError, RunFailed
from ...core.evaluation import Selection, Standing
from ...core.languages import arrow, resolve_language
from ...core.records import DIRECT, Failure, Json, Row, Sentence, SentenceResult
from ...core.score_recipes import SelectRecipe
from ...core.settings import Settings
from ...core.settings.changes import PATHS
from ...core.settings.effects import key_settings
from ...core.settings.load import revise, taking_lines_as_they_are
from ...core.stages import SELECT
from ...formats.corpora import Corpus
from ...models.metrics.base import Table
from ..cache import NOT_COMPUTED, Dispatch
from ..needs import require_paths
from ..plan import Plan
from ..stages.generate import path_candidates, views_of
from ..stages.score import build_metrics, path_outputs, table_of
from ..window import Item, Window
from ..workspace import Workspace
from .racing import race, rank_exhaustively

# The pool of PivotE's Table 10: the bridge languages of Fan et al. (2020).
BRIDGE_LANGUAGES = (
    "arb_Arab", "ben_Beng", "ces_Latn", "deu_Latn", "ell_Grek", "eng_Latn", "fin_Latn", "fra_Latn",
    "heb_Hebr", "hin_Deva", "hun_Latn", "ind_Latn", "ita_Latn", "jpn_Jpan", "kor_Hang", "lit_Latn",
    "nld_Latn", "pes_Arab", "pol_Latn", "por_Latn", "rus_Cyrl", "spa_Latn", "swe_Latn", "swh_Latn",
    "tam_Taml", "tur_Latn", "ukr_Cyrl", "vie_Latn", "zho_Hans",
)  # fmt: skip


class PathRanking:
    """Ranks one direction's paths for one model. Creating it refuses bad settings."""

    def __init__(self, workspace: Workspace, settings: Settings, source: str, target: str) -> None:
        settings = revise(
            taking_lines_as_they_are(settings), split=False, pivots=None, glossary=None, memory=None
        )
        self.plan = Plan(workspace, settings, source, target)
        named = [resolve_language(name) for name in settings.pool or () if name != DIRECT]
        pool = set(BRIDGE_LANGUAGES if settings.pool is None else named) - {source, target}
        if settings.pool is None:
            pool = set(filter(self.plan.can_take, pool))
        has_direct = not (self.plan.routes and pool) or self.plan.can_take(DIRECT)
        self._needs = require_paths(self.plan, [DIRECT] * has_direct + sorted(pool))
        if not pool:
            raise InputError(
                f"There is no pivot to select for {self.plan.direction}. Give a --pool."
            )
        self.paths = [*filter(self.plan.can_take, [DIRECT]), *sorted(pool)]
        self.fingerprint = workspace.models.identity(settings.model)
        if routes := key_settings(settings, PATHS, workspace.models.weights).get("routes"):
            self.fingerprint += f" with {routes}"
        name = settings.select_metric
        self.metric = build_metrics(workspace, settings, [name], source, target)[name]
        self.whole = True
        """False if a sentence failed on some path. Such a ranking is used once, and not kept."""
        self._computed: list[Standing] = []

    def on(self, corpus: Corpus) -> Selection | None:
        """None if a dry run finds it missing."""
        plan, settings, workspace = self.plan, self.plan.settings, self.plan.workspace
        decoding = key_settings(settings, PATHS, workspace.models.weights)
        recipe = SelectRecipe(
            method="exhaustive" if settings.exhaustive else "race",
            decoding=decoding | {"model": workspace.models.description(settings)},
            metric=self.metric.recipe.model_dump(mode="json"),
            top=None if settings.exhaustive else settings.select_top,
        )
        item = {"direction": plan.direction, "paths": self.paths, "corpus": corpus.fingerprint}
        dispatch = Dispatch(
            arrow(plan.source, plan.target),
            compute=lambda _: [self._compute(corpus)],
            stand_in=lambda _: self._count_at_most(corpus),
        )
        # Selecting is no part of the cost of the system that happened to ask first.
        seconds, tokens = dict(workspace.cache.seconds_used), dict(workspace.cache.tokens_used)
        [row] = workspace.cache.rows(SELECT, recipe, [item], dispatch)
        workspace.cache.seconds_used, workspace.cache.tokens_used = seconds, tokens
        ranking = self._computed if isinstance(row, Failure) else _standings(row)
        if not ranking:
            return None
        return Selection(
            plan.direction,
            corpus.name,
            settings.select_metric,
            self.metric.signature,
            settings.exhaustive,
            settings.select_top,
            len(corpus.sources),
            ranking,
        )

    def _compute(self, corpus: Corpus) -> Row:
        plan, settings = self.plan, self.plan.settings
        given = self.paths, len(corpus.sources), partial(self._measure, corpus), self.metric.scores
        if settings.exhaustive:
            work = partial(rank_exhaustively, *given)
        else:
            work = partial(race, *given, settings.select_top)
        label = f"select {arrow(plan.source, plan.target)}"
        self._computed = plan.workspace.runner.call(SELECT.name, label, work)
        if not self.whole:
            return Failure("some sentences failed and scored as empty, so the ranking is not kept")
        return {"ranking": [asdict(standing) for standing in self._computed]}

    def _count_at_most(self, corpus: Corpus) -> Row:
        if not self.plan.settings.exhaustive:
            self.plan.workspace.note(
                "The selection is counted as if exhaustive. Racing will need less."
            )
        self._measure(corpus, self.paths, range(len(corpus.sources)))
        return NOT_COMPUTED

    def _measure(self, corpus: Corpus, paths: Sequence[str], numbers: Sequence[int]) -> list[Table]:
        """All the paths translate together, so that even a short round fills the batches."""
        workspace, label = self.plan.workspace, f"selecting among {len(paths)} paths"
        lines = [(corpus.sources[number], corpus.references[number]) for number in numbers]
        # The whole selection is counted as every path on every line.
        count = len(self.paths) * len(corpus.sources) / len(paths)
        parts: list[list[Table]] = []  # [window][path]
        for own in workspace.windows(lines, count, "select", lambda line: line[0], label):
            window = Window(self.plan, self._needs, [Item(text) for text, _ in own])
            while sentences := window.wanted():
                window.take(sentences, self._paths(sentences, paths))
            segments, references = window.segments(), [reference for _, reference in own]
            outputs = [one for path in paths for one in path_outputs(segments, references, path)]
            parts.append(np.vsplit(table_of(workspace, self.metric, outputs), len(paths)))
        return [np.vstack(tables) for tables in zip(*parts, strict=True)]

    def _paths(self, sentences: list[Sentence], paths: Sequence[str]) -> list[SentenceResult]:
        plan, texts = self.plan, [sentence.text for sentence in sentences]
        found = path_candidates(plan, texts, views_of(plan, sentences, paths))
        if any(len(candidates) < len(paths) for candidates in found):
            self.whole = False
            if not any(found) and plan.workspace.cache.first_failure:
                raise RunFailed(
                    f"No sentence could be translated. {plan.workspace.cache.first_failure.reason}"
                )
        return [
            SentenceResult(text, text, DIRECT, candidates=candidates)
            for text, candidates in zip(texts, found, strict=True)
        ]


def _standings(row: Json) -> list[Standing]:
    return [Standing(**standing) for standing in row["ranking"]]
