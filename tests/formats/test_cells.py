"""What tables and JSON Lines share: keys, a target column and ICU messages."""

import csv
import io
import json

import pytest
from catalogs import Translated, seeded, shout, with_syntax
from hypothesis import given

from pivotmt.core.errors import InputError

TABLE = 'key,en,de\nhi,Hello,\nbye,Bye,"Tschüss"\nnone,,\n\nshort,"So, far"\n'


def fill(name, content, change=shout, **settings):
    return Translated(
        name, content, "de", change, **{"column": "en", "target_column": "de"} | settings
    )


def test_only_the_empty_cells_of_the_target_column_are_filled():
    result = fill("a.csv", TABLE)
    assert result.text == TABLE.replace("Hello,", "Hello,hELLO").replace('far"', 'far","sO, FAR"')
    assert result.keys == ["hi", "short"]


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        ("en;n\nHi;1\n", {"target_column": "{lang}"}, "en;n;de\nHi;1;hI\n"),
        ("en\nHi, you\nYes\nNo\n", {}, 'en,de\n"Hi, you","hI, YOU"\nYes,yES\nNo,nO\n'),
        ("Hi,1\n", {"header": False, "column": "1", "target_column": "3"}, "Hi,1,hI\n"),
        ("a,b\nHi,Yo\n", {"column": "a,b", "target_column": "c,d"}, "a,b,c,d\nHi,Yo,hI,yO\n"),
    ],
)
def test_a_missing_target_column_is_added_and_reported(content, settings, expected):
    result = fill("a.csv", content, **settings)
    assert result.text == expected and "is added" in result.document.notes[0]
    assert result.read_back() == list(map(shout, result.segments))


def test_json_lines_get_a_target_field():
    content = '{"id": 7, "t": {"en": "Hi"%s}}\n{"t": {"de": %s, "en": "Yo"}}\n'
    content += '{"t": {"en": "A", "de": "B"}}\n'
    result = fill("a.jsonl", content % ("", "null"), column="t.en", target_column="t.de")
    assert (result.text, result.keys) == (content % (', "de": "hI"', '"yO"'), ["7", "2"])
    assert result.read_back() == ["hI", "yO"]


@pytest.mark.parametrize("wrong", ["en", "de,fr"])
@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", TABLE), ("a.jsonl", '{"en": "a", "b": "c"}')]
)
def test_a_wrong_target_column_is_refused(name, content, wrong):
    with pytest.raises(InputError, match="--target-column"):
        fill(name, content, target_column=wrong)


def test_keys_name_the_row_and_the_column():
    result = Translated("a.csv", "a,ID,b\nHi,x1,Yo\nSo,,Ha\n", "de", column="a,b")
    assert result.keys == ["x1:a", "x1:b", "3:a", "3:b"]


def test_edits_are_read_back():
    result = fill("a.csv", TABLE)
    assert result.edits(result.text.replace('"sO, FAR"', "Bisher")) == {"So, far": "Bisher"}
    assert result.edits(result.text.replace("Tschüss", "Ade")) is None
    result = Translated("a.csv", "text\nHi\nYo\n", "de")
    assert result.edits("text\nhI\n'=Na\n") == {"Yo": "=Na"}


def test_icu_in_a_cell():
    content = 'text\n"{n, plural, one {a cat} other {# cats}}"\n"{n, plural, broken"\n'
    result = Translated("a.csv", content, "de")
    assert result.segments == ["a cat", "<x1/> cats", "{n, plural, broken"]
    assert result.text.splitlines()[1] == '"{n, plural, one {A CAT} other {# CATS}}"'
    assert result.read_back() == list(map(shout, result.segments))
    assert Translated("a.csv", content, "de", preprocess=False).document.count == 2


def test_icu_in_json_lines(shared):
    content = (shared / "awkward" / "round2" / "icu.de.jsonl").read_text("utf-8")
    result = Translated("a.jsonl", content, "en", source="de")
    assert [json.loads(line)["text"] for line in result.text.splitlines()] == [
        "{count, plural, one {eIN hUND SPIELT IM gARTEN.} other {# hUNDE SPIELEN IM gARTEN.}}",
        "{gender, select, female {eINE fRAU LIEST EIN bUCH.} other {eIN mANN LIEST EIN bUCH.}}",
        "iM pARK {n, plural, one {SPIELT # kIND} other {SPIELEN # kINDER}}.",
    ]


@seeded
@given(with_syntax)
def test_any_translation_stays_in_its_cell(translation):
    text = fill("a.csv", "en,n\nHi,1\n", lambda _: "a" + translation).text
    assert list(csv.reader(io.StringIO(text))) == [
        ["en", "n", "de"],
        ["Hi", "1", "a" + translation],
    ]
