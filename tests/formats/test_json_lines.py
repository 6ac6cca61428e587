import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pivotmt.core.errors import InputError


def test_other_fields_stay_as_typed(opened, rewritten):
    line = '{ "n":1.10, "big":1e400,"meta":{"text":"x"} , "text" : "%s", "s":"\\u00e4" }\n\n'
    assert rewritten(opened("a.jsonl", line % "f\\u00fcr")) == line % "FÜR"


def test_nested_and_several_fields(opened, rewritten):
    document = opened("a.ndjson", '{"t": {"de": "ja", "en": "no"}, "b": "so"}', column="b,t.de")
    assert rewritten(document) == '{"t": {"de": "JA", "en": "no"}, "b": "SO"}\n'


def test_records_without_text_are_kept_and_reported(opened, rewritten):
    content = '{"text": "ja"}\n{"text": null}\n{}\n{"text": 5}\n'
    document = opened("a.jsonl", content)
    assert (document.count, rewritten(document)) == (4, content.replace("ja", "JA"))
    assert "3 of 4" in document.notes[0] and "line 2" in document.notes[0]


@pytest.mark.parametrize(
    "line",
    ['{"text": "a', "[1]", '{"text": "\\ud83d"}', "[" * 100_000],
    ids=["cut", "array", "surrogate", "deep"],
)
def test_a_broken_line_is_named(opened, line):
    with pytest.raises(InputError, match=r"a\.jsonl, line 2"):
        opened("a.jsonl", '{"text": "ja"}\n' + line)


def test_comments_and_fences_are_kept_and_reported(opened, rewritten):
    content = '```json\n// a remark\n{"text": "ja"}\n```\n'
    document = opened("a.jsonl", content)
    assert rewritten(document) == content.replace("ja", "JA")
    assert "3 lines" in document.notes[0]


def test_a_wrong_field_lists_the_right_ones(opened):
    with pytest.raises(InputError, match=r"--column.*'satz'"):
        opened("a.jsonl", '{"id": 1, "satz": "ja"}')


KEYS = st.text('ab".{:, ', max_size=3)
VALUES = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.tuples(VALUES, st.text(), VALUES), max_size=3), st.booleans(), st.text())
def test_records_come_back_intact(opened, rewritten, rows, ascii_only, new):
    records = [{"a": a, "text": text, "b": b} for a, text, b in rows]
    content = "".join(json.dumps(record, ensure_ascii=ascii_only) + "\n" for record in records)
    document = opened("a.jsonl", content)
    assert rewritten(document, str) == content
    lines = rewritten(document, lambda _: new).split("\n")[:-1]
    assert list(map(json.loads, lines)) == [record | {"text": new} for record in records]
