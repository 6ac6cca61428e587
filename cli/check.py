"""`pivotmt check`."""

import json
from pathlib import Path

from ..core.records import Segment
from ..files.check import CheckFailed, check
from ..flows.start import with_tracking
from ..formats.exports import Cell, Table
from ..pipeline.results import Translation
from .options import AsJson, Details, Options, Source, Summary, Target, given, with_settings
from .tables import show_tables
from .terminal import show_summary

_MOST_SHOWN = 50


@with_settings("check")
def command(
    input: Path,
    translation: Path | None = None,
    /,
    *,
    source: Source,
    target: Target,
    details: Details = None,
    summary: Summary = None,
    as_json: AsJson = False,
    options: Options = None,
) -> None:
    """Flag anyone's translations, and say how far to trust each. It needs no reference.

    Parameters
    ----------
    input
        The source. Alone, a file that also holds the translations: a memory, PO or XLIFF.
    translation
        Its translation, in the same format. Plain text must match line for line.
    """
    try:
        result = with_tracking(check)(
            input,
            translation,
            source=source,
            target=target,
            details=details,
            summary=summary,
            **given(options),
        )
    except CheckFailed as error:
        if error.result:
            _show(error.result, as_json)
        raise
    _show(result, as_json)


def _show(result: Translation, as_json: bool) -> None:
    segments = result.segments
    if as_json:
        rows = [segment.to_json() for segment in segments]
        print(json.dumps(result.summary | {"segments": rows}, indent=2))
    elif segments:
        flagged = [segment for segment in segments if segment.flags]
        flagged.sort(key=lambda one: (one.confidence or 0.0, -len(one.flags)))
        title = f"{len(flagged):,} of {len(segments):,} segments are flagged"
        header = ["Key", "Flags", "Source", "Translation", "Confidence"]
        note = f"These are the worst {_MOST_SHOWN}." if len(flagged) > _MOST_SHOWN else ""
        if flagged:
            show_tables([Table(title, header, list(map(_row, flagged[:_MOST_SHOWN])), note, 4)])
        else:
            print(f"{title}.")
    show_summary(result.summary)


def _row(segment: Segment) -> list[Cell]:
    confidence = "" if segment.confidence is None else f"{segment.confidence:.2f}"
    texts = segment.key or "", ", ".join(segment.flags), segment.source, segment.translation
    return [*map(Cell, texts), Cell(confidence)]
