"""Score existing translations against a reference."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.evaluation import UNKNOWN_LANGUAGE, SystemRecord
from ..core.languages import resolve_language
from ..core.records import Segment
from ..core.settings.load import load_settings
from ..methods.metrics import METRICS
from ..runtime.results import PathLike, as_path, check_outputs
from ..runtime.run import Run
from ..storage.corpora import read_aligned
from ..storage.runs import Outputs
from .evaluation.scoreboard import Evaluation, Scoreboard
from .report import check_format
from .stages.score import SystemOutput, build_metrics, check_metrics, score_system


def score(
    outputs: PathLike | Sequence[PathLike],
    *,
    reference: PathLike,
    target: str,
    source: str | None = None,
    source_file: PathLike | None = None,
    out: PathLike | None = None,
    summary: PathLike | None = None,
    **settings: Any,
) -> Evaluation:
    """Score the files `outputs`, in the language `target`, against the file `reference`.

    The first output is the baseline of the p-values. `comet` and `tng` need `source_file`, whose
    language is `source`. `out` and `settings` are as for `evaluate`, but runs are compared only
    under a named `experiment`.
    """
    resolved = load_settings(settings)
    source, target = source and resolve_language(source), resolve_language(target)
    given = [outputs] if isinstance(outputs, str | Path) else outputs
    paths = [Path(path).expanduser() for path in given]
    reference, source_file = Path(reference).expanduser(), as_path(source_file)
    if not paths:
        raise InputError("Give at least one file of translations to score.")
    for name in check_metrics(resolved.metrics):
        if source_file is None and "source" in METRICS.load(name).reads:
            raise InputError(f"The metric {name} reads the source too. Give it with --source FILE.")
    if resolved.fail_on_regression and not resolved.experiment:
        raise InputError("--fail-on-regression needs --experiment NAME to find the previous run.")
    out, summary = check_format(as_path(out)), as_path(summary)
    files = [(path, target) for path in [reference, *paths]]
    files += [(source_file, source)] if source_file else []
    check_outputs(resolved, [path for path, _ in files], out=out, summary=summary)
    references, *texts = (
        lines[: resolved.limit] for lines in read_aligned(files, resolved.encoding)
    )
    if not references:
        raise InputError(f"{reference} is empty, so there is nothing to score.")
    sources = texts.pop() if source_file else [""] * len(references)

    run = Run("score", resolved)
    metrics = build_metrics(run, resolved, resolved.metrics, source, target)
    board = Scoreboard(run, resolved.experiment)
    direction = f"{source or UNKNOWN_LANGUAGE}:{target}"

    def body() -> Evaluation:
        scored = []
        for name, lines in zip(_system_names(paths), texts, strict=True):
            segments = list(map(Segment, sources, lines))
            record = SystemRecord(name, direction, corpus=reference.name)
            output = SystemOutput(record, None, segments, references)
            scored.append(score_system(run, metrics, output))
            run.flush(Outputs(name, direction, 0, segments, references))
        board.add(metrics, scored)
        return board.conclude(out, summary)

    shown = {"outputs": list(map(str, paths)), "reference": str(reference), "target": target}
    return run.execute(f"score against {reference.name}", body, shown)


def _system_names(paths: Sequence[Path]) -> list[str]:
    """The files' names, or their paths where those clash. A repeated file gets a number."""
    distinct = len({path.name for path in paths}) == len(set(paths))
    seen: Counter[Path] = Counter()
    names = []
    for path in paths:
        seen[path] += 1
        name = path.name if distinct else str(path)
        names.append(name if seen[path] == 1 else f"{name} ({seen[path]})")
    return names
