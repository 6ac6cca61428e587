"""`cache forget` goes by what runs read, and not by what a file holds now."""

import json

import pytest

from pivotmt import sync, translate
from pivotmt.core.stages import STAGES
from pivotmt.storage.database import Database

SECRET = "Das Quokka wohnt bei https://x.example/a heute.\nDie Xylophonstunde.\n"
PUBLIC = "Ein Hund bei https://y.example/b bellt.\nEine Katze.\n"


@pytest.fixture
def run(tiny, tmp_path, monkeypatch):
    """Translates a path in `tmp_path` by a relative name, and gives the number of new rows."""
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "home"))
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_text(SECRET)
    (tmp_path / "in/b.txt").write_text(PUBLIC)

    def run(name, **options):
        options |= {"model": tiny, "beam": 1, "precision": "fp32", "strategy": "pivot:en"}
        with monkeypatch.context() as patch:
            patch.chdir(tmp_path)
            summary = translate(name, source="de", target="cs", **options).summary
        return summary["stages"]["generate"]["computed"]

    return run


def execute(folder, statement):
    with Database(folder / "cache.duckdb").connect() as connection:
        return connection.execute(statement).fetchall()


def stored(folder):
    tables = ["run_outputs", *(stage.table for stage in STAGES)]
    return str([execute(folder, f"FROM {table}") for table in tables])


def assert_forgets(cli, folder):
    assert "Quokka" in stored(folder)
    result = cli("cache", "forget", folder / "in/a.txt", "--yes")
    assert result.code == 0, result.err
    assert "Quokka" not in stored(folder)
    assert b"Quokka" not in (folder / "cache.duckdb").read_bytes()


@pytest.mark.parametrize("given", ["in", "in/a.txt"])
@pytest.mark.parametrize("fate", ["edited", "deleted"])
def test_a_sentence_that_left_the_file_is_forgotten(cli, run, tmp_path, given, fate):
    run(given, out="out")
    run("in/b.txt")
    (tmp_path / "in/a.txt").write_text("Die Xylophonstunde.\n")
    if fate == "deleted":
        (tmp_path / "in/a.txt").unlink()
    assert_forgets(cli, tmp_path)
    assert "Xylophon" not in stored(tmp_path)
    kept = execute(tmp_path, "SELECT source FROM hops WHERE source_language = 'deu_Latn'")
    assert "Katze" in str(kept) and "bellt" in str(kept)


@pytest.mark.parametrize("given", ["in", "in/a.txt"])
def test_rows_of_a_run_that_was_killed_before_its_record_are_forgotten(cli, run, tmp_path, given):
    run(given, out="out")
    execute(tmp_path, "DELETE FROM run_pieces; DELETE FROM piece_outputs; DELETE FROM piece_rows")
    execute(tmp_path, "UPDATE runs SET status = 'running'")
    (tmp_path / "in/a.txt").write_text("Nichts.\n")
    assert_forgets(cli, tmp_path)


def test_an_older_runs_rows_are_forgotten_in_any_form(cli, run, tmp_path):
    run("in", out="out")
    patch = json.dumps({"working_folder": None})
    execute(tmp_path, f"UPDATE runs SET settings = json_merge_patch(settings, '{patch}')")
    execute(tmp_path, "UPDATE translations SET input = replace(input, 'Das Quokka', '- Quokka')")
    assert_forgets(cli, tmp_path)
    assert "Katze" in str(execute(tmp_path, "SELECT source FROM hops"))


@pytest.mark.parametrize(
    "command",
    [
        "score in/a.txt --ref in/b.txt --to de",
        "score in/b.txt --ref in/b.txt --ref in/a.txt --to de",
        "score in/b.txt --ref in/b.txt --source in/a.txt --to de",
        "evaluate --corpus in/val.{lang} --directions de:cs --strategies direct",
    ],
)
def test_a_scored_file_that_was_edited_is_forgotten(
    cli, run, stand_in, tmp_path, monkeypatch, command
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in/val.deu_Latn").symlink_to("a.txt")
    (tmp_path / "in/val.ces_Latn").write_text(PUBLIC)
    scored = cli(*command.split(), "--metrics", "chrf")
    assert scored.code == 0, scored.err
    (tmp_path / "in/a.txt").write_text("Nichts.\n")
    assert_forgets(cli, tmp_path)


def test_a_name_that_no_run_read_is_refused(cli, run, tmp_path):
    run("in", out="out")
    assert cli("cache", "forget", tmp_path / "in/typo.txt", "--yes").code == 2


@pytest.mark.parametrize("given", ["in", "in/a.txt"])
def test_a_moved_file_is_forgotten_with_what_it_no_longer_holds(cli, run, tmp_path, given):
    run(given, out="out")
    run("in/b.txt")
    (tmp_path / "in/a.txt").unlink()
    (tmp_path / "moved.txt").write_text("Die Xylophonstunde.\n")
    assert cli("cache", "forget", tmp_path / "moved.txt", "--yes").code == 0
    assert "Quokka" not in stored(tmp_path) and "Katze" in stored(tmp_path)


def test_a_sentence_that_left_a_synced_file_is_forgotten(cli, run, stand_in, tmp_path):
    (config := tmp_path / "pivotmt.toml").write_text(
        '[[files]]\nsource = "in"\nfrom = "de"\nto = "cs"\nout = "cs"\n'
    )
    sync(config=config)
    (tmp_path / "in/a.txt").write_text("Nichts.\n")
    assert_forgets(cli, tmp_path)
    assert "Katze" in stored(tmp_path)
