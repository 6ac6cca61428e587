"""Fit the weights of `auto`'s score to one direction, from references."""

from collections.abc import Callable
from itertools import accumulate
from operator import add
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError, RunFailed
from ..core.languages import arrow, resolve_direction
from ..core.records import Sentence
from ..core.score_weights import FREE_FEATURES, Coefficients, Feature, Features, RankerFile
from ..core.settings.load import load_settings, revise, taking_lines_as_they_are
from ..formats import check_output_name
from ..formats.corpora import Corpus
from ..pipeline.needs import Needs, require_direct, require_scores
from ..pipeline.plan import Plan
from ..pipeline.prepared import Prepared
from ..pipeline.results import PathLike, as_path, check_outputs, finish
from ..pipeline.run import NewRun
from ..pipeline.stages.score import build_metrics, segment_scores, table_of, total_score
from ..pipeline.strategies.auto import EFFORTS
from ..pipeline.strategies.judging import shortlisted
from ..storage.evaluations import Output
from ..storage.upkeep.readings import files_read
from ..storage.user_files import write_user_file
from .coefficients import Array, choices, cross_validated_choices, fit_coefficients
from .data import load_pairs
from .examples import cleaner
from .fitting import Training

FEWEST_SENTENCES = 20

Shortlists = list[tuple[Sentence, dict[str, Features]]]


def fit_ranker(
    new_run: NewRun,
    *,
    source: str,
    target: str,
    out: PathLike,
    summary: PathLike | None = None,
    train: PathLike | None = None,
    **given: Any,
) -> Training:
    if train is None:
        raise InputError("`train ranker` needs --train, a corpus with references.")
    # Lines are taken as `evaluate` takes them, so that its rows serve here.
    settings = taking_lines_as_they_are(load_settings(given, "train ranker"))
    settings = revise(settings, strategy="auto")
    source, target = resolve_direction(source, target)
    out, summary, card = Path(out).expanduser(), as_path(summary, "summary"), None
    plan = Plan(run := new_run("train", settings), settings, source, target)
    corpus = load_pairs(plan, str(train), "dev", settings.limit)
    check_outputs(settings, corpus.files, out=out, summary=summary)
    check_output_name(out, "json")
    fitting = _Fitting(plan, corpus)
    parameters = {"source": source, "target": target, "train": str(train), "out": str(out)}

    with run.recorded(
        f"train ranker {arrow(source, target)}", parameters | files_read(corpus.files)
    ):
        shortlists = fitting.shortlists()
        if not settings.dry_run:
            file = fitting.fit(shortlists)
            with write_user_file(run.database, out, run.note) as written:
                written.write(file.model_dump_json(indent=2).encode() + b"\n")
            run.extras["ranker"] = card = file.model_dump()
        finish(run, summary)
    return Training(out, card, run.summary())


class _Fitting:
    def __init__(self, plan: Plan, corpus: Corpus) -> None:
        self.plan, self.workspace = plan, plan.workspace
        self.effort = EFFORTS[plan.settings.effort]
        self.names: list[Feature] = [*self.effort.weights, *FREE_FEATURES]
        self.prepared = Prepared(plan, self._prepare)
        # Copies of a sentence in two folds would flatter the cross-validation.
        pairs = dict(
            zip(map(cleaner(plan, plan.facts), corpus.sources), corpus.references, strict=True)
        )
        self.sentences = [Sentence(*pair) for pair in pairs.items()]
        if len(pairs) < FEWEST_SENTENCES:
            raise InputError(
                f"{corpus.name} has only {len(pairs)} different sentences. Give at least "
                f"{FEWEST_SENTENCES}; a few hundred are better."
            )
        self.metrics = build_metrics(
            self.workspace, plan.settings, ["bleu", "chrf++"], plan.source, plan.target
        )

    def _prepare(
        self, plan: Plan
    ) -> tuple[Callable[[list[Sentence]], list[dict[str, Features]]], Needs]:
        def features(sentences: list[Sentence]) -> list[dict[str, Features]]:
            gathered = self.effort.gather(plan, sentences)
            return shortlisted(plan, gathered, self.effort.breadth, self.names)

        return features, require_scores(plan, "`train ranker`") | require_direct(plan)

    def shortlists(self) -> Shortlists:
        """The texts that `auto` would choose among, with their features."""
        found, count = [], len(self.sentences)
        for window in self.workspace.windows(self.sentences, count, "auto", lambda one: one.text):
            features = self.prepared.ready.function(window)
            found += [pair for pair in zip(window, features, strict=True) if pair[1]]
        if failure := self.workspace.cache.first_failure:
            raise RunFailed(f"Some rows failed: {failure.reason}. Run again; the rest are cached.")
        return found

    def fit(self, shortlists: Shortlists) -> RankerFile:
        plan, defaults = self.plan, self.effort.weights
        features = [
            np.array([[values[name] for name in self.names] for values in own.values()])
            for _, own in shortlists
        ]
        outputs = [Output(s.text, text, s.reference or "") for s, own in shortlists for text in own]
        tables = {
            name: table_of(self.workspace, one, outputs) for name, one in self.metrics.items()
        }
        scores = [segment_scores(self.metrics[name], table) for name, table in tables.items()]
        starts = [0, *accumulate(map(len, features))]  # Where each sentence's rows begin.
        qualities = np.split(np.mean(scores, 0), starts[1:-1])

        def totals(chosen: list[int]) -> dict[str, float]:
            rows = list(map(add, starts, chosen))
            return {
                name: round(total_score(self.metrics[name], table[rows]), 2)
                for name, table in tables.items()
            }

        before = totals(choices(features, np.array([defaults.get(n, 0) for n in self.names])))
        after = totals(cross_validated_choices(features, qualities))
        is_gain = all(after[name] > before[name] for name in before)
        return RankerFile(
            source=plan.source,
            target=plan.target,
            model=plan.settings.model,
            model_fingerprint=plan.model.weights.fingerprint,
            effort=plan.settings.effort,
            weights=self._scaled(fit_coefficients(features, qualities)) if is_gain else defaults,
            learnt=is_gain,
            cross_validation={"sentences": len(features), "default": before, "fitted": after},
        )

    def _scaled(self, weights: Array) -> Coefficients:
        """Scale the weights like the defaults, to make them comparable. No choice changes."""
        scale = np.abs(weights[: len(self.effort.weights)]).sum() or 1.0
        return dict(zip(self.names, (weights / scale).round(4).tolist(), strict=True))
