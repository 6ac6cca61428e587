"""Translate a file, a folder, standard input, a string or a list, into one language or several."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from ..core.arguments import Column
from ..core.languages import region_of
from ..core.records import Json
from ..core.settings.load import load_settings
from ..data_sets.recognising import is_data_set
from ..pipeline.results import (
    PathLike,
    Translation,
    as_destination,
    as_path,
    check_outputs,
    finish,
    optional_file,
)
from ..pipeline.run import NewRun
from ..pipeline.strategies import check_strategy
from ..storage.written_files import printable
from .arguments import AUTO, LANG, check_input, check_languages
from .batches import progress_of, read_batches
from .edits import keep_edits
from .folder import assign_folder, check_out_folder, pass_over_up_to_date, report_files
from .single import assign_single
from .work import Work
from .writing import write_batch


def translate(
    new_run: NewRun,
    input: PathLike | None = None,
    *,
    source: str,
    target: str | Sequence[str],
    text: str | Column | None = None,
    out: PathLike | BinaryIO | None = None,
    details: PathLike | None = None,
    summary: PathLike | None = None,
    overwrite: bool = False,
    **given: Any,
) -> Translation:
    """Translate the file or folder `input` (`"-"` is standard input), or `text`.

    `text` is a string, or a list or column with a segment per item. `source` may be `"auto"`.
    The output goes to `out`, a path or a binary stream; without it, the result holds the segments.
    With several targets, `out` holds `{lang}`, and the result has each under `targets`.
    Other keywords are the command line's options in snake case, such as `strategy="maxens"`.

    Raises `InputError` for bad input or settings, before any long work, and `RunFailed` otherwise.
    """
    settings = load_settings(given, "translate")
    if is_data_set(input, out, settings):
        from ..data_sets.translate import translate_data_set  # Parquet's library is slow to load.

        languages = check_languages(source, target)
        beside = {"details": as_path(details, "details"), "summary": as_path(summary, "summary")}
        places = input if text is None else None, out
        return translate_data_set(
            new_run, settings, *places, languages.source, languages.targets, beside, overwrite
        )
    path, destination = check_input(input, text), as_destination(out)
    languages = check_languages(source, target, destination)
    check_strategy(settings.strategy)
    beside = {"details": as_path(details, "details"), "summary": as_path(summary, "summary")}
    outs = languages.outputs(destination)
    folder = path if path and path.is_dir() else None
    out_files = [one for one in outs.values() if isinstance(one, Path) and not folder]
    inputs = [path or Path("/dev/stdin")] if text is None else []
    check_outputs(settings, inputs, out=out_files, **beside)
    folders = {typed: check_out_folder(folder, one) for typed, one in outs.items() if folder}
    work = Work(run := new_run("translate", settings), languages, folder, overwrite)
    if folder:
        assign_folder(work, folder, folders, beside)
    else:
        assign_single(work, path, text, outs)
    work.note_unused()

    with run.recorded(*_described(work, path, destination)):
        keep_edits(work)
        pass_over_up_to_date(work, wants_details=details is not None)
        part_for = progress_of(work)
        with optional_file(run, beside["details"]) as details_file:
            for batch in read_batches(work, details_file):
                with part_for(batch), batch:
                    for segment in work.translator.stream(
                        batch.items(), batch.count, *batch.direction, region=batch.region
                    ):
                        batch.keep(segment)
                    write_batch(work, batch)
        report_files(work)
        finish(run, beside["summary"])
    return work.result()


def _described(work: Work, path: Path | None, out: Path | BinaryIO | None) -> tuple[str, Json]:
    """The run's name, and its parameters as the table `runs` holds them."""
    languages, folder = work.languages, work.folder
    what = f"{folder.absolute().name}/" if folder else path.name if path else "text"
    out_name = printable(out) if isinstance(out, Path) else None
    # A run's parameters can start another, which needs the spelling for `{lang}` and for a region.
    targets = (
        typed if LANG in (out_name or "") or region_of(typed) else code
        for typed, code in languages.targets.items()
    )
    return f"translate {printable(what)} {languages.arrow}", {
        "input": path and printable(path),
        "out": out_name,
        "source": languages.source or AUTO,
        "target": ",".join(targets),
    }
