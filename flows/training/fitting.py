"""Running the training task, and what a `train` command gives back."""

from dataclasses import dataclass
from pathlib import Path

from ...core.languages import arrow
from ...core.recipes import Weights
from ...core.records import Json
from ...core.settings.training import TrainingSettings
from ...core.training import Example, TrainingCard, TrainingPlan, read_seen, sentence_hash
from ...runtime.cards import folder_of
from ...storage.training_folder import TrainingFolder
from ...tasks import train as task
from ..stages.job import Job
from .monitor import RunMonitor


@dataclass(frozen=True)
class Training:
    """The result of `train`."""

    folder: Path
    """`out`, which for `ranker` is a file."""
    card: Json | None
    """What the new model's `training.json`, or the ranker's file, holds; None after a dry run."""
    summary: Json
    """What `--summary` writes."""


def fit(
    job: Job,
    plan: TrainingPlan,
    training: TrainingSettings,
    base: Weights,
    examples: tuple[list[Example], list[Example]],
    folder: TrainingFolder,
    sources: list[str],
) -> TrainingCard:
    """Train or resume in a claimed folder, and publish there. `sources` are recorded as seen."""
    monitor, (train, valid) = RunMonitor(job, plan.method), examples
    inputs = task.TrainingInputs(
        plan=plan,
        settings=training,
        base=base,
        train=train,
        valid=valid,
        beam=job.settings.beam,
        checkpoints=folder.checkpoints,
        out=folder.staging,
    )
    name = f"train {plan.method} {arrow(job.source, job.target)}"
    best, history = job.run.runner.call(task.train, name, inputs, job.runtime, monitor)
    monitor.finished(best, history)
    card = TrainingCard(
        **dict(plan),
        validation=best,
        history=history,
        bleu_signature=monitor.signature,
        files=folder.staged_files(),
    )
    folder.publish(card, read_seen(folder_of(base)) | set(map(sentence_hash, sources)))
    return card
