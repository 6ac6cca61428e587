"""A user's own query, printed or exported. It can only read."""

import contextlib
import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
from duckdb import DuckDBPyRelation

from ...core.errors import InputError, RunFailed
from ...core.records import Json
from ..database import Database
from ..user_files import write_user_file

_FORMATS = {
    ".csv": "FORMAT csv, HEADER",
    ".tsv": "FORMAT csv, HEADER, DELIMITER '\t'",
    ".jsonl": "FORMAT json",
    ".parquet": "FORMAT parquet",
}
_NO_ROOM = re.compile(r"No space left|not enough space|quota exceeded|too large")
_MAKE_ROOM = "Free some space, or set TMPDIR to a folder on another disk."


def query(database: Database, sql: str, limit: int | None) -> tuple[list[str], list[Json]]:
    """The columns' names, and the rows with JSON's types."""
    with _reading(database, sql) as relation:
        shown = _readable(relation if limit is None else relation.limit(limit))
        found = shown.set_alias("_shown_").project("to_json(_shown_)").fetchall()
        return shown.columns, [json.loads(row, parse_constant=str) for (row,) in found]


def export(database: Database, sql: str, out: Path) -> int:
    """Write the result in the format that `out` is named for, and give the number of rows."""
    suffix = out.suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"--out {out} must end in one of {', '.join(_FORMATS)}.")
    with _draft() as draft:
        with _reading(database, sql) as relation:
            shown = _readable(relation, for_spreadsheet=suffix in (".csv", ".tsv"))
            name = str(draft).replace("'", "''")
            shown.query("_shown_", f"COPY _shown_ TO '{name}' ({_FORMATS[suffix]})")
            count = shown.count("*").fetchall()[0][0]
        with draft.open("rb") as content, write_user_file(database, out) as file:
            shutil.copyfileobj(content, file)
    return count


@contextlib.contextmanager
def _draft() -> Iterator[Path]:
    """DuckDB writes only to a file that it opens by name."""
    try:
        folder = tempfile.TemporaryDirectory()
    except OSError as error:
        raise RunFailed(f"Cannot write a temporary file: {error.strerror}. {_MAKE_ROOM}") from error
    with folder:
        yield Path(folder.name) / "export"


@contextlib.contextmanager
def _reading(database: Database, sql: str) -> Iterator[DuckDBPyRelation]:
    """`sql` is one SELECT, or the name of a view or table."""
    with database.connect(read_only=True) as connection:
        try:
            sql = f'FROM "{sql}"' if sql.isidentifier() else sql
            statements = connection.extract_statements(sql)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise InputError(
                    "Give one SELECT statement, or a view's name. To remove rows, use "
                    "`pivotmt cache prune` or `pivotmt cache forget`."
                )
            yield connection.sql(sql)
        except duckdb.Error as error:
            reason = str(error).partition("\n\n")[0]
            if isinstance(error, duckdb.IOException) and _NO_ROOM.search(reason):
                raise RunFailed(f"The disk is full. {reason}. {_MAKE_ROOM}") from error
            raise InputError(
                f"The query failed. {reason}\n`pivotmt cache sql 'SHOW TABLES'` lists the views."
            ) from error


def _readable(relation: DuckDBPyRelation, for_spreadsheet: bool = False) -> DuckDBPyRelation:
    """Keys become hexadecimal, and for a spreadsheet no text is left looking like a formula."""
    columns, names = [], []
    for place, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1):
        value = f"#{place}"
        if str(kind) == "BLOB":
            value = f"lower(hex({value}))"
        elif for_spreadsheet and str(kind) == "VARCHAR":
            value = rf"regexp_replace({value}, '^(\s*[=+\-@])', '''\1')"
        while name in names:
            name += "_"
        names.append(name)
        columns.append(f'{value} AS "{name.replace(chr(34), chr(34) * 2)}"')
    return relation.project(", ".join(columns))
