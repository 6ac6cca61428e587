"""Giving the metric `unfaithful` its judge, which is the same for all of a direction's systems."""

from .. import guards
from ..core.errors import InputError, RunFailed
from ..models.metrics.judged import model_signature
from ..models.metrics.unfaithful import Unfaithful
from ..pipeline.stages.judges import Judges
from ..pipeline.stages.meaning import Pair
from ..pipeline.stages.score import Metrics

UNFAITHFUL = "unfaithful"


def with_judge(metrics: Metrics, judges: Judges | None) -> Metrics:
    """The metrics, without `unfaithful` if nothing can judge. `judges` then says why."""
    metric = metrics.get(UNFAITHFUL)
    if not isinstance(metric, Unfaithful):
        return metrics
    if not (judge := judges and judges.chosen):
        others = {name: one for name, one in metrics.items() if name != UNFAITHFUL}
        if not others:
            raise InputError("The metric unfaithful needs a judge. Name one with --meaning-model.")
        return others
    plan = judge.plan

    def are_unfaithful(pairs: list[Pair]) -> list[bool]:
        worded = [pair for pair in pairs if any(map(str.isalpha, pair[0]))]
        verdicts = judge.verdicts(worded, plan.target)
        if None in verdicts and not plan.settings.dry_run:
            raise RunFailed(f"{judge.name} could not judge a segment. Run again.")
        found = {
            (source, text)
            for (source, text), verdict in zip(worded, verdicts, strict=True)
            if (verdict and verdict.is_unfaithful)
            or UNFAITHFUL in guards.check(source, plan.source, text, plan.target)
        }
        return [pair in found for pair in pairs]

    weights = plan.workspace.models.weights(judge.name)
    metric.signature = f"judge:{model_signature(weights)}"
    metric.judge = are_unfaithful
    return metrics
