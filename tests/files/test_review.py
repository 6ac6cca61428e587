import csv

import pytest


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
        (
            "source,correction,source_language,target_language\nJa,Yes,de,en\nJa,Aye,de,en\n",
            "line 2",
        ),
    ],
)
def test_an_unclear_sheet_changes_nothing(rows, message, cli, tmp_path):
    (tmp_path / "sheet.csv").write_text(rows)
    result = cli("review", "import", tmp_path / "sheet.csv", "--memory", tmp_path / "memory.csv")
    assert result.code == 2 and message in result.err
    assert not (tmp_path / "memory.csv").exists()
