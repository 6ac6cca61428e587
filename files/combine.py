"""Rank and merge other systems' translations of one file."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from ..core.arguments import Column, as_texts, check_path, is_path
from ..core.errors import InputError
from ..core.languages import arrow, region_of, resolve_direction
from ..core.settings import Settings
from ..core.settings.load import load_settings, revise
from ..formats import check_output_name, read_lines
from ..pipeline.results import (
    PathLike,
    Translation,
    as_destination,
    as_path,
    check_outputs,
    finish,
    open_output,
    optional_file,
    write_details,
)
from ..pipeline.run import NewRun
from ..pipeline.stages.candidates import Offered
from ..pipeline.strategies import OWN, check_strategy
from ..pipeline.translator import Translator
from ..pipeline.unread import uses_by_strategy
from ..pipeline.window import Item
from ..storage.written_files import printable

_STRATEGIES = ("mbr", "best", "fuse", "genfuser", "llm", "fid", "trice")

Lines = PathLike | Column
"""A file, or a list or column of texts."""


def combine(
    new_run: NewRun,
    input: Lines,
    candidates: Sequence[Lines] | Mapping[str, Lines],
    *,
    source: str,
    target: str,
    reference: Lines | None = None,
    out: PathLike | BinaryIO | None = None,
    details: PathLike | None = None,
    summary: PathLike | None = None,
    **given: Any,
) -> Translation:
    """Choose or merge, line by line, among the translations of `input` in `candidates`.

    Each is a file, or a list or column of texts. A dict or a DataFrame names its candidates.
    The default strategy is `mbr`. Only the `oracle` ranker reads `reference`. The other arguments,
    the result and the errors are those of `translate`.
    """
    destination = as_destination(out)
    out_path = destination if isinstance(destination, Path) else None
    beside = {"details": as_path(details, "details"), "summary": as_path(summary, "summary")}
    settings = _settings(given, has_reference=reference is not None)
    typed = target
    source, target = resolve_direction(source, target)
    region = region_of(typed)
    systems = _systems(candidates)
    path, *paths = (_file(lines) for lines in (input, *(lines for _, lines in systems)))
    check_outputs(settings, [path, *paths, _file(reference)], out=out_path, **beside)
    if out_path and out_path.suffix not in [one.suffix for one in paths if one]:
        check_output_name(out_path, "text")
    lines = _read(input, systems, reference, settings)
    translator = Translator.within(run := new_run("combine", settings))
    run.note_unused(uses_by_strategy(translator.prepare(source, target, region)))
    file = printable(path.name) if path else "text"
    parameters = {
        "input": path and printable(path),
        "files": [printable(one) for one in paths if one],
        "out": out_path and printable(out_path),
        "source": source,
        "target": typed if region else target,
    }

    with run.recorded(f"combine {file} {arrow(source, target)}", parameters):
        items = (
            Item(line.text, settings.strategy, place, str(place + 1), line.reference, file, line)
            for place, line in enumerate(lines)
        )
        segments = list(translator.stream(items, len(lines), source, target, region=region))
        with optional_file(run, beside["details"]) as details_file:
            for segment in segments:
                write_details(details_file, segment)
        if destination is not None and not settings.dry_run:
            with open_output(run, destination) as written:
                for segment in segments:
                    written.write(segment.translation.replace("\n", " ").encode() + b"\n")
        finish(run, beside["summary"])
    return Translation(run.summary(), segments if out is None and not settings.dry_run else [])


def _settings(given: dict[str, Any], has_reference: bool) -> Settings:
    settings = load_settings(given, "combine")
    if "strategy" not in settings.model_fields_set:
        # Whoever names a ranker expects it to choose.
        named_ranker = "ranker" in settings.model_fields_set
        settings = revise(settings, strategy="best" if named_ranker else "mbr")
    if settings.strategy not in _STRATEGIES and check_strategy(settings.strategy) != OWN:
        raise InputError(
            f"The strategy {settings.strategy!r} cannot combine given translations. "
            f"Choose one of: {', '.join(_STRATEGIES)}."
        )
    if settings.ranker.startswith("oracle") and settings.strategy != "mbr" and not has_reference:
        raise InputError(f"The ranker {settings.ranker} needs references: add --ref FILE.")
    return settings


def _file(lines: object) -> Path | None:
    return check_path(lines, "input") if is_path(lines) else None


def _systems(candidates: Any) -> list[tuple[str, Lines]]:
    """Each with its name: a key, a file's name, or its whole path where two share a name."""
    if isinstance(candidates, Mapping) or hasattr(candidates, "iterrows"):
        systems = [(str(name), lines) for name, lines in candidates.items()]
    elif isinstance(candidates, Iterable) and not is_path(candidates):
        files = [(lines, _file(lines)) for lines in candidates]
        counts = Counter(file.name for _, file in files if file)
        systems = [
            (
                printable(file.name if counts[file.name] == 1 else file) if file else f"system {n}",
                lines,
            )
            for n, (lines, file) in enumerate(files, 1)
        ]
    else:
        systems = []
    if not systems:
        raise InputError("After the source, give a list of files that translate it.")
    return systems


def _read(
    input: Lines, systems: list[tuple[str, Lines]], reference: Lines | None, settings: Settings
) -> list[Offered]:
    def read(name: str, lines: Lines) -> list[str]:
        file = _file(lines)
        return read_lines(file, settings.encoding) if file else as_texts(lines, name)

    def aligned(name: str, lines: Lines) -> list[str]:
        found = read(name, lines)
        if len(found) != len(texts):
            raise InputError(
                f"{_file(lines) or name} has {len(found)} lines, but the source "
                f"{_file(input) or 'list'} has {len(texts)}. "
                "Each needs one line for each line of the source."
            )
        return found

    texts = read("input", input)
    names, columns = [name for name, _ in systems], [aligned(*system) for system in systems]
    references = [None] * len(texts) if reference is None else aligned("reference", reference)
    return [
        Offered(text, expected, tuple(zip(names, offers, strict=True)))
        for text, expected, *offers in zip(texts, references, *columns, strict=True)
    ]
