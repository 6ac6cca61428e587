"""Reading and writing the rows of the stages' tables."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from ..core.recipes import Recipe, canonical_json, digest
from ..core.records import Json
from . import bulk
from .database import Database, now

# For up to this many keys, index look-ups are faster than one scan of the table.
_MOST_INDEXED_KEYS = 500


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
    if len(keys) <= _MOST_INDEXED_KEYS:
        wanted = ", ".join("'\\x" + key.hex(" ").replace(" ", "\\x") + "'" for key in keys)
    else:  # One string is parsed far faster than many literals.
        wanted = f"SELECT from_hex(unnest(string_split('{','.join(map(bytes.hex, keys))}', ',')))"
    with database.connect(read_only=True) as connection:
        found = connection.execute(f"{select} ({wanted})").fetchall()
    return {key: StoredRow(json.loads(output), seconds, run) for key, output, seconds, run in found}


def store_rows(
    database: Database, table: str, recipe: Recipe, rows: Sequence[NewRow], run: str
) -> None:
    """Commit the rows together. A row that another run already stored is kept, unless outdated."""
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
        connection.execute(
            "INSERT OR IGNORE INTO recipes VALUES (?, ?)", [recipe_id, recipe.to_json()]
        )
        if bulk.insert(connection, table, columns, constants, skip_existing=True) == len(rows):
            return
        with bulk.batch(connection, key=columns["key"]):
            stored = connection.execute(
                f"SELECT key, output FROM {table} SEMI JOIN batch USING (key)"
            ).fetchall()
        if outdated := [key for key, output in stored if recipe.is_outdated(json.loads(output))]:
            with bulk.batch(connection, key=outdated):
                connection.execute(f"DELETE FROM {table} WHERE key IN (SELECT key FROM batch)")
            bulk.insert(connection, table, columns, constants, skip_existing=True)
