"""`pivotmt translate`."""

import json
import sys
from typing import Annotated

from cyclopts import Parameter

from ..core.errors import InputError
from ..core.languages import resolve_language
from ..files.arguments import check_languages
from ..files.translate import translate
from ..flows.start import with_tracking
from .options import AsJson, Details, Options, Summary, given, with_settings
from .paths_table import show_paths as print_paths
from .terminal import show_summary


@with_settings("translate")
def command(
    input: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    source: Annotated[str, Parameter(name="--from")],
    target: Annotated[str, Parameter(name="--to")],
    text: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    out: str | None = None,
    details: Details = None,
    summary: Summary = None,
    overwrite: Annotated[bool, Parameter(negative=(), show_default=False)] = False,
    show_paths: Annotated[bool, Parameter(negative=(), show_default=False)] = False,
    as_json: AsJson = False,
    options: Options = None,
) -> None:
    """Translate a file, a folder, standard input or --text.

    Parameters
    ----------
    input
        A file, a folder, an address such as s3://bucket/data, or - for standard input.
    source
        The source language (de, deu_Latn, German), or auto to detect each file's.
    target
        The target language, or several: de,fr.
    text
        Translate this instead of a file.
    out
        Where to write; {lang} stands for each target. The default is standard output.
    overwrite
        Copy aside and replace what cannot be filled.
    show_paths
        Print a table of each path's translation.
    """
    if show_paths and (out or as_json):
        raise InputError("--show-paths prints instead of --out or --json. Try --details FILE.")
    has_several = len(check_languages(source, target).targets) > 1
    is_printed = not (out or show_paths or as_json)
    if has_several and is_printed and text is None:
        raise InputError("Several targets need an --out with {lang} in it, as in 'site/{lang}'.")
    result = with_tracking(translate)(
        input,
        source=source,
        target=target,
        text=text,
        out=out or (sys.stdout.buffer if is_printed and not has_several else None),
        details=details,
        summary=summary,
        overwrite=overwrite,
        **given(options) | ({"explain": True} if show_paths else {}),
    )
    sys.stdout.flush()
    kept = [(typed, segment) for typed, own in result.targets.items() for segment in own.segments]
    if as_json:
        segments = [
            ({"target": resolve_language(typed)} if has_several else {}) | segment.to_json()
            for typed, segment in kept
        ]
        print(json.dumps(result.summary | {"segments": segments}, indent=2))
    elif show_paths:
        for _, segment in kept:
            print_paths(segment)
    else:
        lines = (f"{typed}\t{segment.translation}\n" for typed, segment in kept)
        sys.stdout.buffer.write("".join(lines).encode())
        sys.stdout.flush()
    show_summary(result.summary)
