"""Each format in and out, with everything but the chosen text kept."""

import bz2
import datetime
import decimal
import gzip
import io
import json
import lzma
import sys

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pivotmt import InputError

ROWS = [{"id": n, "text": f"Ein Hund {'a' * (n % 7)}."} for n in range(40)]
LOUD = [row | {"text": row["text"].upper()} for row in ROWS]


def typed(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def read(pattern):
    return duckdb.sql(f"FROM '{pattern}'").to_arrow_table().to_pylist()


def test_parquet_keeps_its_other_columns_types_and_metadata(shouted, tmp_path):
    turn = pa.struct([("content", pa.large_string()), ("at", pa.timestamp("ns", "UTC"))])
    columns = {
        "price": pa.array([decimal.Decimal("1.10"), None, decimal.Decimal("2.00")]),
        "text": pa.array(["Ja", None, "Nein"]).dictionary_encode(),
        "turns": pa.array([[{"content": "So", "at": 1}, None], None, []], pa.large_list(turn)),
        "pair": pa.array([["Gut", "Da"], ["Hier", None], ["", "Oh"]], pa.list_(pa.string(), 2)),
        "tags": pa.array([[("a", b"\0")], None, []], pa.map_(pa.string(), pa.binary())),
    }
    table = pa.table(columns).replace_schema_metadata({"licence": "CC0"})
    pq.write_table(table, tmp_path / "a.parquet", compression="zstd")
    shouted(tmp_path / "a.parquet", tmp_path / "b.parquet", column="text,turns[].content,pair[]")
    before, after = (pq.read_table(tmp_path / name) for name in ("a.parquet", "b.parquet"))
    assert after.schema.equals(before.schema, check_metadata=True)
    expected = before.to_pylist()
    expected[0] |= {"text": "JA", "pair": ["GUT", "DA"]}
    expected[0]["turns"][0]["content"] = "SO"
    expected[1]["pair"][0], expected[2]["pair"][1], expected[2]["text"] = "HIER", "OH", "NEIN"
    assert after.to_pylist() == expected
    assert pq.read_metadata(tmp_path / "b.parquet").row_group(0).column(0).compression == "ZSTD"
    assert sorted(p.name for p in (tmp_path / ".pivotmt").iterdir()) == ["b.parquet.mark"]


def in_two_members(data):
    return gzip.compress(data[:100]) + gzip.compress(data[100:])


PACKERS = {
    "jsonl.gz": in_two_members,
    "json.gz": gzip.compress,
    "jsonl.bz2": bz2.compress,
    "jsonl.xz": lzma.compress,
    "jsonl.zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("ending", PACKERS)
def test_compressed_lines_come_back_as_typed(shouted, tmp_path, small_units, ending):
    (tmp_path / f"a.{ending}").write_bytes(PACKERS[ending](typed(ROWS)))
    shouted(tmp_path / f"a.{ending}", out := tmp_path / f"b.{ending}")
    unpacked = lzma.open(out) if ending.endswith("xz") else pa.input_stream(out)  # noqa: SIM115
    with unpacked:
        assert unpacked.read() == typed(LOUD)


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl.gz", "a.jsonl", "a.arrow"])
def test_a_large_shard_is_divided_with_no_row_lost_or_doubled(shouted, tmp_path, small_units, name):
    table, path = pa.Table.from_pylist(ROWS), tmp_path / name
    if name == "a.parquet":
        pq.write_table(table, path, row_group_size=13)
    elif name == "a.arrow":
        with pa.ipc.new_file(path, table.schema) as writer:
            writer.write_table(table, max_chunksize=7)
    else:
        path.write_bytes(gzip.compress(typed(ROWS)) if name.endswith("gz") else typed(ROWS))
    assert shouted(path, tmp_path / "out", shard="1/1")["units"] > 1
    shouted(tmp_path / "out", tmp_path / "all.parquet")
    assert read(tmp_path / "all.parquet") == LOUD


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_lines_from_windows_are_read(shouted, tmp_path, small_units, encoding):
    content = ('{"text": "Für"}\r\n\r\n' * 30).encode(encoding)
    (tmp_path / "a.jsonl").write_bytes(content)
    named = encoding if encoding == "cp1252" else None
    shouted(tmp_path / "a.jsonl", tmp_path / "b.jsonl.gz", encoding=named)
    assert read(tmp_path / "b.jsonl.gz") == [{"text": "FÜR"}] * 30


def test_a_file_is_converted_to_what_its_name_promises(shouted, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(typed([*ROWS, {"text": "Ja", "new": [1.5]}]))
    shouted(tmp_path / "a.jsonl", tmp_path / "b.parquet")
    assert read(tmp_path / "b.parquet")[-2:] == [
        LOUD[-1] | {"new": None},
        {"id": None, "text": "JA", "new": [1.5]},
    ]
    table = pa.table({"text": ["Ja"], "day": [datetime.date(2020, 1, 2)]})
    pq.write_table(table, tmp_path / "c.parquet")
    shouted(tmp_path / "c.parquet", stream := io.BytesIO())
    assert stream.getvalue() == b'{"text": "JA", "day": "2020-01-02"}\n'
    with pytest.raises(InputError, match=r"End --out with \.parquet"):
        shouted(tmp_path / "c.parquet", tmp_path / "c.csv")


def test_standard_input_can_get_quality_columns(shouted, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'{"text": "Ja"}\n{}\n')))
    shouted("-", stream := io.BytesIO(), quality_columns=True)
    first, second = map(json.loads, stream.getvalue().splitlines())
    assert (first["text"], first["pivotmt_flags"]) == ("JA", "")
    assert second == {"pivotmt_flags": "", "pivotmt_confidence": None}


def test_a_saved_folder_opens_with_datasets(shouted, tmp_path, small_units):
    from datasets import ClassLabel, Dataset, DatasetDict, load_from_disk

    train = Dataset.from_list([row | {"label": row["id"] % 2} for row in ROWS])
    train = train.cast_column("label", ClassLabel(names=["no", "yes"]))
    DatasetDict(train=train, test=train.select([0])).save_to_disk(tmp_path / "in")
    before = load_from_disk(tmp_path / "in")
    before["train"].map(lambda row: {"id": 0})  # It leaves a cache file among the shards.
    shouted(tmp_path / "in", tmp_path / "out", quality_columns=True, rejects=tmp_path / "bad")
    after = load_from_disk(tmp_path / "out")
    assert list(after["train"]["text"]) == [row["text"] for row in LOUD] and len(after["test"]) == 1
    assert after["train"].features["label"] == train.features["label"]
    assert after["train"][0]["pivotmt_flags"] == ""
    assert after["train"]._fingerprint != before["train"]._fingerprint


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Each split's rows, as `datasets` reads a folder."""
    import datasets

    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)

    def splits(folder, *subset):
        loaded = datasets.load_dataset(str(folder), *subset, cache_dir=tmp_path / "cache")
        return {name: split.to_list() for name, split in loaded.items()}

    return splits


def save(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.table(table), path)
    else:
        path.write_bytes(gzip.compress(typed(pa.table(table).to_pylist())))


@pytest.mark.parametrize("ending", ["parquet", "jsonl.gz"])
def test_shards_without_flags_or_rows_do_not_spoil_a_folder(shouted, tmp_path, load, ending):
    for name, text in zip("abc", ["Ja", "Nimm 42", "So"], strict=True):
        save(tmp_path / f"in/{name}.{ending}", {"text": [text]})
    shouted(tmp_path / "in", tmp_path / "all", quality_columns=True)
    flags = [row["pivotmt_flags"] for row in load(tmp_path / "all")["train"]]
    assert flags == ["", "lost_number", ""]
    shouted(tmp_path / "in", tmp_path / "good", rejects=tmp_path / "bad")
    assert load(tmp_path / "good") == {"train": [{"text": "JA"}, {"text": "SO"}]}
    assert len(load(tmp_path / "bad")["train"]) == 1
    shouted(tmp_path / f"in/a.{ending}", tmp_path / "one", rejects=tmp_path / "none.parquet")
    assert read(tmp_path / "none.parquet") == []


def test_a_shard_of_nulls_or_without_rows_may_have_other_types(shouted, tmp_path):
    save(tmp_path / "in/a.parquet", {"text": [None], "turns": [[]]})
    save(tmp_path / "in/b.parquet", {"text": pa.array([], pa.float64())})
    save(tmp_path / "in/c.parquet", {"text": ["Ja"], "turns": [[{"say": "So"}]]})
    options = {"column": "text,turns[].say", "target_column": "en,turns[].en"}
    shouted(tmp_path / "in", tmp_path / "out.parquet", **options)
    assert read(tmp_path / "out.parquet") == [
        {"text": None, "turns": [], "en": None},
        {"text": "Ja", "turns": [{"say": "So", "en": "SO"}], "en": "JA"},
    ]


@pytest.mark.parametrize("ending", ["parquet", "jsonl.gz"])
@pytest.mark.parametrize("joined", ["all.parquet", "all.jsonl"])
def test_the_fields_in_hives_folders_are_kept(shouted, tmp_path, ending, joined):
    save(tmp_path / f"in/split=a%20b/year=2024/0.{ending}", {"text": ["Ja"]})
    save(tmp_path / f"in/split=test/year=__HIVE_DEFAULT_PARTITION__/0.{ending}", {"text": ["So"]})
    shouted(tmp_path / "in", tmp_path / joined, skip="split=test")
    assert read(tmp_path / joined) == [
        {"text": "JA", "split": "a b", "year": 2024},
        {"text": "So", "split": "test", "year": None},
    ]


def test_a_field_that_no_type_fits_becomes_json(shouted, tmp_path):
    rows = [{"text": "Ja", "any": "a", "meta": {}}, {"text": "So", "any": [1], "meta": None}]
    (tmp_path / "a.jsonl").write_bytes(typed(rows))
    shouted(tmp_path / "a.jsonl", tmp_path / "b.parquet")
    table = pq.read_table(tmp_path / "b.parquet")
    assert (table["any"].to_pylist(), table["meta"].to_pylist()) == (['"a"', "[1]"], ["{}", None])
    assert table["any"].type == pa.json_()


def test_a_repositorys_subsets_and_licence_are_kept(shouted, tmp_path, small_units, load):
    save(tmp_path / "in/big.parquet", pa.Table.from_pylist(ROWS))
    save(tmp_path / "in/small/0.parquet", {"text": ["Ja"]})
    (tmp_path / "in/README.md").write_text(
        "---\nlicense: mit\nlanguage: de\nconfigs:\n- {config_name: a, data_files: big.parquet}\n"
        "- {config_name: b, data_files: [{split: dev, path: small/*}]}\n"
        "dataset_info:\n- {config_name: b, splits: [{name: dev, num_examples: 7}]}\n---\nHunde.\n"
    )
    shouted(tmp_path / "in", out := tmp_path / "out")
    assert (load(out, "a"), load(out, "b")) == ({"train": LOUD}, {"dev": [{"text": "JA"}]})
    card = (out / "README.md").read_text()
    assert "license: mit" in card and "language" not in card
    (out / "README.md").write_text(card + "Mine.")
    shouted(tmp_path / "in", out)
    assert (out / "README.md").read_text() == card + "Mine."


def test_a_pattern_stays_in_its_folder_and_links_are_followed_once(shouted, tmp_path):
    save(tmp_path / "in/a.parquet", {"text": ["Ja"]})
    save(tmp_path / "elsewhere/b.parquet", {"text": ["So"]})
    (tmp_path / "in/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "in")
    assert shouted(tmp_path / "in", tmp_path / "out")["rows"] == 2
    assert shouted(str(tmp_path / "in/*.parquet"), tmp_path / "in/en")["rows"] == 1
    with pytest.raises(InputError, match="overlaps the input"):
        shouted(str(tmp_path / "in/**/*.parquet"), tmp_path / "in/fr")


def test_a_delta_table_is_refused(shouted, tmp_path):
    save(tmp_path / "in/a.parquet", {"text": ["Ja"]})
    (tmp_path / "in/_delta_log").mkdir()
    (tmp_path / "in/_delta_log/0.json").write_text('{"remove": {"path": "a.parquet"}}')
    with pytest.raises(InputError, match="rows that were deleted"):
        shouted(tmp_path / "in", tmp_path / "out")


def test_a_folder_of_shards_opens_with_datasets_and_duckdb(shouted, tmp_path, small_units, load):
    (tmp_path / "in/data").mkdir(parents=True)
    (tmp_path / "in/README.md").write_text("Hunde.\n")
    for split in ("train", "test"):
        path = tmp_path / f"in/data/{split}-00000-of-00001.parquet"
        pq.write_table(pa.Table.from_pylist(ROWS), path)
    shouted(tmp_path / "in", tmp_path / "out")
    assert load(tmp_path / "out") == {"train": LOUD, "test": LOUD}
    assert read(tmp_path / "out/**/*.parquet") == LOUD * 2
    shouted(str(tmp_path / "in/data/test-*.parquet"), tmp_path / "test")
    assert read(tmp_path / "test/*.parquet") == LOUD


def test_a_folder_of_documents_stays_one(shouted, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_text("Ja\n")
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "in/a.parquet")
    assert shouted(tmp_path / "in", tmp_path / "out") is None
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a.txt"]
