"""A database that lives in memory, for workers that share none and must leave no text on disk."""

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from . import schema
from .database import CONFIG, Database, Kept

IN_MEMORY = Path(":memory:")
_LASTING = ("schema_version", "model_cards", "runs", "selections")


class MemoryDatabase(Database):
    def __init__(self) -> None:
        self.path, self._kept, self._turn = IN_MEMORY, Kept(), threading.RLock()
        self._instance = duckdb.connect(config={**CONFIG, "temp_directory": "", "threads": 1})
        schema.migrate(self._instance)

    @contextlib.contextmanager
    def connect(self, *, read_only: bool = False) -> Iterator[DuckDBPyConnection]:
        self.let_go()
        with self._turn, self._explained(), self._instance.cursor() as connection:
            yield connection

    def empty(self) -> None:
        """Drop the stages' rows and the segments. DELETE would not give their memory back."""
        with self.connect() as connection:
            filled = "SELECT table_name, sql FROM duckdb_tables() WHERE estimated_size > 0"
            for name, create in connection.execute(filled).fetchall():
                if name not in _LASTING:
                    connection.execute(create.replace("CREATE", "CREATE OR REPLACE", 1))


def open_database(path: Path) -> Database:
    return MemoryDatabase() if path == IN_MEMORY else Database(path)
