"""Rank and merge other systems' translations of one file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from ..core.arguments import Column, as_texts, check_path, is_path
from ..core.errors import InputError
from ..core.languages import arrow
from ..core.records import Json, Segment, Sentence
from ..core.settings import Settings
from ..core.settings.load import load_settings, revise
from ..core.strategy import Strategy
from ..flows.tracking.outcome import Request, flow, running
from ..formats import check_output_name, read_lines
from ..pipeline.plan import Plan, resolve_direction
from ..pipeline.results import (
    PathLike,
    Translation,
    as_destination,
    as_path,
    check_outputs,
    finish,
    open_output,
    optional_file,
    with_details,
)
from ..pipeline.run import Run
from ..pipeline.stages.candidates import CombinePlan, Offered
from ..pipeline.strategies import prepare_strategy
from ..pipeline.translator import Item, recorded_windows
from ..storage.written_files import printable

_STRATEGIES = ("mbr", "best", "fuse", "genfuser", "llm", "fid", "trice")

Lines = PathLike | Column
"""A file, or a list or column of texts."""


def combine(
    input: Lines,
    candidates: Sequence[Lines] | Mapping[str, Lines],
    *,
    source: str,
    target: str,
    reference: Lines | None = None,
    out: PathLike | BinaryIO | None = None,
    details: PathLike | None = None,
    summary: PathLike | None = None,
    **settings: Any,
) -> Translation:
    """Choose or merge, line by line, among the translations of `input` in `candidates`.

    Each is a file, or a list or column of texts. A dict or a DataFrame names its candidates.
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
        with optional_file(request.run, request.details) as details:
            stream = _combine_stream(request.plan, request.strategy, request.lines, request.file)
            segments = _write(request.run, with_details(stream, details), request.out)
        finish(request.run, request.summary)
    return Translation(request.run.summary(), segments)


class CombineRequest(Request):
    def __init__(
        self,
        input: Lines,
        files: Sequence[Lines] | Mapping[str, Lines],
        source: str,
        target: str,
        **given: Any,
    ) -> None:
        self.out, reference = as_destination(given.pop("out", None)), given.pop("reference", None)
        details, self.summary = (
            as_path(given.pop(name, None), name) for name in ("details", "summary")
        )
        settings = _settings(given, has_reference=reference is not None)
        source, target = resolve_direction(source, target)
        systems = _systems(files)
        path, *paths = (_file(lines) for lines in (input, *(lines for _, lines in systems)))
        out_path = self.out if isinstance(self.out, Path) else None
        self.details = None if settings.dry_run else details
        inputs = [path, *paths, _file(reference)]
        check_outputs(settings, inputs, out=out_path, details=details, summary=self.summary)
        if out_path and out_path.suffix not in [one.suffix for one in paths if one]:
            check_output_name(out_path, "text")
        self.lines = _read(input, systems, reference, settings, source, target)
        self.run = Run("combine", settings)
        self.plan = CombinePlan(self.run, settings, source, target)
        self.strategy = prepare_strategy(self.plan)
        self.file = printable(path.name) if path else "text"
        self.name = f"combine {self.file} {arrow(source, target)}"
        self.parameters = {
            "input": path and printable(path),
            "files": [printable(one) for one in paths if one],
            "out": out_path and printable(out_path),
            "source": source,
            "target": target,
        }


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
    input: Lines,
    systems: list[tuple[str, Lines]],
    reference: Lines | None,
    settings: Settings,
    source: str,
    target: str,
) -> list[Offered]:
    def read(name: str, lines: Lines, language: str) -> list[str]:
        file = _file(lines)
        return read_lines(file, settings.encoding, language) if file else as_texts(lines, name)

    def aligned(name: str, lines: Lines) -> list[str]:
        found = read(name, lines, target)
        if len(found) != len(texts):
            raise InputError(
                f"{_file(lines) or name} has {len(found)} lines, but the source "
                f"{_file(input) or 'list'} has {len(texts)}. "
                "Each needs one line for each line of the source."
            )
        return found

    texts = read("input", input, source)
    names, columns = [name for name, _ in systems], [aligned(*system) for system in systems]
    references = [None] * len(texts) if reference is None else aligned("reference", reference)
    return [
        Offered(text, expected, tuple(zip(names, offers, strict=True)))
        for text, expected, *offers in zip(texts, references, *columns, strict=True)
    ]


def _combine_stream(
    plan: Plan, strategy: Strategy, lines: list[Offered], file: str
) -> Iterator[Segment]:
    items = (
        Item(line.text, plan.settings.strategy, place, str(place + 1), line.reference, file)
        for place, line in enumerate(lines)
    )

    def combined(window: list[Item]) -> list[Segment]:
        return _combine_window(strategy, [lines[item.position] for item in window])

    return recorded_windows(plan, items, len(lines), combined, "No line could be combined.")


def _combine_window(strategy: Strategy, lines: list[Offered]) -> list[Segment]:
    worded: list[Sentence] = [line for line in lines if any(map(str.isalpha, line.text))]
    results = dict(zip(worded, strategy(worded), strict=True))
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


def _write(run: Run, segments: Iterator[Segment], out: Path | BinaryIO | None) -> list[Segment]:
    """Without `out`, return the segments instead. A dry run only counts them."""
    if (dry := run.settings.dry_run) or out is None:
        kept = list(segments)
        return [] if dry else kept
    with open_output(run, out) as file:
        for segment in segments:
            file.write(segment.translation.replace("\n", " ").encode() + b"\n")
    return []
