"""`pivotmt sync`."""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..core.errors import InputError, RunFailed
from ..files.repository import Repository, open_repository, with_config
from ..files.standing import find_problems
from ..files.sync import sync
from ..flows.start import with_tracking
from .options import AsJson, Details, Options, Summary, given, with_settings
from .terminal import show_summary

Switch = Annotated[bool, Parameter(negative=(), show_default=False)]


@with_settings("sync")
def command(
    input: Annotated[Path | None, Parameter(name="SOURCE")] = None,
    /,
    *,
    source: Annotated[str | None, Parameter(name="--from")] = None,
    target: Annotated[str | None, Parameter(name="--to")] = None,
    out: Path | None = None,
    lock: Path | None = None,
    check: Switch = False,
    redo: Switch = False,
    details: Details = None,
    summary: Summary = None,
    as_json: AsJson = False,
    options: Options = None,
) -> None:
    """Keep a repository's translations up to date, or check that they are.

    Parameters
    ----------
    input
        A file or folder of sources. Without it, the files that pivotmt.toml lists.
    source
        The source language.
    target
        The target language, or several: de,fr.
    out
        Where the translations are; {lang} stands for each target.
    lock
        The record, which you commit. The default is pivotmt.lock.
    check
        Change nothing. Exit with 1 if a translation is missing, stale or broken.
    redo
        Make all the machine's translations again. People's stay.
    """
    keywords = {"source": source, "target": target, "out": out, "lock": lock}
    keywords = with_config(keywords | given(options))
    if check and (redo or details or summary):
        raise InputError("--check writes nothing, so it takes no --redo, --details or --summary.")
    # A typo is found before a server starts.
    repository = open_repository(input, **keywords)
    if check:
        _check(repository, as_json)
        return
    result = with_tracking(sync)(input, redo=redo, details=details, summary=summary, **keywords)
    if as_json:
        print(json.dumps(result, indent=2))
    show_summary(result)


def _check(repository: Repository, as_json: bool) -> None:
    problems = list(find_problems(repository))
    if as_json:
        print(json.dumps({"problems": [one._asdict() for one in problems]}, indent=2))
    elif not problems:
        print(f"Up to date: {len(repository.assignments):,} files.")
    for problem in [] if as_json else problems:
        print(": ".join(" ".join(part.split()) for part in problem if part))
    if problems:
        raise RunFailed(
            f"Problems: {len(problems):,}. `pivotmt sync` translates what is missing or stale. "
            "Correct or approve the rest."
        )
