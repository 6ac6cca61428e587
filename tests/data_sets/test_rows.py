"""Lists, skipped turns, target columns and quality, alike in every kind of input."""

import copy
import gzip
import json
import pickle

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pivotmt
from pivotmt import InputError

CHATS = [
    {
        "id": 1,
        "messages": [{"role": "system", "content": "Sei nett"}, {"role": "user", "content": "Ja"}],
        "choices": ["Gut", "Da"],
    },
    {"id": 2, "messages": [{"role": "user", "content": "Nimm 42 mit"}], "choices": []},
]


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(one) for key, one in value.items() if one is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def rows_in(path):
    if path.suffix == ".parquet":
        return without_nulls(pq.read_table(path).to_pylist())
    with pa.input_stream(path) as file:
        return without_nulls(list(map(json.loads, file.read().splitlines())))


@pytest.fixture(params=["jsonl", "jsonl.gz", "parquet", "Dataset", "stream"])
def translated(request, shouted, shouting, tmp_path):
    def run(rows=CHATS, **options):
        if request.param in ("Dataset", "stream"):
            from datasets import Dataset, IterableDataset

            stream, before = IterableDataset.from_generator(rows.__iter__), copy.deepcopy(rows)
            data = stream if request.param == "stream" else Dataset.from_list(rows)
            made = list(pivotmt.translate_dataset(data, **shouting | {"target": "en"} | options))
            assert rows == before
            return without_nulls(made)
        path, out = (tmp_path / f"{name}.{request.param}" for name in "ab")
        lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
        if request.param == "parquet":
            pq.write_table(pa.Table.from_pylist(rows), path)
        else:
            path.write_bytes(gzip.compress(lines) if request.param.endswith("gz") else lines)
        shouted(path, out, **options)
        return rows_in(out)

    return run


def test_lists_are_translated_but_for_the_skipped_turns(translated):
    expected = copy.deepcopy(CHATS)
    expected[0]["messages"][1]["content"], expected[0]["choices"] = "JA", ["GUT", "DA"]
    expected[1]["messages"][0]["content"] = "NIMM MIT"
    rows = translated(column="messages[].content,choices[]", skip="role=system")
    assert json.dumps(rows).replace("  ", " ") == json.dumps(expected)


def test_a_rows_own_field_skips_the_row(translated):
    rows = translated(column="messages.content", skip="id=2")
    assert (rows[0]["messages"][0]["content"], rows[1]) == ("SEI NETT", CHATS[1])


def test_a_target_column_is_a_field_of_each_turn_or_a_copy_of_the_list(translated):
    [row] = translated(
        CHATS[:1],
        column="messages[].content,choices[]",
        target_column="messages[].{lang},choices_{lang}",
        skip="messages[].role=system",
    )
    turns = [CHATS[0]["messages"][0], {"role": "user", "content": "Ja", "en": "JA"}]
    assert row == CHATS[0] | {"messages": turns, "choices_en": ["GUT", "DA"]}


def test_the_text_parts_of_a_turn_are_its_content(translated):
    def chat(**more):
        parts = [{"type": "image"}, {"type": "text", "text": "Ja"} | more]
        return [{"messages": [{"role": "user", "content": parts}]}]

    assert translated(chat(), column="messages[].content") == chat(text="JA")
    beside = translated(chat(), column="messages[].content", target_column="messages[].en")
    assert beside == chat(en="JA")


def test_a_name_with_a_dot_and_a_value_in_pythons_spelling(translated):
    rows = [{"t.de": "Ja", "done": False}, {"t.de": "So", "done": True}]
    made = translated(rows, column="t.de", target_column="t.en", skip="done=True")
    assert made == [rows[0] | {"t.en": "JA"}, rows[1]]


def test_a_target_column_keeps_what_it_holds(translated):
    rows = [{"t": {"de": "Ja", "en": "Yes"}}, {"t": {"de": "So", "en": None}}]
    assert translated(rows, column="t.de", target_column="t.en") == [
        rows[0],
        {"t": {"de": "So", "en": "SO"}},
    ]


def test_rows_carry_their_flags_and_confidence(translated, tmp_path):
    (terms := tmp_path / "terms.csv").write_text("de,en\nJa,Yes\n")
    rows = translated(column="messages[].content", quality_columns=True, glossary=terms)
    assert [row["pivotmt_flags"] for row in rows] == ["", "lost_number"]
    # The direct path gives no confidence, but a text that is wholly a term is sure.
    assert [row.get("pivotmt_confidence") for row in rows] == [1.0, None]


def test_a_missing_column_is_refused_before_the_model_is_looked_at(translated, request):
    is_unread = "stream" in request.node.name  # Its fields are known only once it is read.
    with pytest.raises(InputError, match=r"no text in a field 'mesages'.*'messages\[\]\.content'"):
        translated(column="mesages", **{} if is_unread else {"model": "/no/such/model"})


def test_a_misspelt_skip_is_reported(translated, caplog):
    translated(column="choices", skip="rolle=system")
    assert "--skip has no effect" in caplog.text


@pytest.mark.parametrize("rejects", ["bad.jsonl", "bad.parquet"])
def test_flagged_rows_move_to_a_file_of_their_own(shouted, tmp_path, rejects):
    (tmp_path / "in").mkdir()
    for name, row in zip("ab", CHATS, strict=True):
        (tmp_path / f"in/{name}.jsonl").write_text(json.dumps(row))
    options = {"column": "messages[].content", "rejects": tmp_path / rejects}
    shouted(tmp_path / "in", tmp_path / "out", **options)
    assert [path.name for path in (tmp_path / "out").glob("*.jsonl")] == ["a.jsonl"]
    assert rows_in(tmp_path / "out/a.jsonl")[0].keys() == CHATS[0].keys()
    assert [(r["id"], r["pivotmt_flags"]) for r in rows_in(tmp_path / rejects)] == [
        (2, "lost_number")
    ]
    assert shouted(tmp_path / "in", tmp_path / "out", **options)["units_done"] == 0


def test_several_targets_get_a_file_or_a_column_each(shouted, tmp_path):
    pq.write_table(pa.table({"text": ["Ja"]}), path := tmp_path / "a.parquet")
    shouted(path, tmp_path / "{lang}.parquet", target="en,fr")
    assert rows_in(tmp_path / "en.parquet") == rows_in(tmp_path / "fr.parquet") == [{"text": "JA"}]
    shouted(path, tmp_path / "b.parquet", target="en,fr", target_column="text_{lang}")
    assert rows_in(tmp_path / "b.parquet") == [{"text": "Ja", "text_en": "JA", "text_fr": "JA"}]
    with pytest.raises(InputError, match="Several targets need"):
        shouted(path, tmp_path / "b.parquet", target="en,fr")


def test_several_targets_share_one_file_of_plain_json_lines(shouted, tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"text": "Ja"}\n')
    shouted(path, out := tmp_path / "b.jsonl", target="en,fr", target_column="text_{lang}")
    assert json.loads(out.read_text()) == {"text": "Ja", "text_en": "JA", "text_fr": "JA"}


def test_turns_that_are_stored_as_json_keep_their_syntax(shouted, tmp_path):
    turns = pa.array(['{"content":"Ja","calls":[1]}', '{"content":null}'], pa.json_())
    table = pa.table({"messages": pa.ListArray.from_arrays([0, 2], turns)})
    pq.write_table(table, tmp_path / "a.parquet")
    shouted(tmp_path / "a.parquet", tmp_path / "b.parquet", column="messages[].content")
    expected = ['{"content":"JA","calls":[1]}', '{"content":null}']
    assert rows_in(tmp_path / "b.parquet") == [{"messages": expected}]


def test_a_content_that_is_stored_as_json_may_be_text_or_parts(shouted, tmp_path):
    content = pa.array(['"Ja"', '[{"type":"text","text":"So"}]'], pa.json_())
    pq.write_table(pa.table({"content": content}), tmp_path / "a.parquet")
    shouted(tmp_path / "a.parquet", tmp_path / "b.parquet", column="content")
    made = [row["content"] for row in rows_in(tmp_path / "b.parquet")]
    assert made == ['"JA"', '[{"type":"text","text":"SO"}]']


def test_the_awkward_chat(cli, shouting, shared):
    path = shared / "awkward/round3/chat_turns.en.jsonl"
    plan = ["--from", "en", "--to", "de", "--model", shouting["model"], "--strategy", "direct"]
    result = cli("translate", path, *plan, "--precision", "fp32", "--column", "messages.content")
    expected = rows_in(path)
    for turn in (turn for row in expected for turn in row["messages"]):
        turn["content"] = turn["content"].upper()
    assert list(map(json.loads, result.out.splitlines())) == expected


def test_translate_dataset_gives_the_kind_that_it_got(shouting):
    from datasets import ClassLabel, Dataset, DatasetDict, IterableDataset

    data = Dataset.from_dict({"q": ["Ja", "So"], "label": [0, 1]})
    data = data.cast_column("label", ClassLabel(names=["a", "b"]))
    loud = [{"q": "JA", "label": 0}, {"q": "SO", "label": 1}]

    def translated(given):
        made = pivotmt.translate_dataset(given, columns=["q"], target="en", **shouting)
        assert type(made) is type(given)
        return made

    splits = translated(DatasetDict(train=data, test=data.select([1]), none=data.select([])))
    assert [split.to_list() for split in splits.values()] == [loud, loud[1:], []]
    assert splits["train"].features == data.features and splits["train"][0] == loud[0]
    assert translated(data.with_format("numpy")).format["type"] == "numpy"
    assert list(pickle.loads(pickle.dumps(translated(data.to_iterable_dataset())))) == loud
    assert list(translated(IterableDataset.from_generator(data.to_list().__iter__))) == loud
    with pytest.raises(InputError, match="must be a Dataset"):
        translated(loud)


def test_translate_dataset_tells_of_flags_and_widens_an_empty_split(shouting, caplog):
    from datasets import Dataset, DatasetDict

    data = Dataset.from_dict({"text": ["Nimm 42"]})
    splits = DatasetDict(train=data, none=data.select([]))
    made = pivotmt.translate_dataset(splits, target="en", target_column="en", **shouting)
    assert made["none"].features == made["train"].features != data.features
    assert "flagged `lost_number`" in caplog.text
    with pytest.raises(pivotmt.RunFailed, match="`strict` is on"):
        pivotmt.translate_dataset(data, target="en", strict=True, **shouting)
