"""Connections: what they cost, whom they lock out, and how they end."""

import os
import signal
import subprocess
import sys
import threading

import duckdb
import pytest

from pivotmt import InputError
from pivotmt.core.recipes import Recipe
from pivotmt.storage.database import USES_OF_INSTANCE, Database
from pivotmt.storage.rows import NewRow, NewRows, find_rows, store_rows
from pivotmt.storage.upkeep.queries import query

SLOW = "SELECT sum(hash(i)) FROM range(100000000) AS numbers(i)"


@pytest.fixture
def database(tmp_path):
    return Database(tmp_path / "José's memory.duckdb")


def is_free(database):
    code = "import duckdb, sys; duckdb.connect(sys.argv[1])"
    return not subprocess.run([sys.executable, "-c", code, database.path]).returncode


def test_duckdb_starts_once_and_holds_the_file_only_while_connected(database, monkeypatch):
    monkeypatch.setattr(duckdb, "connect", None)
    with Database(database.path).transaction() as connection:
        connection.execute("INSERT INTO model_cards VALUES ('a', '{}')")
        assert not is_free(database)
    assert is_free(database)
    assert os.listdir(database.path.parent) == [database.path.name]


def test_duckdb_is_started_anew_now_and_then_so_that_it_frees_its_memory(database):
    setting = "SELECT current_setting('threads'), count(*) FROM model_cards"
    database.write("INSERT INTO model_cards VALUES ('a', '{}')")
    [(usual, _)] = database.read(setting)
    database.write(f"SET GLOBAL threads = {usual + 1}")
    seen = [database.read(setting)[0] for _ in range(USES_OF_INSTANCE)]
    assert seen[0] == (usual + 1, 1) and seen[-1] == (usual, 1)


def test_a_failed_transaction_leaves_nothing_behind(database):
    with pytest.raises(ZeroDivisionError), database.transaction() as connection:
        connection.execute("INSERT INTO model_cards VALUES ('a', '{}')")
        raise ZeroDivisionError
    assert query(database, "model_cards", None)[1] == []


def test_the_callers_own_connection_is_named(database):
    with duckdb.connect(database.path), pytest.raises(InputError, match="open already"):
        Database(database.path)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_inside_a_query_is_a_keyboard_interrupt(database):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            while True:
                query(database, SLOW, None)
    finally:
        signal.signal(signal.SIGINT, before)
    assert query(database, "SELECT 1 AS one", None)[1] == [{"one": 1}]


def test_a_row_that_another_run_stored_first_is_kept(database):
    def store(**texts):
        rows = [NewRow(key.encode(), {}, {"text": text}, 0.0) for key, text in texts.items()]
        store_rows(database, [NewRows("translations", Recipe(method="a"), rows)], "run")

    store(a="first")
    store(a="second", b="new")
    found = find_rows(database, "translations", [b"a", b"b"])
    assert [found[key].output["text"] for key in sorted(found)] == ["first", "new"]


def test_the_index_and_a_scan_find_the_same_rows(database):
    keys = [number.to_bytes(16, "big") for number in range(2100)]
    rows = [NewRow(key, {}, {"text": key.hex()}, 0.0) for key in keys]
    for some in (rows[:1000], rows[900:]):
        store_rows(database, [NewRows("translations", Recipe(method="a"), some)], "run")
    for count in (1, 40, 400, 2100):
        found = find_rows(database, "translations", [b"absent", *keys[-count:]])
        assert {key: row.output for key, row in found.items()} == {
            row.key: row.output for row in rows[-count:]
        }
    assert len(query(database, "recipes", None)[1]) == 1


def test_a_log_without_its_database_is_named_and_kept(tmp_path):
    (tmp_path / "gone.duckdb.wal").write_bytes(b"rows")
    with pytest.raises(InputError, match=r"gone\.duckdb\.wal holds the last rows"):
        Database(tmp_path / "gone.duckdb")
    assert [path.name for path in tmp_path.iterdir()] == ["gone.duckdb.wal"]
