"""`pivotmt combine`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..files.combine import combine
from ..flows.start import with_tracking
from .options import AsJson, Details, Options, Source, Summary, Target, given, with_settings
from .terminal import show_summary


@with_settings("combine")
def command(
    input: Path,
    /,
    *files: Path,
    source: Source,
    target: Target,
    reference: Annotated[Path | None, Parameter(name="--ref")] = None,
    out: Path | None = None,
    details: Details = None,
    summary: Summary = None,
    as_json: AsJson = False,
    options: Options = None,
) -> None:
    """Rank and merge other systems' translations: with `mbr`, or `best` if --ranker is given.

    Parameters
    ----------
    input
        The source text, a segment a line.
    files
        Each system's translation of it, line for line.
    reference
        The reference translation, for the oracle ranker.
    out
        Where to write. The default is standard output.
    """
    result = with_tracking(combine)(
        input,
        files,
        source=source,
        target=target,
        reference=reference,
        out=out or (None if as_json else sys.stdout.buffer),
        details=details,
        summary=summary,
        **given(options),
    )
    sys.stdout.flush()
    if as_json:
        segments = [segment.to_json() for segment in result.segments]
        print(json.dumps(result.summary | {"segments": segments}, indent=2))
    show_summary(result.summary)
