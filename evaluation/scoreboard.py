"""The part that `evaluate` and `score` share: recording directions, and concluding the run."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ..core.errors import RunFailed
from ..core.evaluation import Comparison, Score, SystemRecord
from ..core.records import Json
from ..formats.exports import as_markdown_text, to_markdown
from ..pipeline.results import finish
from ..pipeline.run import Run
from ..pipeline.stages.score import Metrics
from ..storage.evaluations import store_comparisons, store_results
from .published import read_published
from .regression import compare, correct_together
from .report.tables import comparison_tables, model_mean_tables, score_tables
from .report.verdict import since_previous_run, winner
from .reports import publish_report
from .scoring import Scored, side_by_side

REGRESSION_EVENT = "pivotmt.regression"


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate` or `score`."""

    summary: Json
    """What `--summary` writes."""
    scores: list[Score]
    """One for each direction, system and metric. A dry run has none."""
    systems: list[SystemRecord]
    """One for each direction and system: its settings, cost and segments' scores."""
    comparisons: list[Comparison]
    """One for each direction and system that the experiment has run before."""


class EvaluationFailed(RunFailed):
    """A direction failed, a score regressed or `--strict` objected. What was scored is stored."""

    def __init__(self, message: str, evaluation: Evaluation | None = None) -> None:
        super().__init__(message)
        self.evaluation = evaluation


class Scoreboard:
    """Stores each direction as soon as it is done, so that a later failure cannot lose it."""

    def __init__(self, run: Run, experiment: str | None) -> None:
        self.run = run
        self.experiment = experiment
        self.published = read_published(run.settings.published) if run.settings.published else {}
        self.scores: list[Score] = []
        self.systems: list[SystemRecord] = []
        self.comparisons: list[Comparison] = []

    def add(self, metrics: Metrics, systems: Sequence[Scored]) -> None:
        run = self.run
        if run.settings.dry_run or not systems:
            return
        scores = side_by_side(metrics, systems, self.published)
        if experiment := self.experiment:
            compared = (compare(run, experiment, metrics, scored) for scored in systems)
            self.comparisons += [comparison for comparison in compared if comparison]
        records = [scored.system.record for scored in systems]
        store_results(run.database, run.id, experiment, scores, records)
        self.scores += scores
        self.systems += records
        run.end_window()

    def conclude(
        self, out: Path | None, summary: Path | None, failures: Sequence[str] = ()
    ) -> Evaluation:
        """Publish everything, and only then fail the run if there is a reason to."""
        run, reasons = self.run, []
        if failures:
            run.extras["failures"] = list(failures)
            reasons.append("\n".join(["Some of the evaluation failed:", *failures]))
        if self.scores:
            tables = score_tables(self.scores) + model_mean_tables(self.scores, self.systems)
            best = winner(self.scores, self.systems)
            run.watchers.artifact("scores", to_markdown(tables), as_markdown_text(best))
            drops = self._publish_comparisons()
            if drops and run.settings.fail_on_regression:
                reasons.append(_describe(drops))
            publish_report(run, out, f"{best} {since_previous_run(self.comparisons)}".strip())
        try:
            finish(run, summary)
        except RunFailed as error:
            reasons.append(str(error))
        evaluation = Evaluation(run.summary(), self.scores, self.systems, self.comparisons)
        if reasons:
            raise EvaluationFailed("\n".join(reasons), evaluation)
        return evaluation

    def _publish_comparisons(self) -> list[Json]:
        """Store and publish the changes since the previous run, and return significant drops."""
        run, comparisons = self.run, self.comparisons
        correct_together(comparisons)
        store_comparisons(run.database, run.id, comparisons)
        run.extras["comparisons"] = [asdict(comparison) for comparison in comparisons]
        if comparisons:
            changes = to_markdown(comparison_tables(comparisons, self.scores))
            run.watchers.artifact(
                "changes",
                changes or "Nothing changed since the previous run.",
                as_markdown_text(since_previous_run(comparisons)),
            )
        drops = [
            {"system": one.system, "direction": one.direction, "previous_run": one.previous_run}
            | {name: getattr(drop, name) for name in ("metric", "before", "after", "p_value")}
            for one in comparisons
            for drop in one.drops
        ]
        if drops:
            payload = {"experiment": self.experiment, "run": run.id, "drops": drops}
            run.watchers.event(REGRESSION_EVENT, payload)
        return drops


def _describe(drops: list[Json]) -> str:
    lines = [
        "{system} on {direction}: {metric} went from {before:.2f} to {after:.2f}".format(**drop)
        for drop in drops
    ]
    return "\n".join(["Scores got significantly worse, and --fail-on-regression is on:", *lines])
