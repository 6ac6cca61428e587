"""What runs leave in the database: nothing new after a rerun, and nothing after `forget`."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pivotmt.storage.database import Database


@pytest.fixture
def ask(tmp_path):
    return lambda query: Database(tmp_path / "cache.duckdb").read(query)


@pytest.fixture
def letter(tmp_path):
    (tmp_path / "a.txt").write_text("Das Quokka.\nEine Katze.\n")
    return tmp_path / "a.txt"


PER_RUN = "SELECT count(*) FROM segments GROUP BY run ORDER BY 1"
STORED = "SELECT (SELECT count(*) FROM piece_outputs), (SELECT count(*) FROM piece_rows)"


def test_a_rerun_shares_the_record_of_the_first(shouted, letter, ask, cli, tmp_path):
    for _ in range(3):
        shouted(letter, tmp_path / "b.txt")
    assert (ask(STORED), ask(PER_RUN)) == ([(2, 2)], [(2,)] * 3)

    Database(tmp_path / "cache.duckdb").write(
        "UPDATE runs SET finished_at = '2001-01-01' "
        "WHERE started_at < (SELECT max(started_at) FROM runs)"
    )
    assert cli("cache", "prune", "--yes").code == 0
    assert (ask(STORED), ask(PER_RUN)) == ([(2, 2)], [(2,)])
    assert cli("cache", "prune", "--older-than", "0h", "--yes").code == 0
    assert (ask(STORED), ask("FROM run_pieces")) == ([(0, 0)], [])


def test_a_run_after_forget_is_recorded_whole(shouted, letter, ask, cli, tmp_path):
    for _ in range(2):
        shouted(letter, tmp_path / "b.txt")
    (tmp_path / "part.txt").write_text("Das Quokka.\n")
    assert cli("cache", "forget", tmp_path / "part.txt", "--yes").code == 0
    assert "quokka" not in str(ask("FROM piece_outputs")).lower()
    shouted(letter, tmp_path / "b.txt")
    assert ask(PER_RUN) == [(1,), (1,), (2,)]


@pytest.mark.parametrize("fate", ["deleted", "moved"])
def test_a_shard_is_forgotten(shouted, ask, cli, tmp_path, fate):
    (tmp_path / "in").mkdir()
    for name, text in [("a", "Das Quokka."), ("b", "Eine Katze.")]:
        pq.write_table(pa.table({"q": [[text]]}), tmp_path / f"in/{name}.parquet")
    shouted(tmp_path / "in", tmp_path / "out", column="q[]")
    moved = (tmp_path / "in/a.parquet").rename(tmp_path / "moved.parquet")
    named = [moved, "--column", "q[]"] if fate == "moved" else [tmp_path / "in/a.parquet"]
    assert cli("cache", "forget", *named, "--yes").code == 0
    assert ask("SELECT source FROM hops UNION SELECT source FROM segments") == [("Eine Katze.",)]
    kept = [tmp_path / "cache.duckdb", *(tmp_path / "out/.pivotmt").iterdir()]
    assert not any(b"quokka" in file.read_bytes().lower() for file in kept)
