"""Translate a file, a folder, standard input or a string."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from ..core.errors import InputError
from ..core.languages import arrow
from ..core.records import Segment
from ..core.settings.load import load_settings
from ..core.stages import ENSEMBLE, GENERATE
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
from ..storage.documents import Document, open_document, text_document
from ..tasks.generate import translator
from .stages.job import Job, resolve_direction
from .stages.windows import translate_stream, translate_window
from .strategies import Strategy, check_strategy, prepare_strategy

STDIN = "-"


def translate(
    input: PathLike | None = None,
    *,
    source: str,
    target: str,
    text: str | None = None,
    out: PathLike | BinaryIO | None = None,
    details: PathLike | None = None,
    summary: PathLike | None = None,
    **settings: Any,
) -> Translation:
    """Translate the file or folder `input` (`"-"` is standard input), or the string `text`.

    The output goes to `out`, a path or a binary stream; without it, the result holds the segments.
    `settings` are the command line's options in snake case, such as `strategy="maxens"`.

    Raises `InputError` for bad input or settings, before any long work, and `RunFailed` otherwise.
    """
    if (input is None) == (text is None):
        raise InputError("Give either a file to translate (or - for standard input) or --text.")
    resolved = load_settings(settings)
    source, target = resolve_direction(source, target)
    check_strategy(resolved.strategy)
    path = None if input == STDIN else as_path(input)
    destination = as_path(out) if isinstance(out, str | Path) else out
    out_path = destination if isinstance(destination, Path) else None
    details, summary = as_path(details), as_path(summary)
    if path and path.is_dir():
        from .folder import translate_folder

        return translate_folder(path, out_path, source, target, resolved, details, summary)

    check_outputs(resolved, [path], out=out_path, details=details, summary=summary)
    document = open_document(path, resolved, source) if text is None else text_document(text)
    run = Run("translate", resolved)
    job = Job(run, resolved, source, target)
    strategy = prepare_strategy(job)
    for note in document.notes:
        run.note(note)

    def body() -> list[Segment]:
        with optional_file(None if resolved.dry_run else details) as details_file:
            segments = write_document(job, strategy, document, destination, details_file)
        finish(run, summary)
        return segments

    name = f"translate {path.name if path else 'text'} {arrow(source, target)}"
    shown = {"input": path and str(path), "out": out_path and str(out_path)}
    parameters = shown | {"source": source, "target": target}
    segments = run.execute(name, body, parameters, lambda: warm_up(job, document.segments()))
    return Translation(run.summary(), segments)


def write_document(
    job: Job,
    strategy: Strategy,
    document: Document,
    out: Path | BinaryIO | None,
    details: BinaryIO | None = None,
    system: str | None = None,
) -> list[Segment]:
    """Translate a document into `out`. Without `out`, return its segments instead."""
    system = system or job.settings.strategy
    stream = translate_stream(job, strategy, document.segments(), document.count, system=system)
    segments = with_details(stream, details)
    if out is None and not job.settings.dry_run:
        return list(segments)
    if out is not None and not job.settings.dry_run:
        with open_output(out) as file:
            document.write((segment.translation for segment in segments), file)
    for _ in segments:  # A dry run writes nothing, but counts everything.
        pass
    return []


def warm_up(job: Job, texts: Iterable[str]) -> None:
    """Load the translation model now, if the first segments are going to need it."""
    if not (job.uses_model and job.run.runner.local):
        return
    rehearsal = job.run.rehearsal()
    probe = Job(rehearsal, rehearsal.settings, job.source, job.target)
    translate_window(probe, prepare_strategy(probe), list(islice(texts, 16)))
    if any(rehearsal.counts[stage].missing for stage in (GENERATE, ENSEMBLE)):
        with translator(job.model, job.runtime):
            pass
