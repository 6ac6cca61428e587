"""`pivotmt cache`."""

import json
import re
import sys
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter
from rich.filesize import decimal
from rich.table import Column, Table

from ..core.errors import InputError
from ..core.settings.load import load_settings
from ..files.forget import traces_of
from ..flows.tracking.home import history_file
from ..pipeline.results import check_outputs
from ..storage.database import Database
from ..storage.upkeep import existing_database, queries
from ..storage.upkeep.prefect_history import count_quotes, erase_quotes
from ..storage.upkeep.prune import older_than
from ..storage.upkeep.removal import Mark, count_removal, remove
from ..storage.upkeep.stats import statistics
from .options import AsJson, Config, Db, Options, given, with_settings
from .terminal import stderr, stdout

Yes = Annotated[bool, Parameter(name=["--yes", "-y"], negative=(), help="Do not ask first.")]

_ROWS_SHOWN = 100
_LABELS = {
    "llm_replies": "of which paid LLM replies",
    "segments": "runs' segments",
    "runs": "runs",
    "reasons": "runs' reasons for skipping files, which may quote them",
    "prefect": "flagged segments' lists, warnings and errors in Prefect's history, of all runs",
    "held_out": "distilled models' held_out.json, which the next training writes anew",
}

command = App(name="cache", help="Look into the database, export from it, or shrink it.")


@command.command
def stats(*, db: Db = None, config: Config = None, as_json: AsJson = False) -> None:
    """Count the rows of each stage, and the time that they took."""
    found = statistics(_database(db, config))
    if as_json:
        print(json.dumps(found, indent=2))
        return
    size, llm = decimal(found["bytes"]), found["llm"]
    print(f"{found['database']}: {size}, {found['runs']:,} runs, {found['segments']:,} segments")
    table = Table("Stage", Column("Rows", justify="right"), Column("Seconds", justify="right"))
    for name, stage in found["stages"].items():
        table.add_row(name, f"{stage['rows']:,}", f"{stage['seconds']:,.1f}")
    stdout.print(table)
    print(f"LLM replies: {llm['replies']:,}, for {llm['tokens']:,} tokens")
    for name, fingerprint in found["models"].items():
        print(f"Model {name}: {fingerprint}")


@command.command
def sql(query: str, /, *, db: Db = None, config: Config = None, as_json: AsJson = False) -> None:
    """Run a query that only reads. A table shows 100 rows at most; --json prints them all.

    Parameters
    ----------
    query
        A SELECT statement, or the name of a view such as candidates.
    """
    limit = None if as_json else _ROWS_SHOWN + 1
    columns, rows = queries.query(_database(db, config), query, limit)
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    table = Table(*(Column(name, overflow="fold") for name in columns))
    for row in rows[:_ROWS_SHOWN]:
        table.add_row(*map(_cell, row.values()))
    stdout.print(table)
    if len(rows) > _ROWS_SHOWN:
        stderr.print("There are more rows: --json or `pivotmt cache export` gives them all.")


@command.command
def export(query: str = "segments", /, *, out: Path, db: Db = None, config: Config = None) -> None:
    """Write a view, or a query's result, to a file.

    Parameters
    ----------
    query
        The name of a view, or a SELECT statement.
    out
        A name ending in .csv, .tsv, .jsonl or .parquet.
    """
    settings, out = load_settings({"db": db, "config": config}), out.expanduser()
    check_outputs(settings, [], out=out)
    count = queries.export(existing_database(settings.database_path), query, out)
    stderr.print(f"Wrote {count:,} rows to {out}.")


@command.command
def prune(
    *,
    age: Annotated[str, Parameter(name="--older-than")] = "90d",
    llm_replies: Annotated[bool, Parameter(negative=())] = False,
    dry_run: Annotated[bool, Parameter(negative=())] = False,
    yes: Yes = False,
    db: Db = None,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Remove old runs, and the rows that no newer run used. Scores and selections stay.

    Parameters
    ----------
    age
        Days, or hours as in 12h.
    llm_replies
        Remove such LLM replies too. They were paid for, so otherwise they stay.
    dry_run
        Only say what would be removed.
    """
    parts = re.fullmatch(r"(\d{1,5})([dh]?)", age)
    if not parts:
        raise InputError(f"Bad value for --older-than: {age!r}. Give days or hours: 30d, 12h.")
    mark = older_than(timedelta(hours=int(parts[1]) * (1 if parts[2] == "h" else 24)), llm_replies)
    _remove(_database(db, config), mark, dry_run, yes, as_json)


@command.command
@with_settings("cache forget")
def forget(
    files: list[Path],
    /,
    *,
    source: Annotated[str | None, Parameter(name="--from")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
    options: Options = None,
) -> None:
    """Remove the files' text from the database and from Prefect's, with all derived from it.

    Parameters
    ----------
    files
        They may have been edited, moved or deleted since they were translated.
    source
        Their language. By default the database tells it.
    """
    settings = load_settings(given(options), "cache forget")
    database = existing_database(settings.database_path)
    mark, held_out = traces_of(database, [file.expanduser() for file in files], source, settings)
    _remove(database, mark, settings.dry_run, yes, as_json, history_file(), held_out)


def _database(db: Path | None, config: Path | None) -> Database:
    return existing_database(load_settings({"db": db, "config": config}).database_path)


def _cell(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # Control characters in stored text must not reach the terminal, which would obey them.
    return "" if value is None else re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def _remove(
    database: Database,
    mark: Mark,
    dry_run: bool,
    yes: bool,
    as_json: bool,
    history: Path | None = None,
    held_out: Sequence[Path] = (),
) -> None:
    """`forget` also clears Prefect's database, `history`, and deletes the files `held_out`."""
    quotes = {"prefect": count_quotes(history)} if history else {}
    quotes |= {"held_out": len(held_out)} if held_out else {}
    counts, removed = count_removal(database, mark) | quotes, False
    report = stderr if as_json else stdout
    if not any(counts.values()):
        if not dry_run:  # A run that was deleted in the UI has left its bytes in the file.
            erase_quotes(history)
        report.print("There is nothing to remove.")
    else:
        report.print(f"To be removed from {database.path}:", soft_wrap=True)
        for name, count in counts.items():
            if count:
                report.print(f"{count:>11,}  {_LABELS.get(name, f'{name} rows')}")
        if not dry_run and (yes or _confirmed()):
            for file in held_out:
                file.unlink(missing_ok=True)
            before = database.path.stat().st_size
            counts, removed = remove(database, mark) | quotes, True
            erase_quotes(history)
            after = database.path.stat().st_size
            report.print(f"Removed. The file was {decimal(before)}, and is {decimal(after)}.")
        else:
            report.print("Nothing was removed.")
    if as_json:
        print(json.dumps({"removed": removed, "counts": counts}, indent=2))


def _confirmed() -> bool:
    stderr.print("Remove them? [y/N] ", end="")
    answer = sys.stdin.readline() if sys.stdin else ""
    if not answer:
        stderr.print()
        raise InputError("No answer came, so nothing was removed. --yes removes without asking.")
    return answer.strip().lower() in ("y", "yes")
