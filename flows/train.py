"""Fine-tune the direct model, or train a merger."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.languages import arrow
from ..core.records import Json
from ..core.settings.load import load_settings
from ..core.settings.training import TrainingSettings, split_training_settings
from ..core.training import Example, Method, TrainingCard, read_seen, sentence_hash
from ..runtime.cards import folder_of
from ..runtime.results import PathLike, as_path, check_outputs, finish
from ..runtime.run import Run
from ..storage.training_folder import TrainingFolder
from ..tasks import train as task
from .stages.job import Job, resolve_direction
from .stages.rank import prepare_ranked
from .strategies.trained import trice_job
from .training.data import load_data
from .training.examples import build_examples
from .training.leakage import candidate_models, note_apparent_leakage, note_recorded_leakage
from .training.monitor import RunMonitor
from .training.plan import make_plan, reads_candidates, with_defaults

logger = logging.getLogger("pivotmt")


@dataclass(frozen=True)
class Training:
    """The result of `train`."""

    folder: Path
    card: Json | None
    """What the folder's `training.json` holds; None after a dry run."""
    summary: Json
    """What `--summary` writes."""


def train(
    method: Method,
    *,
    source: str,
    target: str,
    train: PathLike,
    out: PathLike,
    summary: PathLike | None = None,
    **settings: Any,
) -> Training:
    """Train `direct`, `fid`, `trice` or `llm` on the corpus `train`, into the folder `out`.

    `settings` are the command line's options in snake case, such as `valid="val.{lang}"`. The same
    call again resumes an interrupted training, and leaves a finished one as it is.

    Raises `InputError` for bad data or settings, before any training, and `RunFailed` otherwise.
    """
    training, shared = split_training_settings(settings | {"train": train})
    training = with_defaults(method, training)
    resolved = load_settings(shared)
    source, target = resolve_direction(source, target)
    summary = as_path(summary)
    check_outputs(resolved, [], summary=summary)
    run = Run("train", resolved)
    folder = TrainingFolder(Path(out).expanduser())
    course = _Course(Job(run, resolved, source, target), method, training, folder)

    def body() -> Json | None:
        card = course.complete()
        run.extras["validation"] = card and card.validation.model_dump()
        finish(run, summary)
        return card and card.model_dump()

    shown = {"method": method, "source": source, "target": target, "out": str(folder.path)}
    name = f"train {method} {arrow(source, target)}"
    card = run.execute(name, body, shown | training.model_dump(mode="json"))
    return Training(folder.path, card, run.summary())


class _Course:
    """One training. Creating it makes every check; `complete` does the long work."""

    def __init__(
        self, job: Job, method: Method, training: TrainingSettings, folder: TrainingFolder
    ) -> None:
        self.training, self.folder = training, folder
        self.train, self.valid = load_data(job, training)
        self.job = job = trice_job(job) if method == "trice" else job
        self.ranked = prepare_ranked(job) if reads_candidates(method, training) else None
        self.plan, self.base = make_plan(job, method, training, self.train, self.valid)
        for name in (self.plan.base, *candidate_models(job)):
            if Path(job.run.models.weights(name).location) == folder.path.resolve():
                raise InputError(
                    f"--out is {name}, a model that this training reads. Name another."
                )
        self.finished = folder.check(self.plan, training.overwrite)
        self.monitor = RunMonitor(job, method)
        note_recorded_leakage(job, self.train)

    def complete(self) -> TrainingCard | None:
        if self.finished:
            logger.info(f"{self.folder.path} is already trained. --overwrite trains it again.")
            return self.finished
        if self.job.settings.dry_run:
            train, valid = self._examples()
            logger.info(f"Would train on {len(train):,} pairs, and validate on {len(valid):,}.")
            return None
        with self.folder.claim(self.plan, self.training.overwrite):
            card = self._train(*self._examples())
            seen = read_seen(folder_of(self.base)) | set(map(sentence_hash, self.train.sources))
            self.folder.publish(card, seen)
        return card

    def _examples(self) -> tuple[list[Example], list[Example]]:
        train, valid = (
            build_examples(self.job, corpus, self.ranked, self.plan.family)
            for corpus in (self.train, self.valid)
        )
        if not self.job.settings.dry_run:
            note_apparent_leakage(self.job, train, valid, self.monitor.bleu)
        return train.examples, valid.examples

    def _train(self, train: list[Example], valid: list[Example]) -> TrainingCard:
        request = task.TrainingRequest(
            plan=self.plan,
            settings=self.training,
            base=self.base,
            train=train,
            valid=valid,
            beam=self.job.settings.beam,
            checkpoints=self.folder.checkpoints,
            out=self.folder.staging,
        )
        best, history = task.train(request, self.job.runtime, self.monitor)
        self.monitor.finished(best, history)
        return TrainingCard(
            **dict(self.plan),
            validation=best,
            history=history,
            bleu_signature=self.monitor.signature,
            files=self.folder.staged_files(),
        )
