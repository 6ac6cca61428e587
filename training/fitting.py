"""Running the training task, and what a `train` command gives back."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..core.languages import arrow
from ..core.recipes import Weights
from ..core.records import Json
from ..core.settings.training import TrainingSettings
from ..core.training import Example, TrainingCard, TrainingSpec, read_seen, sentence_hash
from ..pipeline.cards import folder_of
from ..pipeline.plan import Plan
from ..storage.training_folder import TrainingFolder
from ..storage.weights import local_folder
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
    plan: Plan,
    spec: TrainingSpec,
    training: TrainingSettings,
    base: Weights,
    examples: tuple[list[Example], list[Example]],
    folder: TrainingFolder,
    sources: list[str],
) -> TrainingCard:
    """Train or resume in a claimed folder, and publish there. `sources` are recorded as seen."""
    from .trainers.base import TrainingSetup
    from .trainers.work import train

    monitor = RunMonitor(plan, spec.method)
    setup = TrainingSetup(local_folder(base), spec, training, plan.runtime, plan.settings.beam)
    work = partial(train, setup, examples, folder.checkpoints, folder.staging, monitor)
    name = f"train {spec.method} {arrow(plan.source, plan.target)}"
    best, history = plan.workspace.runner.call("train", name, work)
    monitor.finished(best, history)
    card = TrainingCard(
        **dict(spec),
        validation=best,
        history=history,
        bleu_signature=monitor.signature,
        files=folder.staged_files(),
    )
    folder.publish(card, read_seen(folder_of(base)) | set(map(sentence_hash, sources)))
    return card
