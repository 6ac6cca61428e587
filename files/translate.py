"""Translate a file, a folder, standard input, a string or a list, into one language or several."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from ..core.arguments import Column
from ..core.errors import InputError
from ..core.settings.load import load_settings
from ..flows.tracking.outcome import Request, flow, running
from ..pipeline.recall import check_memory
from ..pipeline.results import (
    PathLike,
    Translation,
    as_destination,
    as_path,
    check_outputs,
    finish,
    optional_file,
)
from ..pipeline.run import Run
from ..pipeline.strategies import check_strategy
from ..storage.written_files import printable
from .batches import batches, progress_of, translate_batch
from .drafts import write_drafts
from .edits import keep_edits
from .folder import assign_folder, check_out_folder, pass_over_up_to_date, report_files
from .languages import AUTO, LANG, check_languages
from .single import assign_single
from .work import Work

STDIN = "-"


def translate(
    input: PathLike | None = None,
    *,
    source: str,
    target: str | Sequence[str],
    text: str | Column | None = None,
    out: PathLike | BinaryIO | None = None,
    details: PathLike | None = None,
    summary: PathLike | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Translation:
    """Translate the file or folder `input` (`"-"` is standard input), or `text`.

    `text` is a string, or a list or column with a segment per item. `source` may be `"auto"`.
    The output goes to `out`, a path or a binary stream; without it, the result holds the segments.
    With several targets, `out` holds `{lang}`, and the result has each under `targets`.
    `settings` are the command line's options in snake case, such as `strategy="maxens"`.

    Raises `InputError` for bad input or settings, before any long work, and `RunFailed` otherwise.
    """
    paths = {"out": out, "details": details, "summary": summary}
    request = TranslateRequest(
        input, source, target, text=text, overwrite=overwrite, **paths, **settings
    )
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
        input: The file or folder to translate. A relative path starts at the config's folder.
        out: The file or folder to write. {lang} in it stands for each target.
        source: The source language: de, deu_Latn, German, or auto to detect it.
        target: The target language, or several with commas between them.
        config: A TOML file of settings.
        model: A Hugging Face id or a folder.
        strategy: How to translate: auto, direct, maxens, best, llm, ...
        summary: A JSON file to write, with what was computed and cached.
        settings: Any other settings by name, such as {"beam": 4}.
    """
    with running(TranslateRequest, locals()) as request:
        work = request.work
        keep_edits(work)
        pass_over_up_to_date(work, wants_details=request.details is not None)
        part_for = progress_of(work)
        with optional_file(request.run, request.details) as details:
            for batch in batches(work):
                with part_for(batch):
                    write_drafts(work, translate_batch(work, batch, details))
        report_files(work)
        finish(request.run, request.summary)
    return work.result()


class TranslateRequest(Request):
    def __init__(
        self,
        input: PathLike | None = None,
        source: str = "",
        target: str | Sequence[str] = "",
        text: str | Column | None = None,
        out: PathLike | BinaryIO | None = None,
        details: PathLike | None = None,
        summary: PathLike | None = None,
        overwrite: bool = False,
        **given: Any,
    ) -> None:
        settings = load_settings(given, "translate")
        path, destination = _check_input(input, text), as_destination(out)
        languages = check_languages(source, target, destination)
        check_strategy(settings.strategy)
        details, self.summary = as_path(details, "details"), as_path(summary, "summary")
        self.details = None if settings.dry_run else details
        outs = languages.outputs(destination)
        folder = path if path and path.is_dir() else None
        out_files = [one for one in outs.values() if isinstance(one, Path) and not folder]
        inputs = [path or Path("/dev/stdin")] if text is None else []
        check_outputs(settings, inputs, out=out_files, details=details, summary=self.summary)
        folders = {code: check_out_folder(folder, one) for code, one in outs.items() if folder}
        self.run = Run("translate", settings)
        check_memory(self.run)
        self.work = Work(self.run, languages, folder, overwrite)
        if folder:
            assign_folder(self.work, folder, folders, {"details": details, "summary": self.summary})
        else:
            assign_single(self.work, path, text, outs)
        what = f"{folder.absolute().name}/" if folder else path.name if path else "text"
        self.name = f"translate {printable(what)} {languages.arrow}"
        out_name = printable(destination) if isinstance(destination, Path) else None
        # `{lang}` stands for a code as typed, and a run's parameters can be used to start another.
        targets = languages.targets if LANG in (out_name or "") else languages.targets.values()
        self.parameters = {
            "input": path and printable(path),
            "out": out_name,
            "source": languages.source or AUTO,
            "target": ",".join(targets),
        }


def _check_input(input: PathLike | None, text: object) -> Path | None:
    """None for standard input, and for text."""
    if (input is None) == (text is None):
        raise InputError("Give either a file to translate (or - for standard input) or --text.")
    path = None if isinstance(input, str) and input == STDIN else as_path(input, "input")
    if path and not os.path.exists(path):
        where = "" if path.is_absolute() else f" in {printable(Path.cwd())}"
        raise InputError(f"There is no file or folder {printable(path)}{where}.")
    return path
