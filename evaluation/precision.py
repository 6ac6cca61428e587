"""Comparing precisions on a user's own model and text."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.languages import arrow
from ..core.records import Json
from ..core.settings.load import load_settings, revise
from ..flows.tracking.outcome import Request, flow, running
from ..formats import open_document, read_lines
from ..models.loaded import unload_all
from ..pipeline.plan import Plan
from ..pipeline.run import Run
from ..pipeline.stages.score import build_metrics, table_of, total_score
from ..pipeline.strategies import prepare_strategy
from ..pipeline.translator import translate_stream
from ..storage.evaluations import Output

PRECISIONS = ("fp32", "bf16", "int8", "int8-screened")
# Smaller models have too few tokens for screening to save time.
_LEAST_SCREENED_PARAMETERS = 100_000_000


@dataclass(frozen=True)
class _Trial:
    translations: list[str]
    seconds: float


def compare_precisions(
    path: Path, source: str, target: str, ref: Path | None, segments: int, **given: Any
) -> list[Json]:
    """A row per precision: its time, and its output against fp32's and against the reference."""
    return precision_flow.start(PrecisionRequest(path, source, target, ref, segments, **given))


@flow(name="pivotmt-precision")
def precision_flow(input: str, source: str, target: str, settings: Json) -> list[Json]:
    """Translate the same text in each precision."""
    with running(PrecisionRequest, locals()) as request:
        plan, texts = request.plan, request.texts
        is_large = plan.uses_model and plan.facts.parameters >= _LEAST_SCREENED_PARAMETERS
        names, trials = PRECISIONS if is_large else PRECISIONS[:-1], {}
        for name in names:
            with plan.run.progress.part(1, len(names), name):
                if trial := _try(plan, name, texts):
                    trials[name] = trial
        exact = trials["fp32"].translations
        return [
            {
                "precision": name,
                "auto": name == plan.model.precision,
                "seconds_per_segment": round(trial.seconds / len(texts), 4),
                "same_as_fp32": sum(map(str.__eq__, trial.translations, exact)) / len(texts),
                "chrf++_against_fp32": request.score("chrf++", trial, exact),
                **{one: request.score(one, trial, request.references) for one in request.metrics},
            }
            for name, trial in trials.items()
        ]


class PrecisionRequest(Request):
    def __init__(
        self,
        input: Path,
        source: str,
        target: str,
        ref: Path | None = None,
        segments: int = 100,
        **given: Any,
    ) -> None:
        settings = load_settings(given, "precision")
        self.run = Run("precision", settings)
        self.plan = plan = Plan(self.run, revise(settings, precision="auto"), source, target)
        document = open_document(input, settings, plan.source)
        self.references = references = read_lines(ref, language=plan.target) if ref else None
        if references is not None and len(references) != document.count:
            raise InputError(f"{input} has {document.count} segments, but {ref} {len(references)}.")
        self.texts = list(islice(document.segments(), max(segments, 0)))
        if not self.texts or settings.dry_run:
            raise InputError(
                "There is nothing to compare. Give some text, and leave out --dry-run."
            )
        prepare_strategy(plan)
        if plan.uses_model:
            plan.require_tokens("Comparing precisions")
        self.metrics = build_metrics(
            self.run, settings, ["bleu", "chrf++"], plan.source, plan.target
        )
        self.name = f"precision {arrow(plan.source, plan.target)}"
        self.parameters = {"input": str(input), "source": plan.source, "target": plan.target}

    def score(self, name: str, trial: _Trial, against: list[str] | None) -> float | None:
        if not against:
            return None
        metric, outputs = self.metrics[name], map(Output, self.texts, trial.translations, against)
        return round(total_score(metric, table_of(self.run, metric, list(outputs))), 2)


def _try(shared: Plan, precision: str, texts: list[str]) -> _Trial | None:
    """None if this model or device cannot run in the precision."""
    run = shared.run
    plan = shared.revised(precision=precision)
    unload_all()  # Several copies of a large model may not fit.
    before = sum(run.cache.seconds_used.values())
    try:
        strategy = prepare_strategy(plan)
        segments = list(translate_stream(plan, strategy, texts, len(texts), system=precision))
    except InputError as error:
        if precision == "fp32":
            raise
        run.note(f"Skipping {precision}: {error}")
        return None
    finally:
        unload_all()
    seconds = sum(run.cache.seconds_used.values()) - before
    return _Trial([segment.translation for segment in segments], seconds)
