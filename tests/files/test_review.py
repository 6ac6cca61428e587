import csv
import json
import shutil
from pathlib import Path

import openpyxl
import polib
import pytest

from pivotmt.memory.file import read_memory

RELEASED = Path(__file__).parent / "released_memory"
"""What pivotmt 0.2.0 wrote for the template and the page in its folder `in`."""
TEMPLATE = """
#. The state of a door.
msgctxt "door"
msgid "Open"
msgstr ""

msgctxt "menu"
msgid "Open"
msgstr ""

msgid "Open"
msgstr ""

#: app.py:1
#, c-format
msgid "One cat"
msgid_plural "%d cats"
msgstr[0] ""
msgstr[1] ""

#: app.py:2
#, c-format
msgid "%d dogs of %s"
msgstr ""

#: app.py:3
msgid "Hello, {name}"
msgstr ""

#: app.py:4
msgid "Stop"
msgstr ""
"""


def read(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_as_excel_does(sheet, rows):
    with sheet.open("w", encoding="utf-16", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter="\t")
        writer.writeheader()
        writer.writerows(rows)


def test_a_correction_reaches_the_next_run(cli, run, inbox, memory_of, tmp_path):
    (inbox / "sub" / "b.txt").write_text("Ja\n\n=Schön, oder?\n")
    sheet, memory = tmp_path / "sheet.csv", memory_of(("de", "en", "Ja", "Yes"))
    options = {"strategy": "auto", "pivots": "fr", "memory": memory, "min_confidence": 1}
    run(**options)
    assert set(run(**options).values()) == {"up to date"}
    assert cli("review", "export", "--out", sheet).code == 0
    rows = read(sheet)
    badness = [(-len(row["flags"].split()), float(row["confidence"])) for row in rows]
    assert badness == sorted(badness) and rows[-1]["source"] == "Ja"
    row = {(row["file"], row["key"]): row for row in rows}["sub/b.txt", "3"]
    assert row["source"] == "'=Schön, oder?" and row["candidates"] and not row["correction"]

    row["correction"] = "=Nice, “isn’t” it?"
    save_as_excel_does(sheet, rows)
    assert "hold corrections" in cli("review", "export", "--out", sheet).err
    assert cli("review", "import", sheet, "--memory", memory).code == 0
    run(**options)
    assert (tmp_path / "out" / "sub" / "b.txt").read_text() == "Yes\n\n=Nice, “isn’t” it?\n"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("source,correction\nJa,Yes\n", "--from and --to"),
        ("source,translation\nJa,Yes\n", "correction"),
    ],
)
def test_an_unclear_sheet_changes_nothing(rows, message, cli, tmp_path):
    (tmp_path / "sheet.csv").write_text(rows)
    result = cli("review", "import", tmp_path / "sheet.csv", "--memory", tmp_path / "memory.csv")
    assert result.code == 2 and message in result.err
    assert not (tmp_path / "memory.csv").exists()


def messages(path):
    return {
        entry.msgctxt or entry.msgid: (entry.msgstr or [*entry.msgstr_plural.values()], entry.fuzzy)
        for entry in polib.pofile(str(path))
    }


def fill_in(workbook, cells):
    """`cells` has each new text by its row's key and its column. Gives the rows as they were."""
    book = openpyxl.load_workbook(workbook)
    names, *rows = book.active.values
    rows = {row[1]: dict(zip(names, row, strict=True)) for row in rows}
    for (key, column), text in cells.items():
        book.active.cell(list(rows).index(key) + 2, names.index(column) + 1, text)
    book.save(workbook)
    return rows


def test_a_catalog_is_reviewed_in_a_workbook(cli, quick, tmp_path):
    (template := tmp_path / "app.pot").write_text(TEMPLATE)
    sheet, memory = tmp_path / "cs.xlsx", tmp_path / "memory.csv"
    quick(template, source="en", target="cs,fr", out=tmp_path / "first" / "{lang}.po")
    assert cli("review", "export", "--to", "cs", "--out", sheet).code == 0
    rows = fill_in(
        sheet,
        {
            ("door", "correction"): "Otevřeno",
            ("11", "translation"): "Otevřít",
            ("app.py:1[0]", "correction"): "%d kočka",
            ("app.py:1[1]", "correction"): "%d kočky",
            ("app.py:1[2]", "correction"): "%d koček (ne 5)",
            ("app.py:2", "correction"): "%2$s má %1$d psů, 100 %",
            ("app.py:3", "correction"): "Ahoj, {Name}",
            ("app.py:4", "approved"): "x",
        },
    )
    assert len(rows) == 9 and rows["door"]["note"] == "The state of a door."
    assert rows["app.py:1[1]"]["source"] == "%d cats" and "%d" in rows["app.py:1[1]"]["translation"]

    result = cli("review", "import", sheet, "--memory", memory)
    assert result.code == 1 and "lacks {name}" in result.err
    quick(template, source="en", target="cs", out=tmp_path / "cs.po", memory=memory)
    found = messages(tmp_path / "cs.po")
    assert found["door"] == ("Otevřeno", False) and found["Open"] == ("Otevřít", False)
    assert found["menu"] == messages(tmp_path / "first" / "cs.po")["menu"] and found["menu"][1]
    assert found["One cat"] == (["%d kočka", "%d kočky", "%d koček (ne 5)"], False)
    assert found["%d dogs of %s"] == ("%2$s má %1$d psů, 100 %%", False)
    assert found["Stop"] == (rows["app.py:4"]["translation"], False) and found["Hello, {name}"][1]


def test_an_xliff_units_meaning_and_note_reach_the_sheet(cli, quick, tmp_path):
    (source := tmp_path / "en.xlf").write_text(
        '<xliff version="1.2"><file><body><trans-unit id="a"><source>Open</source>'
        '<note from="description">On a sign</note><note from="meaning">shop</note>'
        "</trans-unit></body></file></xliff>"
    )
    quick(source, source="en", target="fr-CA")
    cli("review", "export", "--to", "fr", "--out", tmp_path / "sheet.csv")
    [row] = read(tmp_path / "sheet.csv")
    assert (row["context"], row["note"], row["target_language"]) == ("shop", "On a sign", "fr-CA")


def test_a_broken_row_that_was_typed_into_the_memory_is_flagged(quick, memory_of):
    memory = memory_of(("de", "en", "Hallo, {name}", "Hello, {Name}"))
    assert quick(text="Hallo, {name}", memory=memory).segments[0].flags == ["lost_placeholder"]


def test_a_page_takes_no_markup_that_it_would_show_as_text(cli, tmp_path):
    rows = "a.md,Ja,**Yes**\na.md,**Nein**,**No**\na.json,Gut,**Good**\n"
    (sheet := tmp_path / "sheet.csv").write_text("file,source,correction\n" + rows)
    memory = tmp_path / "memory.csv"
    result = cli("review", "import", sheet, "--memory", memory, "--from", "de", "--to", "en")
    assert "line 2: It adds markup" in result.err and len(read_memory(memory, print)) == 2


def test_two_keys_with_one_source_keep_their_own_corrections(cli, quick, tmp_path):
    cats = "{n, plural, one {# cat} other {# cats}}"
    (source := tmp_path / "en.json").write_text(json.dumps({"a": "Open", "b": "Open", "c": cats}))
    sheet, memory = tmp_path / "sheet.csv", tmp_path / "memory.tmx"
    quick(source, source="en", target="cs")
    cli("review", "export", "--out", sheet)
    forms = {"c[one]": "jedna kočka", "c[few]": "# kočky", "c[many]": "# kočky!"}
    right = {"a": "Otevřít", "b": "Otevřeno", "c[other]": "# koček"} | forms
    save_as_excel_does(sheet, [row | {"correction": right[row["key"]]} for row in read(sheet)])
    assert cli("review", "import", sheet, "--memory", memory).code == 0
    assert json.loads(quick(source, source="en", target="cs", memory=memory).document) == {
        "a": "Otevřít",
        "b": "Otevřeno",
        "c": "{n, plural, one {jedna kočka} few {# kočky} many {# kočky!} other {# koček}}",
    }


def test_rows_that_are_unclear_are_listed_and_the_others_go_in(cli, tmp_path):
    rows = "Ja,Yes,\nJa,Aye,\nNein,No,\nGut,#NAME?,\nSo,Thus,perhaps\n,Lost,\n"
    (sheet := tmp_path / "sheet.csv").write_text("source,correction,approved\n" + rows)
    memory = tmp_path / "memory.csv"
    result = cli("review", "import", sheet, "--memory", memory, "--from", "de", "--to", "en")
    assert result.code == 1 and [one.translation for one in read_memory(memory, print)] == ["No"]
    assert [line for line in range(2, 8) if f"line {line}:" not in result.err] == [4]


@pytest.mark.parametrize("name", ["memory.csv", "memory.tmx", "sheet.csv"])
def test_a_released_memory_or_sheet_keeps_working(name, cli, quick, tmp_path):
    memory = shutil.copy(RELEASED / name, tmp_path)
    if name == "sheet.csv":
        memory = tmp_path / "memory.csv"
        assert cli("review", "import", RELEASED / name, "--memory", memory).code == 0
    out = tmp_path / "out"
    quick(RELEASED / "in", source="en", target="cs", out=out, memory=memory)
    assert (out / "p.md").read_text() == "**Pes** čte [knihu](b.md).\n"
    assert messages(out / "app.pot") == {
        "%d cat is sleeping.": (["Spí %d kočka.", "Spí %d kočky.", "Spí %d koček."], False),
        "door": ("Otevřít", False),
    }


def test_a_form_that_lost_its_number_in_the_memory_stays_fuzzy(quick, memory_of, tmp_path):
    forms = {"1 cat is": "1 kočka", "2 cats are": "Dvě kočky", "5 cats are": "5 koček"}
    memory = memory_of(*(("en", "cs", f"{one} sleeping.", own) for one, own in forms.items()))
    quick(RELEASED / "in/app.pot", source="en", target="cs", out=tmp_path / "cs.po", memory=memory)
    assert messages(tmp_path / "cs.po")["%d cat is sleeping."][1]
