"""`pivotmt cache`, on databases that real runs wrote."""

import csv
import io
import json
import os
import shutil
import time

import processes
import pyarrow.parquet
import pytest

from pivotmt import evaluate, translate
from pivotmt.core.merging_recipes import LlmRecipe
from pivotmt.core.settings.load import load_settings
from pivotmt.core.stages import MERGE
from pivotmt.pipeline.cache import Dispatch
from pivotmt.pipeline.run import Run
from pivotmt.storage.database import Database
from pivotmt.storage.upkeep.removal import remove

SECRET = "Zebrastreifen „Quokka“ bei https://x.example/a. Die Xylophonstunde.\n- Wombatfutter\n"
PUBLIC = "=Ein Hund.\nEine Katze.\n"
VIEWS = ["segments", "candidates", "hops", "ensemble_translations", "ranker_scores"]
VIEWS += ["merged_translations", "corpus_scores"]


@pytest.fixture(autouse=True)
def without_prefects_history(own_environment, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("home")))


def pay_for_a_reply(db, source):
    run = Run("translate", load_settings({"db": db}))
    item = {"source": ["deu_Latn", source], "target": "ces_Latn", "candidates": ["a", "b"]}
    dispatch = Dispatch(compute=lambda items: [{"reply": f"Antwort auf {source}", "tokens": 7}])
    recipe = LlmRecipe(url="http://127.0.0.1:1/v1", model="m", prompt="p")
    with run.recorded("paid", {}):
        run.cache.rows(MERGE, recipe, [item], dispatch)


@pytest.fixture(scope="module")
def options(tiny):
    return {"model": tiny, "beam": 2, "pivots": "en,fr", "precision": "fp32", "tracking": False}


@pytest.fixture(scope="module")
def filled(tmp_path_factory, options):
    """Two files' runs, and a copy of the database from before the secret one."""
    folder = tmp_path_factory.mktemp("filled")
    (folder / "secret.txt").write_text(SECRET)
    (folder / "val.deu_Latn").write_text(PUBLIC)
    (folder / "val.ces_Latn").write_text("Pes.\nKocka.\n")
    db = folder / "cache.duckdb"
    shared = options | {"db": db}
    corpus = {"corpus": str(folder / "val.{lang}"), "directions": "de:cs", "metrics": "chrf"}
    evaluate(strategies="direct", **corpus, **shared)
    translate(folder / "val.deu_Latn", source="de", target="cs", strategy="best", **shared)
    pay_for_a_reply(db, "Eine Katze.")
    shutil.copy(db, folder / "public.duckdb")
    translate(folder / "secret.txt", source="de", target="cs", strategy="best", **shared)
    translate(
        folder / "secret.txt", source="de", target="es", strategy="direct", split=False, **shared
    )
    pay_for_a_reply(db, "Die Xylophonstunde.")
    return folder


@pytest.fixture
def db(filled, tmp_path):
    return shutil.copy(filled / "cache.duckdb", tmp_path / "cache.duckdb")


@pytest.fixture
def as_json(cli, db):
    def run(*arguments):
        result = cli("cache", *arguments, "--json")
        assert result.code == 0, result.err
        return json.loads(result.out)

    return run


def rows_of(stats):
    return {name: stage["rows"] for name, stage in stats["stages"].items()}


def test_stats_count_the_rows(as_json, cli):
    stats = as_json("stats")
    assert stats["llm"] == {"replies": 2, "tokens": 14} and stats["runs"] == 6
    assert rows_of(stats)["generate"] == len(as_json("sql", "hops"))
    assert "generate" in cli("cache", "stats").out


@pytest.mark.parametrize("view", VIEWS)
def test_each_view_has_rows_and_no_column_that_is_always_empty(as_json, view):
    rows = as_json("sql", view)
    empty = [name for name in rows[0] if all(row[name] is None for row in rows)]
    assert set(empty) <= {"confidence", "p_value"}


def test_the_chosen_candidate_is_the_translation(as_json):
    query = (
        "SELECT text, translation FROM candidates JOIN segments USING (run, system, segment) "
        "WHERE chosen AND system = 'best' AND segments.source = 'Eine Katze.';"
    )
    [row] = as_json("sql", query)
    assert row["text"] == row["translation"]


@pytest.mark.parametrize("query", ["DELETE FROM runs", "SELECT 1; SELECT 2", "SELEC 1", "nope", ""])
def test_a_bad_query_gets_a_message_and_changes_nothing(cli, db, query):
    before = db.read_bytes()
    assert cli("cache", "sql", query).code == 2 and db.read_bytes() == before


def test_any_result_can_be_shown(as_json, cli):
    [row] = as_json("sql", 'SELECT 1 AS a, 2 AS a, from_hex(\'ff\') AS "k""", now() AS result')
    assert list(row.values())[:3] == [1, 2, "ff"] and len(row) == 4
    assert "[b]x" in cli("cache", "sql", "SELECT '[b]x' || chr(27)").out
    assert "candidates" in cli("cache", "sql", "SHOW TABLES").out
    assert "more rows" in cli("cache", "sql", "FROM range(500)").err


def test_exports_hold_the_same_rows_and_no_formula(cli, as_json, tmp_path):
    query = "SELECT source, -1 AS n FROM segments WHERE source LIKE '=%' LIMIT 1"
    for suffix in ("csv", "tsv", "jsonl", "parquet"):
        assert cli("cache", "export", query, "--out", tmp_path / f"it's.{suffix}").code == 0
    expected = {"source": "=Ein Hund.", "n": -1}
    assert json.loads((tmp_path / "it's.jsonl").read_text()) == expected
    assert pyarrow.parquet.read_table(tmp_path / "it's.parquet").to_pylist() == [expected]
    for suffix, delimiter in [("csv", ","), ("tsv", "\t")]:
        lines = (tmp_path / f"it's.{suffix}").read_text().splitlines()
        assert list(csv.reader(lines, delimiter=delimiter))[1] == ["'=Ein Hund.", "-1"]
    assert cli("cache", "export", "--out", tmp_path / "cache.duckdb").code == 2
    assert cli("cache", "export", "--out", tmp_path / "a.xlsx").code == 2


def test_a_missing_database_is_not_created(cli, tmp_path):
    assert cli("cache", "stats").code == 2 and not list(tmp_path.iterdir())


@pytest.mark.parametrize(("answer", "code"), [("n\n", 0), ("\n", 0), ("", 2)])
def test_prune_says_what_it_would_remove_and_asks_first(cli, db, monkeypatch, answer, code):
    before = db.read_bytes()
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    result = cli("cache", "prune", "--older-than", "0")
    assert result.code == code and "generate rows" in result.out and db.read_bytes() == before


def test_prune_keeps_paid_replies_scores_and_the_baseline(as_json, monkeypatch):
    assert not any(as_json("prune", "--yes")["counts"].values())
    assert not as_json("prune", "--older-than", "0", "--dry-run", "--yes")["removed"]
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert as_json("prune", "--older-than", "0")["removed"]
    stats = as_json("stats")
    assert (stats["runs"], stats["segments"], stats["llm"]["replies"]) == (3, 2, 2)
    assert rows_of(stats)["generate"] == 2 and as_json("sql", "corpus_scores")
    assert (
        as_json("prune", "--older-than", "0", "--llm-replies", "-y")["counts"]["llm_replies"] == 2
    )
    assert as_json("stats")["llm"]["replies"] == 0


def test_prune_keeps_an_old_row_that_a_recent_run_used(as_json, db, filled, options):
    with Database(db).connect() as connection:
        connection.execute("UPDATE runs SET finished_at = finished_at - INTERVAL 100 DAY")
        for table in ("translations", "ensembles", "quality"):
            connection.execute(f"UPDATE {table} SET created_at = created_at - INTERVAL 100 DAY")

    def computed(name):
        result = translate(filled / name, source="de", target="cs", strategy="best", **options)
        return sum(stage["computed"] for stage in result.summary["stages"].values())

    assert computed("secret.txt") == 0
    assert as_json("prune", "--yes")["removed"]
    assert computed("secret.txt") == 0 and computed("val.deu_Latn") > 0


def test_forget_removes_all_that_came_from_a_file_and_nothing_else(as_json, db, filled):
    public = as_json("stats", "--db", filled / "public.duckdb")
    derived = {row["translation"] for row in as_json("sql", "hops")}
    # A random model's loops are often a part of those that it gave for another text, and
    # one byte repeated turns up in any compressed file.
    tables = ("translations", "ensembles", "run_outputs")
    elsewhere = str([as_json("sql", table, "--db", public["database"]) for table in tables])
    derived = {text for text in derived if text not in elsewhere and len(set(text)) > 1}
    # Compression could hide the text from the search below, so a plain copy is added.
    with Database(db).connect() as connection:
        connection.execute("CREATE TABLE mine AS SELECT 'kept' AS note")
        connection.execute("SET force_compression = 'uncompressed'")
        connection.execute("UPDATE piece_outputs SET reference = source WHERE source LIKE 'Zebra%'")
        connection.execute("CHECKPOINT")
    os.chmod(db, 0o600)
    assert b"Zebrastreifen" in db.read_bytes()

    assert as_json("forget", filled / "secret.txt", "--yes")["counts"]["llm_replies"] == 1
    after = as_json("stats")
    assert rows_of(after) == rows_of(public) and after["segments"] == public["segments"]
    assert as_json("sql", "mine") == [{"note": "kept"}] and db.stat().st_mode & 0o777 == 0o600
    remains = b"".join(file.read_bytes() for file in db.parent.iterdir())
    words = ["Zebrastreifen", "Quokka", "Xylophon", "Wombat", *(t for t in derived if len(t) > 9)]
    assert not [word for word in words if word.encode() in remains]


def test_forget_finds_the_text_without_a_runs_record(as_json, db, filled, tmp_path):
    with Database(db).connect() as connection:
        connection.execute("DELETE FROM piece_outputs; DELETE FROM piece_rows; DELETE FROM runs")
    (tmp_path / "saved.txt").write_bytes(SECRET.replace("\n", "\r\n").encode("utf-16"))
    as_json("forget", tmp_path / "saved.txt", "--yes")
    assert rows_of(as_json("stats")) == rows_of(as_json("stats", "--db", filled / "public.duckdb"))


def test_forget_takes_references_too_but_no_word_that_is_only_a_label(as_json, filled, tmp_path):
    (tmp_path / "labels.txt").write_text("direct\ndeu_Latn\ncopy\n\n")
    assert not as_json("forget", tmp_path / "labels.txt", "--yes")["removed"]
    counts = as_json("forget", filled / "val.ces_Latn", "--yes")["counts"]
    assert (counts["score"], counts["segments"], counts["llm_replies"]) == (2, 2, 0)


def test_a_failed_rewrite_leaves_the_database_as_it_was(cli, db, filled, monkeypatch):
    def no_room(*_):
        raise OSError(28, "No space left on device")

    before = db.read_bytes()
    monkeypatch.setattr("shutil.copymode", no_room)
    result = cli("cache", "forget", filled / "secret.txt", "--yes")
    assert result.code == 1 and "Nothing was removed" in result.err and db.read_bytes() == before
    assert not list(db.parent.glob("*.new*"))


@pytest.mark.slow
def test_a_writer_in_another_process_loses_nothing_to_rewrites(db):
    script = """
import pathlib, sys, time
from pivotmt.storage.database import Database
database = Database(pathlib.Path(sys.argv[1]))
print(flush=True)
for number in range(25):
    with database.connect() as connection:
        connection.execute("INSERT INTO model_cards VALUES (?, '{}')", [f"new {number}"])
    time.sleep(0.05)
"""
    writer = processes.start(db, program=["-c", script])
    writer.stdout.readline()
    for _ in range(4):
        remove(Database(db), lambda connection: None)
        time.sleep(0.15)
    assert processes.finish(writer).returncode == 0
    with Database(db).connect() as connection:
        found = connection.sql("SELECT count(*) FROM model_cards WHERE name LIKE 'new %'")
        assert found.fetchall() == [(25,)]


def test_forget_removes_the_row_that_a_skipped_file_was_quoted_with(cli, tmp_path, options):
    (tmp_path / "in").mkdir()
    table, db = tmp_path / "in" / "a.csv", tmp_path / "cache.duckdb"
    table.write_text("Quokka,Wombat\nein Hund,eine Katze\n")
    table.with_name("b.txt").write_text("Ja.\n")
    translate(table.parent, source="de", target="cs", out=tmp_path / "out", **options)
    summaries = "SELECT summary::VARCHAR AS summary FROM runs"
    assert "Quokka" in cli("cache", "sql", summaries, "--json").out
    assert cli("cache", "forget", table, "--column", "Wombat", "--yes").code == 0
    [row] = json.loads(cli("cache", "sql", summaries, "--json").out)
    assert json.loads(row["summary"])["files"][0]["file"] == "a.csv"
    assert "Quokka" not in row["summary"] and b"Quokka" not in db.read_bytes()
    assert "nothing to remove" in cli("cache", "forget", table, "--column", "Wombat").out


def test_export_blames_a_full_disk_and_not_the_query(cli, tmp_path):
    resource = pytest.importorskip("resource")
    Database(tmp_path / "cache.duckdb")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, before[1]))
    try:
        result = cli("cache", "export", "FROM range(1000000)", "--out", tmp_path / "a.csv")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert result.code == 1 and "disk is full" in result.err and "query" not in result.err
