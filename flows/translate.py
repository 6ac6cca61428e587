"""Translate a file, a folder, standard input or a string."""

from pathlib import Path
from typing import Any, BinaryIO

from ..core.errors import InputError
from ..core.languages import arrow
from ..core.records import Segment
from ..core.settings.load import load_settings
from ..runtime.flow import Request, flow, running
from ..runtime.results import (
    PathLike,
    Translation,
    as_path,
    check_outputs,
    finish,
    optional_file,
)
from ..runtime.run import Run
from ..storage.documents import Document, open_document, text_document
from ..storage.written_files import printable
from .folder import FolderWork, check_out_folder
from .stages.job import Job, resolve_direction
from .stages.windows import write_document
from .strategies import check_strategy, prepare_strategy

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
    paths = {"out": out, "details": details, "summary": summary}
    request = TranslateRequest(input, source, target, text=text, **paths, **settings)
    return translate_flow.start(request)


@flow(name="pivotmt-translate", run_name="translate {source}→{target}")
def translate_flow(
    input: str,
    out: str,
    source: str,
    target: str,
    config: str | None = None,
    model: str | None = None,
    strategy: str | None = None,
    summary: str | None = None,
    settings: dict[str, Any] | None = None,
) -> Translation:
    """Translate a file, or what is new in a folder.

    Args:
        input: The file or folder to translate.
        out: The file or folder to write.
        source: The source language: de, deu_Latn or German.
        target: The target language.
        config: A TOML file of settings.
        model: A Hugging Face id or a folder.
        strategy: How to translate: auto, direct, maxens, best, llm, ...
        summary: A JSON file to write, with what was computed and cached.
        settings: Any other settings by name, such as {"beam": 4}.
    """
    with running(TranslateRequest, locals()) as request:
        with optional_file(request.details) as details:
            segments = request.work.translate(details)
        finish(request.run, request.summary)
    return Translation(request.run.summary(), segments)


class TranslateRequest(Request):
    def __init__(
        self,
        input: PathLike | None = None,
        source: str = "",
        target: str = "",
        text: str | None = None,
        out: PathLike | BinaryIO | None = None,
        details: PathLike | None = None,
        summary: PathLike | None = None,
        **given: Any,
    ) -> None:
        if (input is None) == (text is None):
            raise InputError("Give either a file to translate (or - for standard input) or --text.")
        settings = load_settings(given, "translate")
        source, target = resolve_direction(source, target)
        check_strategy(settings.strategy)
        path = None if input == STDIN else as_path(input)
        destination = as_path(out) if isinstance(out, str | Path) else out
        out_path = destination if isinstance(destination, Path) else None
        details, self.summary = as_path(details), as_path(summary)
        self.details = None if settings.dry_run else details
        if path and path.is_dir():
            out_path = check_out_folder(path, out_path)
            check_outputs(settings, [], details=details, summary=self.summary)
            self.run = Run("translate", settings)
            own_files = [details, self.summary]
            self.work = FolderWork(self.run, path, out_path, source, target, own_files)
            what = f"{path.absolute().name}/"
        else:
            check_outputs(settings, [path], out=out_path, details=details, summary=self.summary)
            read = open_document(path, settings, source) if text is None else text_document(text)
            self.run = Run("translate", settings)
            self.work = _FileWork(Job(self.run, settings, source, target), read, destination)
            what = path.name if path else "text"
        self.name = f"translate {printable(what)} {arrow(source, target)}"
        shown = {"input": path and printable(path), "out": out_path and printable(out_path)}
        self.parameters = shown | {"source": source, "target": target}


class _FileWork:
    def __init__(self, job: Job, document: Document, out: Path | BinaryIO | None) -> None:
        self.job, self.document, self.out = job, document, out
        self.strategy = prepare_strategy(job)
        for note in document.notes:
            job.run.note(note)

    def translate(self, details: BinaryIO | None) -> list[Segment]:
        return write_document(self.job, self.strategy, self.document, self.out, details)
