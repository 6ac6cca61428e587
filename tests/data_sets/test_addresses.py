"""Addresses on S3 and the Hub, against servers on loopback that the tests start."""

import io
import json
import os

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from data_set_hub import DataSetHub
from hub_server import point_client_at

from pivotmt import InputError


@pytest.fixture
def s3(monkeypatch):
    """With keys and an endpoint given, the client asks no other host for either."""
    servers, s3fs = pytest.importorskip("moto.server"), pytest.importorskip("s3fs")
    server = servers.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "made-up",
        "AWS_SECRET_ACCESS_KEY": "made-up-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()
    store = fsspec.filesystem("s3", skip_instance_cache=True, use_listings_cache=False)
    store.mkdir("data")
    yield store
    s3fs.S3FileSystem.clear_instance_cache()
    server.stop()


def test_s3_in_and_out(s3, cli, shouting, shouted, tmp_path, monkeypatch):
    def put(name, *texts):
        with s3.open(f"data/de/{name}.parquet", "wb") as file:
            pq.write_table(pa.table({"text": list(texts)}), file)

    def texts():
        names = s3.glob("data/en/**/*.parquet")
        return [t for name in names for t in pq.read_table(name, filesystem=s3)["text"].to_pylist()]

    def run():
        plan = [part for key, value in shouting.items() for part in (f"--{key}", value)][:-2]
        plan += ["--from", "de", "--to", "en", "--out", "s3://data/en/", "--json"]
        result = cli("translate", "s3://data/de", *plan, "--rejects", "s3://data/bad.jsonl")
        assert result.code == 0, result.err
        return json.loads(result.out)["data_set"]["units_done"]

    put("a", "Ja", "Nimm 42 mit")
    put("sub/b", "Das Quokka")
    assert (run(), texts()) == (2, ["JA", "DAS QUOKKA"])
    assert json.loads(s3.cat("data/bad.jsonl"))["pivotmt_flags"] == "lost_number"
    assert run() == 0
    put("a", "So")
    assert (run(), texts(), s3.cat("data/bad.jsonl")) == (1, ["SO", "DAS QUOKKA"], b"")

    shouted("s3://data/de/sub/b.parquet", "s3://data/one.jsonl")
    assert s3.cat("data/one.jsonl") == b'{"text": "DAS QUOKKA"}\n'
    s3.pipe("data/two.jsonl", b'{"text": "Ja"}\n')
    shouted("s3://data/two.jsonl", tmp_path / "two.jsonl")
    assert (tmp_path / "two.jsonl").read_text() == '{"text": "JA"}\n'
    with pytest.raises(InputError, match="no file or folder s3://data/none"):
        shouted("s3://data/none", tmp_path / "out")
    with pytest.raises(InputError, match="Cannot write s3://no-bucket/en"):
        shouted("s3://data/de", "s3://no-bucket/en", model="/no/such/model")

    monkeypatch.chdir(tmp_path)
    assert cli("cache", "forget", "s3://data/de/sub/b.parquet", "--yes").code == 0
    stored = cli("cache", "sql", "hops", "--json").out
    assert "Quokka" not in stored and "Nimm" in stored


def packed(*texts):
    pq.write_table(pa.table({"text": list(texts)}), file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def hub(monkeypatch, tmp_path):
    german = {"README.md": b"---\nlicense: mit\n---\n", "data/a.parquet": packed("Ja")}
    with DataSetHub({"me/de": german, "me/en": {}}) as server:
        point_client_at(server.url, tmp_path / "hub", monkeypatch.setattr)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


def test_the_hub_in_and_out(hub, shouted):
    german, english = hub.repositories.values()

    def run():
        done = shouted("hf://datasets/me/de", "hf://datasets/me/en")["units_done"]
        return done, pq.read_table(io.BytesIO(english["data/a.parquet"]))["text"].to_pylist()

    assert (run(), run()) == ((1, ["JA"]), (0, ["JA"]))
    german["data/a.parquet"] = packed("So")
    assert run() == (1, ["SO"])
    assert {name for name in english if not name.endswith(".mark")} == set(german)


def test_a_gated_repository_is_not_called_damaged(hub, shouted, tmp_path):
    hub.is_gated = True
    with pytest.raises(InputError, match=r"403.*your credentials"):
        shouted("hf://datasets/me/de/data", tmp_path / "out")
