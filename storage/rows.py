"""Reading and writing the rows of the stages' tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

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


class NewRows(NamedTuple):
    """What one recipe has computed for a stage's table."""

    table: str
    recipe: Recipe
    rows: Sequence[NewRow]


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
            wanted = _literals(keys)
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


def store_rows(database: Database, groups: Sequence[NewRows], run: str) -> None:
    """Commit the rows together. A row that another run already stored is kept."""
    recipes: dict[bytes, str] = {}
    tables: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for table, recipe, rows in groups:
        recipe_id = digest(text := recipe.to_json())
        recipes[recipe_id] = text
        columns = tables[table]
        columns["recipe"] += [recipe_id] * len(rows)
        columns["key"] += [row.key for row in rows]
        columns["input"] += [canonical_json(row.input) for row in rows]
        columns["output"] += [canonical_json(row.output) for row in rows]
        columns["seconds"] += [row.seconds for row in rows]

    def insert(skip_existing: bool) -> None:
        constants = {"run": run, "created_at": now()}
        for table, columns in tables.items():
            bulk.insert(connection, table, columns, constants, skip_existing=skip_existing)

    with database.transaction() as connection:
        try:  # A clash is rare, and allowing for one doubles an insert's time.
            insert(skip_existing=False)
        except ConstraintException:
            connection.rollback()
            connection.begin()
            insert(skip_existing=True)
        known = f"SELECT id FROM recipes WHERE id IN ({_literals(recipes)})"
        for recipe_id in recipes.keys() - {one for (one,) in connection.execute(known).fetchall()}:
            connection.execute("INSERT INTO recipes VALUES (?, ?)", [recipe_id, recipes[recipe_id]])


def _literals(keys: Iterable[bytes]) -> str:
    return ", ".join("'\\x" + key.hex(" ").replace(" ", "\\x") + "'" for key in keys)
