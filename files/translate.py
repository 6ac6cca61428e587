"""Translate a file, a folder, standard input, a string or a list, into one language or several."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from ..core.arguments import LANG, Column
from ..core.errors import InputError
from ..core.languages import region_of
from ..core.records import Json
from ..core.settings import Settings
from ..core.settings.load import load_settings
from ..data_sets.recognising import is_data_set
from ..formats.outputs import holds_its_source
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
from ..storage.written_files import path_key, printable
from .arguments import AUTO, check_input, check_languages, input_for
from .batches import progress_of, read_batches
from .edits import learn_edits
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
    if is_data_set(input, out, target, settings):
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
    paths = {typed: _input(path, source, typed, settings) for typed in outs}
    folder = next((one for one in paths.values() if one and one.is_dir()), None)
    if folder and len(set(paths.values())) > 1:
        raise InputError(
            "translate takes one folder. For one for each language, use `pivotmt sync`."
        )
    in_place = {
        typed: own for typed, own in paths.items() if _is_in_place(own, outs[typed], settings)
    }
    others = [one for typed, one in outs.items() if typed not in in_place]
    outs |= in_place
    out_files = [one for one in others if isinstance(one, Path) and not folder]
    inputs = [one or Path("/dev/stdin") for one in paths.values()] if text is None else []
    check_outputs(settings, inputs, out=out_files, **beside)
    folders = {typed: check_out_folder(folder, one) for typed, one in outs.items() if folder}
    work = Work(run := new_run("translate", settings), languages, folder, overwrite)
    if folder:
        assign_folder(work, folder, folders, beside)
    for own in () if folder else dict.fromkeys(paths.values()):
        assign_single(
            work, own, text, {typed: outs[typed] for typed in outs if paths[typed] == own}
        )
    work.prepare()

    with run.recorded(*_described(work, path, destination)):
        learn_edits(work)
        pass_over_up_to_date(work, wants_details=details is not None)
        carry_out(work, beside["details"])
        report_files(work)
        finish(run, beside["summary"])
    return work.result()


def carry_out(work: Work, details: Path | None) -> None:
    """Read, translate and write all that is due."""
    part_for = progress_of(work)
    with optional_file(work.run, details) as details_file:
        for batch in read_batches(work, details_file):
            if batch.count:  # A `sync` with nothing to translate never looks at a model.
                work.prepare()
            with part_for(batch), batch:
                for segment in work.translator.stream(
                    batch.items(), batch.count, *batch.direction, region=batch.region
                ):
                    batch.keep(segment)
                write_batch(work, batch)


def _input(path: Path | None, source: str, target: str, settings: Settings) -> Path | None:
    if path is None or path.exists():
        return path
    return check_input(input_for(path, source, target, settings), None)


def _is_in_place(path: Path | None, out: object, settings: Settings) -> bool:
    is_same = path and isinstance(out, Path) and path_key(path) == path_key(out)
    return bool(path and is_same and holds_its_source(path, settings))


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
