"""People's edits to outputs: taken into the memory, and left in place or set aside."""

import pytest

from pivotmt.memory.file import read_memory
from pivotmt.storage.database import Database
from pivotmt.storage.written_files import digest_of, text_hash

LINES = "Ein Hund.\n\nEine Katze.\nEin Haus.\n"


@pytest.fixture
def tiny(stand_in):
    """No model is loaded."""
    return "none"


@pytest.fixture
def out(inbox, run, tmp_path):
    (inbox / "a.txt").write_text(LINES)
    run()
    return tmp_path / "out" / "a.txt"


@pytest.fixture
def memory(tmp_path):
    return tmp_path / "memory.csv"


def edit(path, number, *texts):
    lines = path.read_text().splitlines()
    lines[number : number + 1] = texts
    path.write_bytes("".join(f"{line}\r\n" for line in lines).encode())


def pairs(memory):
    return {entry.source: entry.translation for entry in read_memory(memory, print)}


def test_an_edit_outlasts_changes_to_the_source_and_the_database(
    quick, run, inbox, out, memory, stand_in, tmp_path
):
    edit(out, 2, "A cat.")
    (inbox / "a.txt").write_text("Neu.\n" + LINES.replace("Haus", "Boot"))
    assert run(memory=memory, dry_run=True) == {"a.txt": "to write"} and not memory.exists()
    summary = quick(inbox, out=out.parent, memory=memory).summary
    assert "Eine Katze." not in stand_in.asked[3:]
    assert summary["files"][0]["edits"] == 1
    assert pairs(memory) == {"Eine Katze.": "A cat."}
    assert out.read_text().splitlines()[3] == "A cat."
    assert run(memory=memory) == {"a.txt": "up to date"}

    edit(out, 3, "A\u00a0cat.")
    assert run(memory=memory) == {"a.txt": "written"}
    assert memory.read_text().splitlines()[1:] == ["deu_Latn,eng_Latn,Eine Katze.,A\u00a0cat.,,2"]

    (tmp_path / "cache.duckdb").unlink()
    assert "--overwrite" in run(memory=memory)["a.txt"]
    assert run(memory=memory, overwrite=True) == {"a.txt": "written"}
    assert out.read_text().splitlines()[3] == "A\u00a0cat."


def test_a_line_that_changed_on_both_sides_stays_and_teaches_nothing(run, inbox, out, memory):
    edit(out, 0, "A dog. It barks.")
    (inbox / "a.txt").write_text(LINES.replace("Ein Hund.", "Ein Hund. Er bellt."))
    run(memory=memory)
    assert out.read_text().startswith("A dog. It barks.") and not memory.exists()


def test_a_line_of_ones_own_is_not_learnt_and_not_lost(run, inbox, out, memory):
    first, _, second, third = out.read_text().splitlines()
    out.write_text(mine := "\n".join([first, "Mine.", second, third]))
    assert run(memory=memory) == {"a.txt": "written"} and out.read_text() == mine
    (inbox / "a.txt").write_text(LINES + "Neu.\n")
    assert "edited" in run(memory=memory)["a.txt"] and out.read_text() == mine
    assert run(memory=memory, overwrite=True) == {"a.txt": "written"}
    assert out.with_name("a.edited-1.txt").read_text() == mine
    assert not memory.exists()


def test_an_edit_outside_the_slots_is_never_lost(run, inbox, memory, tmp_path):
    (inbox / "b.csv").write_text("price,text\n5,Ein Hund.\n")
    run()
    out = tmp_path / "out" / "b.csv"
    out.write_text("price,text\n6,A dog.\n")
    run(memory=memory)
    assert (tmp_path / "out" / "a.txt").read_text() == "A dog.\n"
    (inbox / "b.csv").write_text("price,text\n5,Ein Hund.\n7,Eine Katze.\n")
    assert "edited" in run(memory=memory)["b.csv"]
    out.write_bytes(b'\xef\xbb\xbf"price","text"\r\n5,"A dog."\r\n')
    assert run(memory=memory)["b.csv"] == "written" and "5,A dog.\n7," in out.read_text()


def test_two_edits_of_one_source_are_both_kept(run, inbox, out, memory):
    (inbox / "b.txt").write_text("Ein Hund.\n")
    run()
    edit(out, 0, "A dog.")
    edit(other := out.with_name("b.txt"), 0, "A hound.")
    run(memory=memory)
    assert out.read_text().startswith("A dog.") and other.read_text() == "A hound.\n"


def test_an_edit_stays_without_a_memory_but_not_for_another_input(quick, inbox, tmp_path):
    out = tmp_path / "a.en.txt"
    quick(inbox / "a.txt", out=out)
    out.write_text("A dog.\n")
    quick(inbox / "a.txt", out=out, beam=2)
    assert out.read_text() == "A dog.\n"
    (inbox / "b.txt").write_text("Eine Katze.\n")
    quick(inbox / "b.txt", out=out)
    assert "Katze" in out.read_text()
    assert (tmp_path / "a.en.edited-1.txt").read_text() == "A dog.\n"


@pytest.mark.parametrize(
    ("name", "source", "output"),
    [
        ("a.txt", "Ein Hund.\nEine Katze.\n", "{}\n{}\n"),
        ("a.json", '{"a": "Ein Hund.", "b": "Eine Katze."}', '{{"a": "{}", "b": "{}"}}'),
    ],
)
@pytest.mark.parametrize("second", ["Old cat.", "My cat."])
def test_what_an_older_database_knows_of_an_output_is_used(
    name, source, output, second, quick, memory, tmp_path
):
    (path := tmp_path / name).write_text(source)
    (out := tmp_path / f"en.{name}").write_text(output.format("Old dog.", "Old cat."))
    written = [("Ein Hund.", "Old dog."), ("Eine Katze.", "Old cat.")]
    Database(tmp_path / "cache.duckdb").write(
        "INSERT INTO written_files (path, digest, input, direction, slots) VALUES (?, ?, ?, ?, ?)",
        *(str(out), digest_of(out), str(path), "deu_Latn:eng_Latn"),
        b"".join(text_hash(one) + text_hash(other) for one, other in written),
    )
    out.write_text(output.format("Old dog.", second))
    quick(path, out=out, memory=memory)
    assert "Old" not in out.read_text() and not list(tmp_path.glob("*.edited-*"))
    assert pairs(memory) == ({"Eine Katze.": second} if second == "My cat." else {})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "# Titel\n\nEin Hund.\n\n```\ncode\n```\n"),
        ("a.html", "<h1>Titel</h1>\n<p>Ein Hund.</p>\n"),
        ("a.json", '{"title": "Titel", "dog": "Ein Hund."}\n'),
        ("a.po", 'msgid "Titel"\nmsgstr ""\n\nmsgid "Ein Hund."\nmsgstr ""\n'),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nTitel\n"),
    ],
)
def test_edits_in_each_kind_of_file(name, content, quick, memory_of, tmp_path):
    memory = memory_of(("de", "en", "Titel", "Heading"))
    path, out = tmp_path / name, tmp_path / "out" / name
    path.write_text(content)
    quick(path, out=out, memory=memory)
    out.write_text(edited := out.read_text().replace("Heading", "Title"))
    quick(path, out=out, memory=memory)
    assert pairs(memory) == {"Titel": "Title"}
    assert out.read_text() == edited and list(out.parent.iterdir()) == [out]
