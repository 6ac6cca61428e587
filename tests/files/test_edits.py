"""People's edits to outputs: taken into the memory, or else left in place or set aside."""

import pytest

from pivotmt.memory.file import read_memory

LINES = "Ein Hund.\n\nEine Katze.\nEin Haus.\n"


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
    quick, run, inbox, out, memory, tmp_path
):
    edit(out, 2, "A cat.")
    (inbox / "a.txt").write_text("Neu.\n" + LINES.replace("Haus", "Boot"))
    assert run(memory=memory, dry_run=True) == {"a.txt": "to write"} and not memory.exists()
    summary = quick(inbox, out=out.parent, memory=memory).summary
    assert summary["stages"]["generate"]["computed"] == 2
    assert summary["files"][0]["edits"] == 1
    assert pairs(memory) == {"Eine Katze.": "A cat."}
    assert out.read_text().splitlines()[3] == "A cat."
    assert run(memory=memory) == {"a.txt": "up to date"}

    edit(out, 3, "A\u00a0cat.")
    assert run(memory=memory) == {"a.txt": "written"}
    assert memory.read_text().splitlines()[1:] == ["deu_Latn,eng_Latn,Eine Katze.,A\u00a0cat."]

    (tmp_path / "cache.duckdb").unlink()
    assert "--overwrite" in run(memory=memory)["a.txt"]
    assert run(memory=memory, overwrite=True) == {"a.txt": "written"}
    assert out.read_text().splitlines()[3] == "A\u00a0cat."
    assert list(out.parent.iterdir()) == [out]


def test_an_edit_to_a_line_that_has_changed_since_is_kept_for_the_old_line(run, inbox, out, memory):
    edit(out, 0, "A dog.")
    (inbox / "a.txt").write_text(LINES.replace("Ein Hund.", "Ein Hund. Er bellt."))
    assert run(memory=memory) == {"a.txt": "written"}
    assert pairs(memory) == {"Ein Hund.": "A dog."}
    assert out.read_text().startswith("A dog. ")


@pytest.mark.parametrize("change", ["added", "removed", "shifted"])
def test_lines_that_no_longer_face_their_sources_are_not_learnt(change, run, out, memory):
    first, _, second, third = out.read_text().splitlines()
    lines = {
        "added": [first, "Mine.", second, third],
        "removed": [first, third],
        "shifted": ["Mine.", first, second],
    }[change]
    out.write_text(mine := "\n".join(lines))
    assert "edited" in run(memory=memory)["a.txt"]
    assert out.read_text() == mine
    assert run(memory=memory, overwrite=True) == {"a.txt": "written"}
    assert out.with_name("a.edited-1.txt").read_text() == mine
    assert not memory.exists()


def test_an_edit_outside_the_slots_is_never_lost(run, inbox, memory, tmp_path):
    (inbox / "b.csv").write_text("price,text\n5,Ein Hund.\n")
    run()
    out = tmp_path / "out" / "b.csv"
    out.write_text("price,text\n6,A dog.\n")
    assert "edited" in run(memory=memory)["b.csv"]
    out.write_bytes(b'\xef\xbb\xbf"price","text"\r\n5,"A dog."\r\n')
    assert run(memory=memory)["b.csv"] == "written"
    assert (tmp_path / "out" / "a.txt").read_text() == "A dog.\n"


def test_two_edits_of_one_source_are_both_kept(run, inbox, out, memory):
    (inbox / "b.txt").write_text("Ein Hund.\n")
    run()
    edit(out, 0, "A dog.")
    edit(out.with_name("b.txt"), 0, "A hound.")
    run(memory=memory)
    assert pairs(memory) == {"Ein Hund.": "A hound."}
    assert out.with_name("a.edited-1.txt").read_text().startswith("A dog.")


def test_a_single_file_run_sets_an_edited_output_aside(quick, inbox, memory, tmp_path, caplog):
    out = tmp_path / "a.en.txt"
    quick(inbox / "a.txt", out=out)
    machine = out.read_text()
    for number, text in enumerate(["A dog.\n", "A hound.\n"], 1):
        out.write_text(text)
        quick(inbox / "a.txt", out=out)
        assert (tmp_path / f"a.en.edited-{number}.txt").read_text() == text
        assert out.read_text() == machine and f"a.en.edited-{number}.txt" in caplog.text
    out.write_text("A cur.\n")
    quick(inbox / "a.txt", out=out, memory=memory)
    assert out.read_text() == "A cur.\n" and pairs(memory) == {"Ein Hund.": "A cur."}
    assert len(list(tmp_path.glob("*.edited-*"))) == 2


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
