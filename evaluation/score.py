"""Score existing translations against a reference."""

from typing import Any

from ..core.errors import InputError
from ..core.evaluation import UNKNOWN_LANGUAGE, SystemRecord
from ..core.languages import resolve_language
from ..core.meaning import NO_JUDGE
from ..core.records import Json, Segment
from ..core.settings import Settings
from ..core.settings.load import load_settings
from ..pipeline.plan import Plan
from ..pipeline.results import PathLike, as_path, check_outputs
from ..pipeline.run import NewRun
from ..pipeline.stages.judges import Judges
from ..pipeline.stages.score import build_metrics, check_metrics, metric_class
from ..storage.runs import Outputs
from ..storage.upkeep.readings import files_read
from .given_texts import NamedLines, are_texts, check_columns, columns_of
from .judging import UNFAITHFUL, with_judge
from .reports import check_format
from .scoreboard import Evaluation, Scoreboard
from .scoring import SystemOutput, score_system


def score(
    new_run: NewRun,
    outputs: Any,
    *,
    reference: Any = None,
    target: str,
    source: str | None = None,
    source_file: Any = None,
    out: PathLike | None = None,
    summary: PathLike | None = None,
    **given: Any,
) -> Evaluation:
    """Score each system's `outputs`, in the language `target`, against each `reference`.

    Both are a file, a list of texts or a column, or several of those; systems may be named in a
    dict. The first is the baseline of the p-values. Some metrics need the source text,
    `source_file`, whose language is `source`. `out` and the other keywords are as for `evaluate`,
    but runs are compared only under a named `experiment`.
    """
    settings = load_settings(given, "score")
    source, target = source and resolve_language(source), resolve_language(target)
    report, summary = check_format(as_path(out)), as_path(summary)
    names = check_metrics(settings.metrics)
    if UNFAITHFUL in names and not (source and source_file is not None):
        if given.get("metrics") or settings.meaning_model not in (None, NO_JUDGE):
            raise InputError(
                "The metric unfaithful reads the source too. Give it with --source FILE, and its "
                "language with --from."
            )
        names.remove(UNFAITHFUL)
    _check_settings(settings, names, {"source": source_file, "reference": reference})
    # Beside files, a list of strings names files, so that a mistyped name is not scored.
    has_lists = any(map(_holds_texts, (reference, source_file)))
    are_files = isinstance(outputs, list | tuple) and not has_lists
    systems = columns_of(outputs, "outputs", settings.encoding, are_files=are_files)
    references = columns_of(reference, "reference", settings.encoding)
    sources = columns_of(source_file, "source_file", settings.encoding)
    if not systems or len(sources) > 1:
        raise InputError("Give at least one file of translations, and at most one source.")
    check_columns(columns := [*references, *systems, *sources])
    check_outputs(settings, [one.path for one in columns], out=report, summary=summary)
    blank = [""] * len(systems[0].lines[: settings.limit])
    texts = sources[0].lines[: settings.limit] if sources else blank
    expected = _joined(references)[: settings.limit] or blank
    corpus = ", ".join(one.name for one in references) or "no reference"
    direction = f"{source or UNKNOWN_LANGUAGE}:{target}"
    run = new_run("score", settings)
    metrics = build_metrics(run, settings, names, source, target, len(references))
    judges = Judges(Plan(run, settings, source, target), ()) if source else None
    board, scored = Scoreboard(run, settings.experiment), []
    parameters = {
        "outputs": [str(one.path or one.name) for one in systems],
        "reference": [str(one.path or one.name) for one in references],
        **files_read(one.path for one in sources if one.path),
        "target": target,
    }

    with run.recorded(f"score against {corpus}", parameters):
        metrics = with_judge(metrics, judges)
        for number, system in enumerate(systems, 1):
            segments = list(map(Segment, texts, system.lines))
            output = SystemOutput(
                SystemRecord(system.name, direction, corpus), None, segments, expected
            )
            with run.progress.part(1, len(systems), f"system {number} of {len(systems)}"):
                scored.append(score_system(run, metrics, output))
            run.end_window(Outputs(system.name, direction, 0, segments, expected))
        board.add(metrics, scored)
        return board.conclude(report, summary)


def _check_settings(settings: Settings, metrics: list[str], given: Json) -> None:
    for name in metrics:
        kind = metric_class(name)
        needs = kind.reads if kind.needs is None else kind.needs
        if "source" in needs and given["source"] is None:
            raise InputError(f"The metric {name} reads the source too. Give it with --source FILE.")
        if "reference" in needs and given["reference"] is None:
            raise InputError(
                f"The metric {name} needs a reference. Give one with --ref FILE, or choose "
                "--metrics that need none: metricx, unfaithful, tng or off_target."
            )
    if settings.fail_on_regression and not settings.experiment:
        raise InputError("--fail-on-regression needs --experiment NAME to find the previous run.")


def _holds_texts(given: Any) -> bool:
    return are_texts(given) or (isinstance(given, list | tuple) and any(map(are_texts, given)))


def _joined(references: list[NamedLines]) -> list[str]:
    """Each segment's references, as the lines of one text."""
    rows = zip(*(one.lines for one in references), strict=True)
    return ["\n".join(text.replace("\n", " ") for text in row) for row in rows]
