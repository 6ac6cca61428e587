"""Finished units stay finished, faults stay with their shard, and nobody's file is lost."""

import gzip
import json
import os
import shutil

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pivotmt import InputError, RunFailed
from pivotmt.formats.shards.reading import Shard
from pivotmt.storage.places import Place


def save(path, *texts):
    pq.write_table(pa.table({"text": list(texts)}), path)


def texts_in(folder, ending="parquet"):
    return [text for (text,) in duckdb.sql(f"SELECT text FROM '{folder}/**/*.{ending}'").fetchall()]


@pytest.fixture
def shards(tmp_path):
    (tmp_path / "in").mkdir()
    for name, text in zip("abc", ["Ja", "So", "Da"], strict=True):
        save(tmp_path / f"in/{name}.parquet", text)
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_a_rerun_reads_no_row_and_does_only_what_changed(
    shouted, shards, out, monkeypatch, tmp_path
):
    assert shouted(shards, out)["units_done"] == 3
    with monkeypatch.context() as patch:
        patch.delattr(Shard, "tables")
        again = shouted(shards, out, db=tmp_path / "another.duckdb")
        assert (again["units_done"], again["rows"]) == (0, 3)
        shutil.copytree(out, tmp_path / "copy", copy_function=shutil.copy)
        assert shouted(shards, tmp_path / "copy")["units_done"] == 0
    save(shards / "b.parquet", "Neu")
    (out / "c.parquet").unlink()
    assert shouted(shards, out)["units_done"] == 2
    assert texts_in(out) == ["JA", "NEU", "DA"]
    assert shouted(shards, out, beam=2)["units_done"] == 3


def test_shares_make_the_same_files_without_a_database(
    shouted, shards, out, tmp_path, small_units, monkeypatch
):
    save(shards / "big.parquet", *["Hier", "Dort"] * 20)
    shouted(shards, tmp_path / "whole")
    monkeypatch.delenv("PIVOTMT_DB")
    monkeypatch.setattr("pivotmt.core.settings.operations.user_data_path", lambda *_, **__: 1 / 0)
    assert [shouted(shards, out, shard=f"{n}/3")["units_done"] for n in (3, 1, 2)] == [2, 3, 2]
    made, whole = (
        {p.name: p.read_bytes() for p in f.glob("*.parquet")} for f in (out, tmp_path / "whole")
    )
    assert made == whole
    assert shouted(shards, out, shard="1/1")["units_done"] == 0


def test_the_parts_of_a_shard_that_shrank_go(shouted, shards, out, small_units, caplog):
    save(shards / "a.parquet", *["Hier"] * 30)
    shouted(shards, out)
    save(shards / "a.parquet", "Ja")
    (shards / "c.parquet").unlink()
    shouted(shards, out)
    assert texts_in(out) == ["JA", "SO", "DA"]
    assert "c.parquet was made from rows that are not in the input" in caplog.text


def test_a_bad_row_and_a_damaged_shard_are_named_and_the_rest_finish(shouted, shards, out, caplog):
    lines = b'{"text": "Gut"}\n{"text": \n{"text": "\xff"}\n{"text": "\\ud83d"}\n{"text": "Oh"}\n'
    (shards / "d.jsonl.gz").write_bytes(gzip.compress(lines))
    (shards / "e.jsonl.gz").write_bytes(gzip.compress(b'{"text": "Weg"}\n' * 99)[:-9])
    (shards / "f.json.gz").write_bytes(gzip.compress(b'[{"text": "Liste"}]'))
    os.truncate(shards / "b.parquet", 50)
    for _ in range(2):
        caplog.clear()
        with pytest.raises(RunFailed, match=r"Units that failed: 3\. Bad rows.*: 3\."):
            shouted(shards, out)
        for name in ["b.parquet was", "e.jsonl.gz was", *(f"d.jsonl.gz, line {n}" for n in "234")]:
            assert name in caplog.text
    assert texts_in(out) + texts_in(out, "jsonl.gz") == ["JA", "DA", "GUT", "OH"]


def test_a_unit_with_a_failed_sentence_is_tried_again(shouted, shards, out):
    save(shards / "b.parquet", "Absturz", "So")
    assert shouted(shards, out)["flags"] == {"failed": 1}
    assert shouted(shards, out)["units_done"] == 1
    with pytest.raises(RunFailed, match="--strict"):
        shouted(shards, out, strict=True)


def test_someones_file_stays_or_is_copied_aside(shouted, shards, out, tmp_path):
    shouted(shards, out)
    save(out / "b.parquet", "Mine")
    with pytest.raises(RunFailed, match="may not be replaced: 1"):
        shouted(shards, out)
    assert texts_in(out) == ["JA", "Mine", "DA"]
    shouted(shards, out, overwrite=True)
    assert texts_in(out) == ["JA", "SO", "DA"]
    assert pq.read_table(out / ".pivotmt/b.parquet.edited-1")["text"].to_pylist() == ["Mine"]
    save(tmp_path / "one.parquet", "Mine")
    shouted(shards / "a.parquet", tmp_path / "one.parquet")
    assert pq.read_table(tmp_path / "one.edited-1.parquet")["text"].to_pylist() == ["Mine"]


@pytest.mark.parametrize("writes", [1, 2])
def test_a_kill_while_publishing_leaves_a_unit_due(shouted, shards, out, monkeypatch, writes):
    shouted(shards, out)
    save(shards / "a.parquet", "Neu")
    write, written = Place.write, []

    def dying(place, content):
        if len(written) == writes:
            raise KeyboardInterrupt
        written.append(write(place, content))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Place, "write", dying)
        shouted(shards, out)
    assert shouted(shards, out)["units_done"] == 1
    assert texts_in(out) == ["NEU", "SO", "DA"]


@pytest.mark.parametrize(
    ("input", "name", "options", "message"),
    [
        ("in", "in", {}, "overlaps the input"),
        ("in", "in/en", {}, "overlaps the input"),
        ("in/a.parquet", "in", {}, "overlaps the input"),
        ("in/a.parquet", "in/a.parquet", {}, "overlaps the input"),
        ("in", "out", {"rejects": "out/bad.jsonl"}, "overlaps --out"),
        ("in", "out.parquet", {"shard": "1/2"}, "must be a folder"),
        ("in", "out", {"shard": "0/2"}, "counts from 1"),
        ("in", "out", {"skip": "system"}, "FIELD=VALUE"),
        ("in/none.parquet", "out", {}, "no file or folder"),
        ("in", "nothing://a/b", {}, "Protocol not known"),
        ("in", "memory://me:secret@a/b", {}, "holds a password"),
    ],
)
def test_what_cannot_work_is_refused(shouted, shards, monkeypatch, input, name, options, message):
    monkeypatch.chdir(shards.parent)
    with pytest.raises(InputError, match=message):
        shouted(input, name, **options)
    assert texts_in(shards.parent) == ["Ja", "So", "Da"]


def test_a_dry_run_writes_nothing_and_details_list_every_text(shouted, shards, out, tmp_path):
    assert shouted(shards, out, dry_run=True)["units_due"] == 3 and not out.exists()
    shouted(shards, out)
    shouted(shards, out, details=tmp_path / "details.jsonl")
    first, *others = map(json.loads, (tmp_path / "details.jsonl").read_text().splitlines())
    assert (first["file"], first["key"], len(others)) == ("a.parquet", "row 1:text", 2)


def test_the_language_is_detected_or_doubted(shouted, shards, out, caplog):
    save(shards / "a.parquet", "Deux enfants jouent dans le jardin avec leur petit chien blanc.")
    shouted(shards / "a.parquet", out)
    assert "seems to be in French" in caplog.text
    shouted(shards / "a.parquet", out, source="auto")
    assert "taken to be French" in caplog.text
