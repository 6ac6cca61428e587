"""Users see a source's own syntax, and may answer in it."""

import csv

import pytest

from pivotmt.memory.file import read_memory
from pivotmt.text.spans import has_tokens

XLIFF = (
    '<xliff version="1.2"><file source-language="de"><body><trans-unit id="a">'
    "<source>{}</source></trans-unit></body></file></xliff>"
)
PAGE = "Ein **Hund** liest [das](a.md) und [dies](b.md) mit `ls`."


@pytest.mark.parametrize(
    ("name", "frame", "source", "correction"),
    [
        ("a.md", "{}\n", PAGE, "With `ls`, [this](b.md) and [that](a.md) suit a **dog**."),
        ("a.html", "<p>{}</p>", 'Ein <a href="x">Hund</a><br>da', 'A<br>big <a href="x">dog</a>'),
        ("a.xlf", XLIFF, 'Ein <g id="1">Hund</g> <x id="2"/>', '<x id="2"/> a <g id="1">dog</g>'),
        ("a.json", '{{"a": "{}"}}', "Ein Hund | viele Hunde", "A dog | many dogs"),
    ],
)
def test_a_sheet_shows_the_syntax_and_takes_it_back(
    cli, quick, tmp_path, name, frame, source, correction
):
    (file := tmp_path / name).write_text(frame.format(source))
    details, sheet, memory = (tmp_path / one for one in ("d.jsonl", "sheet.csv", "memory.csv"))
    result = quick(file, details=details)
    assert result.segments[0].source == source
    assert not has_tokens(repr(result.segments) + details.read_text())

    assert cli("review", "export", "--out", sheet).code == 0
    [row] = csv.DictReader(sheet.read_text("utf-8-sig").splitlines(True))
    assert row["source"] == source and not has_tokens(str(row))
    with sheet.open("w", newline="") as out:
        csv.writer(out).writerows([row, (row | {"correction": correction}).values()])
    assert cli("review", "import", sheet, "--memory", memory).code == 0
    assert correction in quick(file, memory=memory).text


def test_an_older_memory_with_tokens_is_still_used(quick, memory_of, tmp_path):
    (file := tmp_path / "a.md").write_text("Ein **Hund** mit `ls`.\n\nRuf `cd` auf. Na gut.\n")
    memory = memory_of(
        ("de", "en", "Ein <g1>Hund</g1> mit <x2/>.", "<x2/> and a <g1>dog</g1>."),
        ("de", "en", "Ruf <x1/> auf. Oder nicht.", "Call <x1/>. Or do not."),
    )
    result = quick(file, memory=memory)
    assert result.texts[0] == "`ls` and a **dog**."
    assert result.text.startswith("`ls` and a **dog**.\n\nCall `cd`.")


def test_an_edit_outlasts_a_new_address_and_a_new_sentence(quick, tmp_path):
    (file := tmp_path / "a.md").write_text(f"{PAGE} Na gut.\n")
    out, memory = tmp_path / "out.md", tmp_path / "memory.csv"
    quick(file, out=out, memory=memory)
    out.write_text(edit := "With `ls`, [this](b.md) and [that](a.md) suit a **dog**. Fine.\n")
    quick(file, out=out, memory=memory)
    assert [one[2:4] for one in read_memory(memory, print)] == [(f"{PAGE} Na gut.", edit.strip())]

    file.write_text(f"{PAGE} Na gut.\n".replace("a.md", "c.md"))
    assert quick(file, memory=memory).text == edit.replace("a.md", "c.md")
    file.write_text(f"{PAGE} Eine Katze.\n")
    reused = quick(file, memory=memory).segments[0].sentences[0]
    assert reused.translation == "With `ls`, this and that suit a dog."
