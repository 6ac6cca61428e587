"""Whatever a command is told to write, no input is replaced and no one's work is gone."""

import os

import pytest
from page_checks import docx_of

from pivotmt import InputError, RunFailed, combine, score, write_report

MINE = "A day's work.\n"


@pytest.fixture
def writers(quick, inbox, cli, tmp_path):
    """For each kind of output, a call that writes it to a path."""
    source, lines = inbox / "a.txt", ["A dog runs."]

    def scored(**files):
        score(lines, reference=lines, target="en", metrics=["chrf"], **files)

    return {
        "out.txt": lambda path: quick(source, out=path),
        "details.jsonl": lambda path: quick(source, details=path),
        "summary.json": lambda path: quick(source, summary=path),
        "combined.txt": lambda path: combine(source, [lines], source="de", target="en", out=path),
        "score.md": lambda path: scored(out=path),
        "report.html": lambda path: (scored(), write_report(out=path)),
        "export.csv": lambda path: (quick(source), cli("cache", "export", "--out", path)),
    }


@pytest.mark.parametrize(
    "name",
    "out.txt details.jsonl summary.json combined.txt score.md report.html export.csv".split(),  # noqa: SIM905
)
def test_only_our_own_unchanged_file_is_replaced_without_a_copy(writers, tmp_path, name):
    def copies():
        return [copy.read_text() for copy in sorted(tmp_path.glob("*.edited-*"))]

    (path := tmp_path / name).write_text(MINE)
    for _ in range(2):
        writers[name](path)
        assert copies() == [MINE] and path.read_text() != MINE
    path.write_text(edited := path.read_text() + MINE)
    writers[name](path)
    if name == "out.txt":  # A translation that needs no change stays as it was edited.
        assert copies() == [MINE] and path.read_text() == edited
    else:
        assert copies() == [MINE, edited]


def test_an_empty_placeholder_needs_no_copy(quick, inbox, tmp_path):
    (out := tmp_path / "out.txt").touch()
    quick(inbox / "a.txt", out=out)
    assert out.read_text() and not list(tmp_path.glob("*.edited-*"))


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("role", ["source", "memory", "config", "database"])
def test_no_link_leads_an_output_to_an_input(quick, run, inbox, memory_of, tmp_path, link, role):
    (config := tmp_path / "config.toml").write_text("beam = 1\n")
    options = {"memory": memory_of(("de", "en", "Ja", "Yes")), "config": config}
    quick(text="Ja", **options)
    inputs = options | {"source": inbox / "a.txt", "database": tmp_path / "cache.duckdb"}
    (out := tmp_path / "out" / "a.txt").parent.mkdir()
    link(inputs[role], out)
    for flag in ("out", "details", "summary"):
        with pytest.raises(InputError, match="would overwrite"):
            quick(inbox / "a.txt", overwrite=True, **options, **{flag: out})
    assert "would overwrite" in run(overwrite=True, **options)["a.txt"]
    assert out.samefile(inputs[role]) and (inbox / "a.txt").read_text() == "Ein Hund.\n"


def test_nor_does_a_linked_folder(run, inbox, tmp_path):
    (inbox / "sub" / "a.txt").write_text("Ein Haus.\n")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "sub").symlink_to(inbox)
    assert "would overwrite an input" in run(overwrite=True)["sub/a.txt"]
    assert (inbox / "a.txt").read_text() == "Ein Hund.\n"


def test_details_may_lie_among_the_sources_but_not_be_one(run, inbox):
    with pytest.raises(InputError, match="would overwrite an input"):
        run(details=inbox / "a.txt")
    run(details=inbox / "details.jsonl")
    assert "--details" in run(details=inbox / "details.jsonl")["details.jsonl"]


def test_a_review_sheet_replaces_only_an_untouched_one(quick, cli, memory_of, tmp_path):
    quick(text="Ein Hund.")
    sheet, memory = tmp_path / "sheet.csv", memory_of(("de", "en", "Ja", "Yes"))
    assert [cli("review", "export", "--out", sheet).code for _ in range(2)] == [0, 0]
    sheet.write_text(sheet.read_text() + '"unclosed')
    for path in (sheet, memory):
        before = path.read_bytes()
        assert cli("review", "export", "--out", path).code == 2 and path.read_bytes() == before
    assert "would overwrite" in cli("review", "import", sheet, "--memory", sheet).err


def test_the_text_of_a_file_is_what_out_gets(quick, tmp_path):
    (guide := tmp_path / "guide.md").write_text("# Ein Hund\n\nRuf `ls` auf.\n\n```\nls -l\n```\n")
    quick(guide, out=tmp_path / "out.md")
    text = quick(guide).text
    assert text == (tmp_path / "out.md").read_text() and "ls -l" in text and "`ls`" in text


def test_the_text_of_a_word_file_is_its_words(quick, tmp_path):
    runs = "<w:r><w:t>Ein Hund</w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>, ja</w:t></w:r>"
    (tmp_path / "a.docx").write_bytes(docx_of(f"<w:p>{runs}</w:p>"))
    result = quick(tmp_path / "a.docx")
    assert "<b>" in result.texts[0]
    assert result.text == result.texts[0].replace("<b>", "").replace("</b>", "")


@pytest.mark.parametrize("name", ["x.parquet", "x.jsonl.gz", "x.csv", "x.docx", "x.xlsx", "x.tmx"])
def test_a_name_that_promises_another_format_is_refused(quick, tmp_path, name):
    (rows := tmp_path / "rows.jsonl").write_text('{"text": "Ein Hund."}\n')
    is_shard = name in ("x.parquet", "x.jsonl.gz")
    for flag in ("details", "summary") if is_shard else ("out", "details", "summary"):
        with pytest.raises(InputError, match="neither converts nor compresses"):
            quick(rows, **{flag: tmp_path / name})
    with pytest.raises(InputError, match="neither converts nor compresses"):
        combine(["Ja"], [["Yes"]], source="de", target="en", out=tmp_path / name)
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("name", ["a.pdf", "a.unknown", "a.py", "a.docx"])
def test_a_folder_of_refused_files_alone_fails(run, inbox, name):
    (inbox / "a.txt").rename(inbox / ".hidden")
    run()
    (inbox / name).write_bytes(b"\x01\x00\x02\xfe")
    with pytest.raises(RunFailed, match="No file in"):
        run()
    (inbox / ".hidden").rename(inbox / "a.txt")
    statuses = run()
    assert statuses["a.txt"] == "written"
    assert "name it .txt" not in statuses[name] and "--encoding" not in statuses[name]
