"""Folder runs on a random model: what matters is which files are written."""

import json
import os
import sys
import tempfile

import faults
import pytest

from pivotmt import InputError, RunFailed
from pivotmt.files import translate as command


def test_each_file_is_written_or_skipped_with_a_reason(cli, tiny, inbox, tmp_path):
    (inbox / "sub" / "b.csv").write_text("id;text\n007;Ja\n")
    (inbox / "0 broken.jsonl").write_text('{"text": \n')
    (inbox / "noise.txt").write_bytes(bytes(range(256)))
    (inbox / "photo.png").write_bytes(b"\x89PNG")
    out, details = tmp_path / "out", tmp_path / "details.jsonl"
    result = cli(
        *("translate", inbox, "--from", "de", "--to", "en", "--out", out, "--details", details),
        *("--model", tiny, "--strategy", "direct", "--beam", 1),
    )
    assert result.code == 0
    assert sorted(path.name for path in out.rglob("*")) == ["a.txt", "b.csv", "sub"]
    assert (out / "sub" / "b.csv").read_text().startswith("id;text\n007;")
    skipped = dict(line.split(": ", 1) for line in result.err.splitlines() if "Skipped" in line)
    assert "line 1" in skipped["Skipped 0 broken.jsonl"]
    assert "binary" in skipped["Skipped noise.txt"]
    assert "format" in skipped["Skipped photo.png"]
    rows = map(json.loads, details.read_text().splitlines())
    assert [(r["file"], r["source"]) for r in rows] == [("a.txt", "Ein Hund."), ("sub/b.csv", "Ja")]


def test_a_file_is_written_again_only_when_something_changed(run, inbox, tmp_path):
    assert run(dry_run=True) == {"a.txt": "to write"}
    assert not (tmp_path / "out").exists()
    assert run() == {"a.txt": "written"}
    assert run(batch_size=3) == {"a.txt": "up to date"}
    assert run(beam=2) == {"a.txt": "written"}
    (inbox / "a.txt").write_text("Ein Hund.\n42\n")
    assert run(beam=2) == {"a.txt": "written"}
    assert (tmp_path / "out" / "a.txt").read_text().endswith("\n42\n")


def test_edited_and_foreign_outputs_are_kept(run, inbox, tmp_path):
    run()
    for name in ("a.txt", "b.txt"):
        (inbox / name).write_text("Neu.\n")
        (tmp_path / "out" / name).write_text("Mine.\n")
    statuses = run()
    assert statuses["a.txt"] == "written" and "not written by" in statuses["b.txt"]
    with pytest.raises(RunFailed, match="1 of the files"):
        run(strict=True)
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["Mine.\n"] * 2
    (tmp_path / "out" / "a.txt").unlink()
    assert run()["a.txt"] == "written"


def test_an_edit_made_during_the_run_is_kept(run, inbox, tmp_path, monkeypatch):
    run()
    (inbox / "a.txt").write_text("Neu.\n")
    write_batch = command.write_batch

    def edited_meanwhile(*arguments, **options):
        (tmp_path / "out" / "a.txt").write_text("Mine.\n")
        return write_batch(*arguments, **options)

    monkeypatch.setattr(command, "write_batch", edited_meanwhile)
    assert "edited" in run()["a.txt"]
    assert (tmp_path / "out" / "a.txt").read_text() == "Mine.\n"


def test_a_run_stopped_while_writing_can_still_update_its_file(run, inbox, monkeypatch):
    run()
    (inbox / "a.txt").write_text("42\n")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("pivotmt.storage.atomic._move", interrupt)
        run()
    assert run() == {"a.txt": "written"}


def test_a_file_with_failed_rows_is_tried_again(run, monkeypatch):
    def crash(*_):
        raise RuntimeError("a passing fault")

    with monkeypatch.context() as patch:
        faults.intercept(patch, crash)
        patch.setattr(
            "pivotmt.pipeline.translator.Translator._stop_if_nothing_works", lambda *_: None
        )
        assert run() == {"a.txt": "written"}
    assert run() == {"a.txt": "written"}


def test_source_languages_by_glob(run, inbox, tmp_path):
    (inbox / "sub" / "b.txt").write_text("Un chien.\n")
    (inbox / "sub" / "c.en.txt").write_text("A dog.\n")
    config = tmp_path / "config.toml"
    config.write_text('[source_languages]\n"*.en.txt" = "en"\n"sub/**/*.txt" = "French"\n')
    assert "already" in run(config=config)["sub/c.en.txt"]
    # Only the file whose language changes has to be written again.
    assert run() == {"a.txt": "up to date", "sub/b.txt": "written", "sub/c.en.txt": "written"}
    with pytest.raises(InputError, match="kor_Hang"):
        run(source_languages={"a.*": "ko"})


def test_outputs_inside_the_folder_are_not_translated_again(run, inbox):
    run(out=inbox / "en")
    assert run(out=inbox / "en") == {"a.txt": "up to date"}
    assert "earlier run" in run(out=inbox / "fr", target="fr")["en/a.txt"]


def test_the_output_must_be_another_folder(run, inbox):
    for out in (None, inbox, inbox / "a.txt"):
        with pytest.raises(InputError, match="--out"):
            run(out=out)


def test_small_files_share_a_window_and_keep_their_own_lines(quick, inbox, tmp_path, monkeypatch):
    lines = {f"{n}.txt": ["Ja" + "a" * n] * (n % 3) for n in range(7)} | {"a.txt": ["Ein Hund."]}
    for name, own in lines.items():
        (inbox / name).write_text("".join(f"{line}\n" for line in own))
    chunks = []
    faults.intercept(monkeypatch, lambda *task: chunks.append(task) or faults.run_task(*task))
    quick(inbox, out=tmp_path / "out")
    assert [stage for stage, *_ in chunks].count("generate") == 1
    for name, own in lines.items():
        assert (tmp_path / "out" / name).read_text().splitlines() == quick(text=own).texts


def test_outputs_whose_source_is_gone_are_listed_and_kept(quick, inbox, tmp_path, caplog):
    assert quick(inbox, out=tmp_path / "out").summary["orphans"] == []
    (inbox / "a.txt").rename(inbox / "b.txt")
    orphan = tmp_path / "out" / "a.txt"
    assert quick(inbox, out=tmp_path / "out").summary["orphans"] == [str(orphan)]
    assert orphan.exists() and str(orphan) in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8(cli, tiny, inbox, tmp_path):
    name = os.fsdecode(b"Gr\xfc\xdfe")
    path = inbox / f"{name}.txt"
    path.write_bytes("Schöne Grüße aus Köln.\n".encode("cp1252"))
    files = [("--details", "jsonl"), ("--summary", "json")]
    options = [part for flag, end in files for part in (flag, tmp_path / f"{name}.{end}")]
    options += ["--from", "de", "--to", "en", "--model", tiny]
    for input, out in [(path, tmp_path / f"{name}.txt"), (inbox, tmp_path / name)]:
        assert cli("translate", input, "--out", out, "--strategy", "direct", *options).code == 0
    assert (tmp_path / name / path.name).read_bytes() == (tmp_path / f"{name}.txt").read_bytes()
    assert cli("combine", path, path, "--from", "de", "--to", "en").code == 0


def test_a_full_temporary_folder_is_named_and_nothing_is_lost(run, inbox, tmp_path, monkeypatch):
    run()
    before = (tmp_path / "out" / "a.txt").read_text()
    (inbox / "a.txt").write_text("42\n")
    monkeypatch.setattr("pivotmt.files.scratch._BYTES_IN_MEMORY", 1)
    with monkeypatch.context() as patch, pytest.raises(RunFailed, match="TMPDIR"):
        patch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
        run()
    assert (tmp_path / "out" / "a.txt").read_text() == before
    assert run() == {"a.txt": "written"}
