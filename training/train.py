"""Fine-tune the direct model, or train a merger."""

import logging
from pathlib import Path
from typing import Any, Literal

from ..core.errors import InputError
from ..core.languages import arrow, resolve_direction
from ..core.settings.load import load_settings
from ..core.settings.training import split_training_settings
from ..core.training import Example, Method
from ..pipeline.plan import Plan
from ..pipeline.prepared import Prepared
from ..pipeline.results import PathLike, as_path, check_outputs, finish
from ..pipeline.run import NewRun
from ..pipeline.stages.rank import prepare_ranked
from ..pipeline.strategies.trained import trice_plan
from ..storage.training_folder import TrainingFolder
from ..storage.upkeep.readings import files_read
from .data import load_data
from .distil import distil
from .examples import build_examples
from .fit_ranker import fit_ranker
from .fitting import Training, fit
from .leakage import candidate_models, note_apparent_leakage, note_recorded_leakage
from .monitor import RunMonitor
from .spec import make_spec, reads_candidates, with_defaults

logger = logging.getLogger("pivotmt")


def train(
    new_run: NewRun,
    method: Method | Literal["ranker"],
    *,
    source: str,
    target: str,
    out: PathLike,
    train: PathLike | None = None,
    text: PathLike | None = None,
    summary: PathLike | None = None,
    **given: Any,
) -> Training:
    """Train `direct`, `fid`, `trice` or `llm` on the corpus `train`, into the folder `out`.

    `distil` learns from the document or folder `text` instead. `ranker` writes the file `out`.

    Other keywords are the command line's options in snake case, such as `valid="val.{lang}"`. The
    same call again resumes an interrupted training, and leaves a finished one as it is.

    Raises `InputError` for bad data or settings, before any training, and `RunFailed` otherwise.
    """
    where: dict[str, Any] = {"source": source, "target": target, "out": out, "summary": summary}
    given |= {"train": train}
    if method == "distil":
        return distil(new_run, input=text, **where, **given)
    given |= {} if text is None else {"text": text}
    if method == "ranker":
        return fit_ranker(new_run, **where, **given)
    return _fine_tune(new_run, method, **where, **given)


def _fine_tune(
    new_run: NewRun,
    method: Method,
    source: str,
    target: str,
    out: PathLike,
    summary: PathLike | None,
    **given: Any,
) -> Training:
    training, shared = split_training_settings(given)
    training = with_defaults(method, training)
    settings = load_settings(shared, f"train {method}")
    source, target = resolve_direction(source, target)
    run, folder = new_run("train", settings), TrainingFolder(Path(out).expanduser())
    plan = Plan(run, settings, source, target)
    train, valid = load_data(plan, training)
    check_outputs(settings, [*train.files, *valid.files], summary=as_path(summary))
    plan = trice_plan(plan) if method == "trice" else plan
    ranked = Prepared(plan, prepare_ranked) if reads_candidates(method, training) else None
    spec, base = make_spec(plan, method, training, train, valid, ranked)
    for name in (spec.base, *candidate_models(ranked)):
        if Path(run.models.weights(name).location) == folder.path.resolve():
            raise InputError(f"--out is {name}, a model that this training reads. Name another.")
    card = folder.check(spec, training.overwrite)
    note_recorded_leakage(run, ranked, train)

    def examples() -> tuple[list[Example], list[Example]]:
        built, family = [], spec.family
        facts = run.models.facts(spec.base, family) if family else None
        for corpus in (train, valid):
            with run.progress.part(len(corpus.sources), len(train.sources) + len(valid.sources)):
                built.append(build_examples(plan, corpus, ranked, facts))
        if not settings.dry_run:
            note_apparent_leakage(run, built[0], built[1], RunMonitor(plan, method).bleu)
        return built[0].examples, built[1].examples

    shown = {"method": method, "source": source, "target": target, "out": str(folder.path)}
    shown |= training.model_dump(mode="json") | files_read([*train.files, *valid.files])
    with run.recorded(f"train {method} {arrow(source, target)}", shown):
        if card:
            logger.info(f"{folder.path} is already trained. --overwrite trains it again.")
        elif settings.dry_run:
            counts = map(len, examples())
            logger.info("Would train on {:,} pairs, and validate on {:,}.".format(*counts))
        else:
            with folder.claim(spec, training.overwrite):
                with run.progress.part(1 if ranked else 0, 2):
                    built = examples()
                with run.progress.part(1, 1):
                    card = fit(plan, spec, training, base, built, folder, train.sources)
        run.extras["validation"] = card and card.validation.model_dump()
        finish(run, as_path(summary))
    return Training(folder.path, card and card.model_dump(), run.summary())
