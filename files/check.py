"""Flags and confidence for anyone's translations, with no reference."""

from typing import Any

from ..core.errors import RunFailed
from ..core.languages import arrow, resolve_direction
from ..core.records import Segment, SentenceResult
from ..core.settings.load import load_settings
from ..core.settings.unused import Use
from ..pipeline.plan import Plan
from ..pipeline.results import (
    PathLike,
    Translation,
    as_path,
    check_outputs,
    finish,
    optional_file,
    write_details,
)
from ..pipeline.run import NewRun
from ..pipeline.stages.judges import Judges
from ..pipeline.stages.meaning import Judge
from ..pipeline.strategies.checking import apply_verdict, flag_if_doubtful
from ..storage.runs import Outputs
from ..storage.written_files import printable
from .combine import Lines
from .pairs import Given, file_of, read_pairs

CHECKED = "given"
"""What `chosen` says of a translation that was only checked."""


def check(
    new_run: NewRun,
    input: Lines,
    translation: Lines | None = None,
    *,
    source: str,
    target: str,
    details: PathLike | None = None,
    summary: PathLike | None = None,
    **given: Any,
) -> Translation:
    """Give each segment of `translation` its flags and its confidence, in the result's `segments`.

    `input` and `translation` are two files of one format, or two lists or columns of texts. A file
    that holds both, such as a memory or an XLIFF file, is given alone. The other arguments and the
    errors are those of `translate`.
    """
    beside = {"details": as_path(details, "details"), "summary": as_path(summary, "summary")}
    settings = load_settings(given, "check")
    source, target = resolve_direction(source, target)
    paths = [file_of(input), file_of(translation)]
    check_outputs(settings, paths, **beside)
    run = new_run("check", settings)
    plan = Plan(run, settings, source, target)
    pairs = read_pairs(plan, input, translation)
    in_use = [] if settings.meaning_model else [plan]
    if given.get("model") is not None:
        run.note_unused([Use("--model", bool(in_use), "--meaning-model takes its place.")])
    judges = Judges(plan, in_use)
    for own in in_use:
        _ = own.facts  # A model that cannot be had is refused before the run begins.
    file = printable(last.name) if (last := paths[1] or paths[0]) else "text"
    parameters = {
        "input": paths[0] and printable(paths[0]),
        "files": [printable(paths[1])] if paths[1] else [],
        "source": source,
        "target": target,
    }

    segments: list[Segment] = []
    with run.recorded(f"check {file} {arrow(source, target)}", parameters):
        judge = judges.chosen
        run.extras["meaning"] = {plan.direction: judge and judge.name}
        with optional_file(run, beside["details"]) as details_file:
            for window in run.windows(pairs, len(pairs), "check", lambda pair: pair.source):
                checked = _checked(plan, judge, window)
                run.end_window(Outputs("check", plan.direction, len(segments), checked, None, file))
                segments += checked
                for segment in checked:
                    write_details(details_file, segment)
        try:
            finish(run, beside["summary"])
        except RunFailed as error:
            raise CheckFailed(str(error), Translation(run.summary(), segments)) from None
    return Translation(run.summary(), [] if settings.dry_run else segments)


class CheckFailed(RunFailed):
    """`--strict` found flags. `result` still says where."""

    def __init__(self, message: str, result: Translation | None = None) -> None:
        super().__init__(message)
        self.result = result


def _checked(plan: Plan, judge: Judge | None, pairs: list[Given]) -> list[Segment]:
    proses = [pair.prose for pair in pairs if pair.needs_judging]
    verdicts = dict(zip(proses, judge.verdicts(proses, plan.target), strict=True)) if judge else {}
    segments = []
    for pair in pairs:
        result = SentenceResult(pair.source, pair.translation, CHECKED)
        if pair.source.strip() and not pair.translation.strip():
            result.flags, result.confidence = ["failed"], 0.0
        else:
            result.flags = plan.flags(pair.source, pair.translation)
            apply_verdict(result, verdicts.get(pair.prose))
            flag_if_doubtful(result, plan.settings)
        segments.append(
            Segment(
                pair.source, pair.translation, result.flags, result.confidence, [result], pair.key
            )
        )
    return segments
