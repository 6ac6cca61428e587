"""Fit the weights of `auto`'s score to one direction, from references."""

from itertools import accumulate
from operator import add
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError, RunFailed
from ..core.languages import arrow
from ..core.records import DIRECT, Json, Sentence
from ..core.score_weights import FREE_FEATURES, Feature, Features, RankerFile, ScoreWeights
from ..core.settings.load import load_settings, revise, taking_lines_as_they_are
from ..flows.tracking.outcome import Request, flow, running
from ..formats import check_output_name
from ..pipeline.plan import Plan
from ..pipeline.results import PathLike, as_path, check_outputs, finish
from ..pipeline.run import Run
from ..pipeline.stages.score import build_metrics, segment_scores, table_of, total_score
from ..pipeline.strategies.auto import EFFORTS
from ..pipeline.strategies.judging import shortlisted
from ..pipeline.translator import windows
from ..storage.evaluations import Output
from ..storage.user_files import write_user_file
from .data import load_pairs
from .examples import cleaner
from .fitting import Training
from .weight_fitting import Array, choices, cross_validated_choices, fit_weights

FEWEST_SENTENCES = 20

Shortlists = list[tuple[Sentence, dict[str, Features]]]


@flow(name="pivotmt-train-ranker")
def ranker_flow(source: str, target: str, train: str, out: str, settings: Json) -> Training:
    """Fit the weights of auto's score to one direction."""
    with running(RankerRequest, locals()) as request:
        run, card = request.run, None
        shortlists = request.shortlists()
        if not run.settings.dry_run:
            file = request.fit(shortlists)
            with write_user_file(run.database, request.out, run.note) as written:
                written.write(file.model_dump_json(indent=2).encode() + b"\n")
            run.extras["ranker"] = card = file.model_dump()
        finish(run, request.summary)
    return Training(request.out, card, run.summary())


class RankerRequest(Request):
    def __init__(
        self,
        source: str,
        target: str,
        out: PathLike,
        summary: PathLike | None = None,
        train: PathLike | None = None,
        **given: Any,
    ) -> None:
        if train is None:
            raise InputError("`train ranker` needs --train, a corpus with references.")
        # As `evaluate` does, so that its rows serve here.
        settings = taking_lines_as_they_are(load_settings(given, "train ranker"))
        settings = revise(settings, strategy="auto")
        self.out, self.summary = Path(out).expanduser(), as_path(summary, "summary")
        self.run = Run("train", settings)
        self.plan = plan = Plan(self.run, settings, source, target)
        corpus = load_pairs(plan, str(train), "dev", settings.limit)
        check_outputs(settings, corpus.files, out=self.out, summary=self.summary)
        check_output_name(self.out, "json")
        plan.require_scores("`train ranker`")
        plan.direct.require_paths([DIRECT])
        clean = cleaner(plan, plan.facts.family, plan.facts.unknown_marks)
        # Copies of a sentence in two folds would flatter the cross-validation.
        pairs = dict(zip(map(clean, corpus.sources), corpus.references, strict=True))
        self.sentences = [Sentence(*pair) for pair in pairs.items()]
        if len(pairs) < FEWEST_SENTENCES:
            raise InputError(
                f"{corpus.name} has only {len(pairs)} different sentences. Give at least "
                f"{FEWEST_SENTENCES}; a few hundred are better."
            )
        self.effort = EFFORTS[settings.effort]
        self.names: list[Feature] = [*self.effort.weights, *FREE_FEATURES]
        self.metrics = build_metrics(
            self.run, settings, ["bleu", "chrf++"], plan.source, plan.target
        )
        self.name = f"train ranker {arrow(plan.source, plan.target)}"
        places = {"train": str(train), "out": str(self.out)}
        self.parameters = {"source": plan.source, "target": plan.target} | places

    def shortlists(self) -> Shortlists:
        """The texts that `auto` would choose among, with their features."""
        plan, found = self.plan, []
        for window in windows(self.sentences, lambda sentence: sentence.text):
            with self.run.progress.part(len(window), len(self.sentences), kind="auto"):
                gathered = self.effort.gather(plan, window)
                features = shortlisted(plan, gathered, self.effort.breadth, self.names)
            self.run.flush()
            found += [pair for pair in zip(window, features, strict=True) if pair[1]]
        if failure := self.run.cache.first_failure:
            raise RunFailed(f"Some rows failed: {failure.reason}. Run again; the rest are cached.")
        return found

    def fit(self, shortlists: Shortlists) -> RankerFile:
        plan, defaults = self.plan, self.effort.weights
        features = [
            np.array([[values[name] for name in self.names] for values in own.values()])
            for _, own in shortlists
        ]
        outputs = [Output(s.text, text, s.reference or "") for s, own in shortlists for text in own]
        tables = {name: table_of(self.run, one, outputs) for name, one in self.metrics.items()}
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
            weights=self._scaled(fit_weights(features, qualities)) if is_gain else defaults,
            learnt=is_gain,
            cross_validation={"sentences": len(features), "default": before, "fitted": after},
        )

    def _scaled(self, weights: Array) -> ScoreWeights:
        """To the size of the defaults, so that the two can be compared. It changes no choice."""
        scale = np.abs(weights[: len(self.effort.weights)]).sum() or 1.0
        return dict(zip(self.names, (weights / scale).round(4).tolist(), strict=True))
