"""The schema's version, and bringing a file up to it."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from ..core.recipes import digest

MIGRATIONS = Path(__file__).parent / "migrations"


def _scripts() -> list[tuple[int, Path]]:
    """Each script with its version. Those of one version run in the order of their names."""
    return [(int(path.name[:3]), path) for path in sorted(MIGRATIONS.glob("[0-9]*.sql"))]


def latest_version() -> int:
    return _scripts()[-1][0]


def stored_version(connection: DuckDBPyConnection) -> int | None:
    """The file's format: 0 if it is empty, and None if it belongs to another program."""
    tables = connection.execute("SELECT table_name FROM duckdb_tables()").fetchall()
    if not {("schema_version",), ("recipes",)} <= set(tables):
        return None if tables else 0
    return connection.execute("SELECT max(version) FROM schema_version").fetchall()[0][0]


def migrate(connection: DuckDBPyConnection) -> None:
    """Apply every missing migration, all or none."""
    connection.create_function("digest", digest)  # For a migration that gives rows new keys.
    connection.begin()
    current = stored_version(connection) or 0
    for version, path in _scripts():
        if version > current:
            connection.execute(path.read_text(encoding="utf-8"))
    connection.execute("DELETE FROM schema_version")
    connection.execute("INSERT INTO schema_version VALUES (?)", [max(current, latest_version())])
    connection.commit()
    connection.remove_function("digest")
