"""Reading and writing the rows of the stages' tables."""

from collections.abc import Sequence
from typing import NamedTuple

from duckdb import ConstraintException, DuckDBPyConnection
from pydantic_core import from_json  # Several times as fast as `json.loads` on short rows.

from ..core.recipes import Recipe, canonical_json, digest
from ..core.records import Json
from . import bulk
from .database import Database, now

# A few keys are looked up in the index, and many in one scan. Between, the table's size decides.
_FEW_KEYS = 32
_MOST_INDEXED_KEYS = 500
_ROWS_SCANNED_PER_LOOK_UP = 50


class NewRow(NamedTuple):
    key: bytes
    input: Json
    output: Json
    seconds: float


class StoredRow(NamedTuple):
    output: Json
    seconds: float
    run: str


def find_rows(database: Database, table: str, keys: Sequence[bytes]) -> dict[bytes, StoredRow]:
    if not keys:
        return {}
    select = f"SELECT key, output, seconds, run FROM {table} WHERE key IN"
    with database.looking_up() as connection:
        if _is_index_faster(connection, table, len(keys)):
            wanted = ", ".join("'\\x" + key.hex(" ").replace(" ", "\\x") + "'" for key in keys)
        else:  # One string is parsed far faster than many literals.
            joined = ",".join(map(bytes.hex, keys))
            wanted = f"SELECT from_hex(unnest(string_split('{joined}', ',')))"
        found = connection.execute(f"{select} ({wanted})").fetchall()
    return {key: StoredRow(from_json(output), seconds, run) for key, output, seconds, run in found}


def _is_index_faster(connection: DuckDBPyConnection, table: str, keys: int) -> bool:
    if not _FEW_KEYS < keys <= _MOST_INDEXED_KEYS:
        return keys <= _FEW_KEYS
    [(rows,)] = connection.execute(f"SELECT count(*) FROM {table}").fetchall()
    return rows > keys * _ROWS_SCANNED_PER_LOOK_UP


def store_rows(
    database: Database, table: str, recipe: Recipe, rows: Sequence[NewRow], run: str
) -> None:
    """Commit the rows together. A row that another run already stored is kept."""
    if not rows:
        return
    recipe_id = digest(recipe.to_json())
    columns = {
        "key": [row.key for row in rows],
        "input": [canonical_json(row.input) for row in rows],
        "output": [canonical_json(row.output) for row in rows],
        "seconds": [row.seconds for row in rows],
    }
    constants = {"recipe": recipe_id, "run": run, "created_at": now()}
    with database.transaction() as connection:
        try:  # A clash is rare, and allowing for one doubles an insert's time.
            bulk.insert(connection, table, columns, constants)
        except ConstraintException:
            connection.rollback()
            connection.begin()
            bulk.insert(connection, table, columns, constants, skip_existing=True)
        known = f"SELECT 1 FROM recipes WHERE id = from_hex('{recipe_id.hex()}')"
        if not connection.execute(known).fetchall():
            connection.execute("INSERT INTO recipes VALUES (?, ?)", [recipe_id, recipe.to_json()])
