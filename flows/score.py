"""Score existing translations against a reference."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.evaluation import UNKNOWN_LANGUAGE, SystemRecord
from ..core.languages import resolve_language
from ..core.records import Json, Segment
from ..core.settings.load import load_settings
from ..methods.metrics import METRICS
from ..runtime.flow import Request, flow, running
from ..runtime.reports import check_format
from ..runtime.results import PathLike, as_path, check_outputs
from ..runtime.run import Run
from ..storage.corpora import read_aligned
from ..storage.runs import Outputs
from .evaluation.scoreboard import Evaluation, Scoreboard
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
    files = {"source_file": source_file, "out": out, "summary": summary}
    return score_flow.start(ScoreRequest(outputs, reference, target, source, **files, **settings))


@flow(name="pivotmt-score")
def score_flow(outputs: list[str], reference: str, target: str, settings: Json) -> Evaluation:
    """Score existing translations against a reference."""
    with running(ScoreRequest, locals()) as request:
        run, scored = request.run, []
        for record, lines in request.systems:
            segments = list(map(Segment, request.sources, lines))
            output = SystemOutput(record, None, segments, request.references)
            scored.append(score_system(run, request.metrics, output))
            run.flush(Outputs(record.system, record.direction, 0, segments, request.references))
        request.board.add(request.metrics, scored)
        return request.board.conclude(request.out, request.summary)


class ScoreRequest(Request):
    def __init__(
        self,
        outputs: PathLike | Sequence[PathLike],
        reference: PathLike,
        target: str,
        source: str | None = None,
        source_file: PathLike | None = None,
        out: PathLike | None = None,
        summary: PathLike | None = None,
        **given: Any,
    ) -> None:
        settings = load_settings(given, "score")
        source, target = source and resolve_language(source), resolve_language(target)
        named = [outputs] if isinstance(outputs, str | Path) else outputs
        paths = [Path(path).expanduser() for path in named]
        reference, source_file = Path(reference).expanduser(), as_path(source_file)
        if not paths:
            raise InputError("Give at least one file of translations to score.")
        for name in check_metrics(settings.metrics):
            if source_file is None and "source" in METRICS.load(name).reads:
                raise InputError(
                    f"The metric {name} reads the source too. Give it with --source FILE."
                )
        if settings.fail_on_regression and not settings.experiment:
            raise InputError(
                "--fail-on-regression needs --experiment NAME to find the previous run."
            )
        self.out, self.summary = check_format(as_path(out)), as_path(summary)
        files = [(path, target) for path in [reference, *paths]]
        files += [(source_file, source)] if source_file else []
        check_outputs(settings, [path for path, _ in files], out=self.out, summary=self.summary)
        references, *texts = (
            lines[: settings.limit] for lines in read_aligned(files, settings.encoding)
        )
        if not references:
            raise InputError(f"{reference} is empty, so there is nothing to score.")
        self.sources = texts.pop() if source_file else [""] * len(references)
        self.references, direction = references, f"{source or UNKNOWN_LANGUAGE}:{target}"
        self.systems = [
            (SystemRecord(name, direction, corpus=reference.name), lines)
            for name, lines in zip(_system_names(paths), texts, strict=True)
        ]
        self.run = Run("score", settings)
        self.metrics = build_metrics(self.run, settings, settings.metrics, source, target)
        self.board = Scoreboard(self.run, settings.experiment)
        self.name = f"score against {reference.name}"
        shown = {"outputs": list(map(str, paths)), "reference": str(reference)}
        self.parameters = shown | {"target": target}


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
