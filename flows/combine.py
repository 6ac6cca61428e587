"""Rank and merge other systems' translations of one file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from ..core.errors import InputError
from ..core.languages import arrow
from ..core.records import Json, Segment, Sentence
from ..core.settings import Settings
from ..core.settings.load import load_settings, revise
from ..core.strategy import Strategy
from ..runtime.flow import Request, flow, running
from ..runtime.results import (
    PathLike,
    Translation,
    as_path,
    check_outputs,
    finish,
    open_output,
    optional_file,
    with_details,
)
from ..runtime.run import Run
from ..storage.documents import read_lines
from ..storage.runs import Outputs
from .stages.candidates import CombineJob, Offered
from .stages.job import Job, resolve_direction
from .stages.windows import windows
from .strategies import prepare_strategy

_STRATEGIES = ("mbr", "best", "fuse", "genfuser", "llm", "fid", "trice")


def combine(
    input: PathLike,
    candidates: Sequence[PathLike],
    *,
    source: str,
    target: str,
    reference: PathLike | None = None,
    out: PathLike | BinaryIO | None = None,
    details: PathLike | None = None,
    summary: PathLike | None = None,
    **settings: Any,
) -> Translation:
    """Choose or merge, line by line, among the translations of `input` in the files `candidates`.

    The default strategy is `mbr`. Only the `oracle` ranker reads `reference`. The other arguments,
    the result and the errors are those of `translate`.
    """
    paths = {"reference": reference, "out": out, "details": details, "summary": summary}
    request = CombineRequest(input, candidates, source, target, **paths, **settings)
    return combine_flow.start(request)


@flow(name="pivotmt-combine")
def combine_flow(
    input: str, files: list[str], source: str, target: str, out: str, settings: Json
) -> Translation:
    """Rank and merge other systems' translations."""
    with running(CombineRequest, locals()) as request:
        dry_run = request.run.settings.dry_run
        with optional_file(request.details) as details:
            stream = _combine_stream(request.job, request.strategy, request.lines)
            segments = _write(with_details(stream, details), request.out, dry_run)
        finish(request.run, request.summary)
    return Translation(request.run.summary(), segments)


class CombineRequest(Request):
    def __init__(
        self,
        input: PathLike,
        files: Sequence[PathLike],
        source: str,
        target: str,
        **given: Any,
    ) -> None:
        out = given.pop("out", None)
        reference, details, self.summary = (
            as_path(given.pop(name, None)) for name in ("reference", "details", "summary")
        )
        settings = _settings(given, has_reference=reference is not None)
        source, target = resolve_direction(source, target)
        if isinstance(files, str | Path) or not files:
            raise InputError("After the source, give a list of files that translate it.")
        path, *paths = (Path(name).expanduser() for name in (input, *files))
        self.out = as_path(out) if isinstance(out, str | Path) else out
        out_path = self.out if isinstance(self.out, Path) else None
        self.details = None if settings.dry_run else details
        inputs = [path, *paths, reference]
        check_outputs(settings, inputs, out=out_path, details=details, summary=self.summary)
        self.lines = _read(path, paths, reference, settings, source, target)
        self.run = Run("combine", settings)
        self.job = CombineJob(self.run, settings, source, target)
        self.strategy = prepare_strategy(self.job)
        self.name = f"combine {path.name} {arrow(source, target)}"
        shown = {"input": str(path), "files": list(map(str, paths)), "out": out_path and str(out)}
        self.parameters = shown | {"source": source, "target": target}


def _settings(given: dict[str, Any], has_reference: bool) -> Settings:
    settings = load_settings(given, "combine")
    if "strategy" not in settings.model_fields_set:
        # Whoever names a ranker expects it to choose.
        named_ranker = "ranker" in settings.model_fields_set
        settings = revise(settings, strategy="best" if named_ranker else "mbr")
    if settings.strategy not in _STRATEGIES:
        raise InputError(
            f"The strategy {settings.strategy!r} cannot combine given translations. "
            f"Choose one of: {', '.join(_STRATEGIES)}."
        )
    if settings.ranker.startswith("oracle") and settings.strategy != "mbr" and not has_reference:
        raise InputError(f"The ranker {settings.ranker} needs references: add --ref FILE.")
    return settings


def _read(
    path: Path,
    files: list[Path],
    reference: Path | None,
    settings: Settings,
    source: str,
    target: str,
) -> list[Offered]:
    texts = read_lines(path, settings.encoding, source)

    def aligned(file: Path) -> list[str]:
        lines = read_lines(file, settings.encoding, target)
        if len(lines) != len(texts):
            raise InputError(
                f"{file} has {len(lines)} lines, but the source {path} has {len(texts)}. "
                "Each file needs one line for each line of the source."
            )
        return lines

    names, columns = _system_names(files), list(map(aligned, files))
    references = aligned(reference) if reference else [None] * len(texts)
    return [
        Offered(text, expected, tuple(zip(names, offers, strict=True)))
        for text, expected, *offers in zip(texts, references, *columns, strict=True)
    ]


def _system_names(files: list[Path]) -> list[str]:
    """A file's name, or its whole path where two share a name."""
    counts = Counter(file.name for file in files)
    return [file.name if counts[file.name] == 1 else str(file) for file in files]


def _combine_stream(job: Job, strategy: Strategy, lines: list[Offered]) -> Iterator[Segment]:
    run, system, done = job.run, job.settings.strategy, 0
    label = f"{system} {job.direction}"
    run.watchers.overall(label, done, len(lines))
    for texts in windows(line.text for line in lines):
        window = lines[done : done + len(texts)]
        segments = _combine_window(job, strategy, window)
        references = [line.reference for line in window if line.reference is not None]
        run.flush(Outputs(system, job.direction, done, segments, references or None))
        done += len(window)
        run.watchers.overall(label, done, len(lines))
        yield from segments


def _combine_window(job: Job, strategy: Strategy, lines: list[Offered]) -> list[Segment]:
    worded: list[Sentence] = [line for line in lines if any(map(str.isalpha, line.text))]
    results = dict(zip(worded, strategy(worded), strict=True))
    job.stop_if_nothing_works(list(results.values()), "No line could be combined.")
    return [
        Segment(line.text, result.translation, result.flags, result.confidence, [result])
        if (result := results.get(line))
        else Segment(line.text, _commonest(line))
        for line in lines
    ]


def _commonest(line: Offered) -> str:
    """A line without letters never reaches a model. The systems may have localised its numbers."""
    if not line.text.strip():
        return line.text
    votes = Counter(text for _, text in line.offers if text.strip())
    return votes.most_common(1)[0][0] if votes else line.text


def _write(segments: Iterator[Segment], out: Path | BinaryIO | None, dry: bool) -> list[Segment]:
    """Without `out`, return the segments instead. A dry run only counts them."""
    if dry or out is None:
        kept = list(segments)
        return [] if dry else kept
    with open_output(out) as file:
        for segment in segments:
            file.write(segment.translation.encode() + b"\n")
    return []
