"""Moving many rows in and out of DuckDB, which is slow with Python lists as parameters."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow
from duckdb import DuckDBPyConnection


@contextlib.contextmanager
def batch(connection: DuckDBPyConnection, **columns: Sequence[Any]) -> Iterator[None]:
    """Make the columns readable as the table `batch`."""
    connection.register("batch", pyarrow.table(columns))
    yield
    connection.unregister("batch")


def insert(
    connection: DuckDBPyConnection,
    table: str,
    columns: Mapping[str, Sequence[Any]],
    constants: Mapping[str, Any],
    *,
    skip_existing: bool = False,
) -> int:
    """Insert a row per entry of `columns`, each with the same `constants`. Counts the new rows."""
    if not any(columns.values()):
        return 0
    shared = "".join(f', ${name} AS "{name}"' for name in constants)
    verb = "INSERT OR IGNORE" if skip_existing else "INSERT"
    statement = f"{verb} INTO {table} BY NAME SELECT *{shared} FROM batch"
    with batch(connection, **columns):
        return connection.execute(statement, constants).fetchall()[0][0]
