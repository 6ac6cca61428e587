"""Fine-tune the direct model, or train a merger."""

import logging
from pathlib import Path
from typing import Any, Literal

from ..core.errors import InputError
from ..core.languages import arrow
from ..core.records import Json
from ..core.settings.load import load_settings
from ..core.settings.training import split_training_settings
from ..core.training import Example, Method
from ..flows.tracking.outcome import Request, flow, running
from ..pipeline.plan import Plan, resolve_direction
from ..pipeline.results import PathLike, as_path, check_outputs, finish
from ..pipeline.run import Run
from ..pipeline.stages.rank import prepare_ranked
from ..pipeline.strategies.trained import trice_plan
from ..storage.training_folder import TrainingFolder
from .data import load_data
from .distil import DistilRequest, distil_flow
from .examples import build_examples
from .fit_ranker import RankerRequest, ranker_flow
from .fitting import Training, fit
from .leakage import candidate_models, note_apparent_leakage, note_recorded_leakage
from .monitor import RunMonitor
from .plan import make_plan, reads_candidates, with_defaults

logger = logging.getLogger("pivotmt")


def train(
    method: Method | Literal["ranker"],
    *,
    source: str,
    target: str,
    out: PathLike,
    train: PathLike | None = None,
    text: PathLike | None = None,
    summary: PathLike | None = None,
    **settings: Any,
) -> Training:
    """Train `direct`, `fid`, `trice` or `llm` on the corpus `train`, into the folder `out`.

    `distil` learns from the document or folder `text` instead. `ranker` writes the file `out`.

    `settings` are the command line's options in snake case, such as `valid="val.{lang}"`. The same
    call again resumes an interrupted training, and leaves a finished one as it is.

    Raises `InputError` for bad data or settings, before any training, and `RunFailed` otherwise.
    """
    if method == "distil":
        request = DistilRequest(text, out, source, target, summary, train=train, **settings)
        return distil_flow.start(request)
    settings |= {"train": train} | ({} if text is None else {"text": text})
    if method == "ranker":
        return ranker_flow.start(RankerRequest(source, target, out, summary, **settings))
    request = TrainRequest(method, source, target, out, summary, **settings)
    return train_flow.start(request)


@flow(name="pivotmt-train")
def train_flow(method: str, source: str, target: str, out: str, settings: Json) -> Training:
    """Fine-tune the direct model, or train a merger."""
    with running(TrainRequest, locals()) as request:
        run, folder, card = request.run, request.folder, request.finished
        if card:
            logger.info(f"{folder.path} is already trained. --overwrite trains it again.")
        elif run.settings.dry_run:
            train, valid = request.examples()
            logger.info(f"Would train on {len(train):,} pairs, and validate on {len(valid):,}.")
        else:
            with folder.claim(request.training_plan, request.training.overwrite):
                with run.progress.part(1 if request.ranked else 0, 2):
                    examples = request.examples()
                with run.progress.part(1, 1):
                    start = request.plan, request.training_plan, request.training, request.base
                    card = fit(*start, examples, folder, request.train.sources)
        run.extras["validation"] = card and card.validation.model_dump()
        finish(run, request.summary)
    return Training(folder.path, card and card.model_dump(), run.summary())


class TrainRequest(Request):
    def __init__(
        self,
        method: Method,
        source: str,
        target: str,
        out: PathLike,
        summary: PathLike | None = None,
        **given: Any,
    ) -> None:
        training, shared = split_training_settings(given)
        self.training = training = with_defaults(method, training)
        settings = load_settings(shared, f"train {method}")
        source, target = resolve_direction(source, target)
        self.summary = as_path(summary)
        self.run = Run("train", settings)
        self.folder = folder = TrainingFolder(Path(out).expanduser())
        self.name = f"train {method} {arrow(source, target)}"
        shown = {"method": method, "source": source, "target": target, "out": str(folder.path)}
        self.parameters = shown | training.model_dump(mode="json")
        plan = Plan(self.run, settings, source, target)
        self.train, self.valid = load_data(plan, training)
        check_outputs(settings, [*self.train.files, *self.valid.files], summary=self.summary)
        self.plan = plan = trice_plan(plan) if method == "trice" else plan
        self.ranked = prepare_ranked(plan) if reads_candidates(method, training) else None
        self.training_plan, self.base = make_plan(plan, method, training, self.train, self.valid)
        for name in (self.training_plan.base, *candidate_models(plan)):
            if Path(plan.run.models.weights(name).location) == folder.path.resolve():
                raise InputError(
                    f"--out is {name}, a model that this training reads. Name another."
                )
        self.finished = folder.check(self.training_plan, training.overwrite)
        self.monitor = RunMonitor(plan, method)
        note_recorded_leakage(plan, self.train)

    def examples(self) -> tuple[list[Example], list[Example]]:
        built, pairs = [], len(self.train.sources) + len(self.valid.sources)
        family = self.training_plan.family
        unknown = (
            self.run.models.facts(self.training_plan.base, family).unknown_marks if family else None
        )
        for corpus in (self.train, self.valid):
            with self.run.progress.part(len(corpus.sources), pairs):
                built.append(build_examples(self.plan, corpus, self.ranked, family, unknown))
        train, valid = built
        if not self.plan.settings.dry_run:
            note_apparent_leakage(self.plan, train, valid, self.monitor.bleu)
        return train.examples, valid.examples
