"""`pivotmt translate`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from rich.table import Table

from ..core.errors import InputError
from ..core.records import Segment
from ..flows.translate import translate
from .options import AsJson, Details, Options, Source, Summary, Target, given, with_settings
from .terminal import show_summary, stdout


@with_settings("translate")
def command(
    input: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    source: Source,
    target: Target,
    text: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    out: Path | None = None,
    details: Details = None,
    summary: Summary = None,
    show_paths: Annotated[bool, Parameter(negative=(), show_default=False)] = False,
    as_json: AsJson = False,
    options: Options = None,
) -> None:
    """Translate a file, a folder, standard input or --text.

    Parameters
    ----------
    input
        A file, a folder, or - for standard input.
    text
        Translate this instead of a file.
    out
        Where to write. The default is standard output.
    show_paths
        Print each path's translation beside the result, as a table.
    """
    if show_paths and (out or as_json):
        raise InputError("--show-paths prints instead of --out or --json. Try --details FILE.")
    result = translate(
        input,
        source=source,
        target=target,
        text=text,
        out=out or (None if show_paths or as_json else sys.stdout.buffer),
        details=details,
        summary=summary,
        **given(options),
    )
    sys.stdout.flush()
    if as_json:
        segments = [segment.to_json() for segment in result.segments]
        print(json.dumps(result.summary | {"segments": segments}, indent=2))
    elif show_paths:
        for segment in result.segments:
            _show_paths(segment)
    show_summary(result.summary)


def _show_paths(segment: Segment) -> None:
    for sentence in segment.sentences:
        table = Table("Path", "Through", "Translation", "Flags", title=sentence.source)
        shown = {sentence.source, *(candidate.via for candidate in sentence.candidates)}
        for view in sentence.views:
            if view.text not in shown:
                table.add_row(view.language, view.text, "", ", ".join(view.flags))
        for candidate in sentence.candidates:
            table.add_row(candidate.path, candidate.via, candidate.text, ", ".join(candidate.flags))
        table.add_section()
        table.add_row(f"→ {sentence.chosen}", "", sentence.translation, "", style="bold")
        stdout.print(table)
