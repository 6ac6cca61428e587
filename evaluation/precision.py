"""Comparing precisions on a user's own model and text."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.languages import arrow, resolve_direction
from ..core.records import Json
from ..core.settings.load import load_settings, revise
from ..formats import open_document, read_lines
from ..models.loaded import unload_all
from ..pipeline.needs import require_tokens
from ..pipeline.run import NewRun, Run
from ..pipeline.stages.hops import beam_margin
from ..pipeline.stages.score import build_metrics, table_of, total_score
from ..pipeline.translator import Translator
from ..pipeline.unread import uses_by_strategy
from ..pipeline.window import Item
from ..storage.evaluations import Output

PRECISIONS = ("fp32", "bf16", "int8", "int8-screened")
# Smaller models have too few tokens for screening to save time.
_LEAST_SCREENED_PARAMETERS = 100_000_000


@dataclass(frozen=True)
class _Trial:
    translations: list[str]
    seconds: float


def compare_precisions(
    new_run: NewRun,
    input: Path,
    source: str,
    target: str,
    ref: Path | None = None,
    segments: int = 100,
    **given: Any,
) -> list[Json]:
    """A row per precision: its time, and its output against fp32's and against the reference."""
    settings = load_settings(given, "precision")
    source, target = resolve_direction(source, target)
    document = open_document(input, settings, source)
    references = read_lines(ref) if ref else None
    if references is not None and len(references) != document.count:
        raise InputError(f"{input} has {document.count} segments, but {ref} {len(references)}.")
    texts = list(islice(document.segments(), max(segments, 0)))
    if not texts or settings.dry_run:
        raise InputError("There is nothing to compare. Give some text, and leave out --dry-run.")
    run = new_run("precision", settings)
    prepared = Translator.within(run, revise(settings, precision="auto")).prepare(source, target)
    run.note_unused(uses_by_strategy(prepared))
    if prepared.uses_model:
        require_tokens(prepared.plan, "Comparing precisions")
    metrics = build_metrics(run, settings, ["bleu", "chrf++"], source, target)

    def score(name: str, trial: _Trial, against: list[str] | None) -> float | None:
        outputs = list(map(Output, texts, trial.translations, against or []))
        table = table_of(run, metrics[name], outputs) if against else None
        return None if table is None else round(total_score(metrics[name], table), 2)

    parameters = {"input": str(input), "source": source, "target": target}
    with run.recorded(f"precision {arrow(source, target)}", parameters):
        is_large = (
            prepared.uses_model and prepared.plan.facts.parameters >= _LEAST_SCREENED_PARAMETERS
        )
        names, trials = PRECISIONS if is_large else PRECISIONS[:-1], {}
        if prepared.uses_model and prepared.plan.model.precision == "fp16":
            names = (*names, "fp16")  # Where `auto` does not take it, it is slow or overflows.
        for name in names:
            with run.progress.part(1, len(names), name):
                if trial := _try(run, name, texts, source, target):
                    trials[name] = trial
        exact = trials["fp32"].translations
        return [
            {
                "precision": name,
                "auto": name == prepared.plan.model.precision,
                "seconds_per_segment": round(trial.seconds / len(texts), 4),
                "same_as_fp32": sum(map(str.__eq__, trial.translations, exact)) / len(texts),
                "chrf++_against_fp32": score("chrf++", trial, exact),
                **{one: score(one, trial, references) for one in metrics},
            }
            for name, trial in trials.items()
        ]


def _try(run: Run, precision: str, texts: list[str], source: str, target: str) -> _Trial | None:
    """None if this model or device cannot run in the precision."""
    # All are compared in the same search, though fp32 would by itself keep every beam.
    margin = beam_margin(revise(run.settings, precision="auto"), run.settings.strategy)
    settings = revise(run.settings, precision=precision, beam_margin=margin)
    translator = Translator.within(run, settings)
    unload_all()  # Several copies of a large model may not fit.
    before = sum(run.cache.seconds_used.values())
    items = (Item(text, precision, place) for place, text in enumerate(texts))
    try:
        segments = list(translator.stream(items, len(texts), source, target))
    except InputError as error:
        if precision == "fp32":
            raise
        run.note(f"Skipping {precision}: {error}")
        return None
    finally:
        unload_all()
    seconds = sum(run.cache.seconds_used.values()) - before
    return _Trial([segment.translation for segment in segments], seconds)
