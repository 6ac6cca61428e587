"""Comparing precisions on a user's own model and text."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.languages import arrow
from ..core.records import Json
from ..core.settings.load import load_settings, revise
from ..runtime.run import Run
from ..storage.documents import open_document, read_lines
from ..storage.evaluations import Output
from ..tasks.loaded import unload_all
from .stages.job import Job
from .stages.score import build_metrics, table_of, total_score
from .stages.windows import translate_stream
from .strategies import prepare_strategy
from .translate import warm_up

PRECISIONS = ("fp32", "bf16", "int8")


@dataclass(frozen=True)
class _Trial:
    translations: list[str]
    seconds: float


def compare_precisions(
    path: Path, source: str, target: str, ref: Path | None, segments: int, **given: Any
) -> list[Json]:
    """A row per precision: its time, and its output against fp32's and against the reference."""
    settings = load_settings(given)
    run = Run("precision", settings)
    job = Job(run, revise(settings, precision="auto"), source, target)
    document = open_document(path, settings, job.source)
    references = read_lines(ref, language=job.target) if ref else None
    if references is not None and len(references) != document.count:
        raise InputError(f"{path} has {document.count} segments, but {ref} {len(references)}.")
    texts = list(islice(document.segments(), max(segments, 0)))
    if not texts or settings.dry_run:
        raise InputError("There is nothing to compare. Give some text, and leave out --dry-run.")
    prepare_strategy(job)
    metrics = build_metrics(run, settings, ["bleu", "chrf++"], job.source, job.target)

    def score(name: str, trial: _Trial, against: list[str]) -> float:
        outputs = list(map(Output, texts, trial.translations, against))
        return round(total_score(metrics[name], table_of(run, metrics[name], outputs)), 2)

    def body() -> list[Json]:
        trials = {name: trial for name in PRECISIONS if (trial := _try(job, name, texts))}
        exact = trials["fp32"].translations
        return [
            {
                "precision": name,
                "auto": name == job.model.precision,
                "seconds_per_segment": round(trial.seconds / len(texts), 4),
                "same_as_fp32": sum(map(str.__eq__, trial.translations, exact)) / len(texts),
                "chrf++_against_fp32": score("chrf++", trial, exact),
                **{
                    name: score(name, trial, references) if references else None for name in metrics
                },
            }
            for name, trial in trials.items()
        ]

    return run.execute(f"precision {arrow(job.source, job.target)}", body, {"input": str(path)})


def _try(shared: Job, precision: str, texts: list[str]) -> _Trial | None:
    """None if this model or device cannot run in the precision."""
    run = shared.run
    job = shared.revised(precision=precision)
    before = sum(run.seconds_used.values())
    try:
        strategy = prepare_strategy(job)
        warm_up(job, texts)  # So that loading is no part of the time.
        segments = list(translate_stream(job, strategy, texts, len(texts), system=precision))
    except InputError as error:
        if precision == "fp32":
            raise
        run.note(f"Skipping {precision}: {error}")
        return None
    finally:
        unload_all()  # Three copies of a large model may not fit.
    seconds = sum(run.seconds_used.values()) - before
    return _Trial([segment.translation for segment in segments], seconds)
