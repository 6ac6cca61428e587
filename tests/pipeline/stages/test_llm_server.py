"""`llm` against a real server and chat model: `transformers serve` with SmolLM2-135M-Instruct."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

from pivotmt import translate

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    from huggingface_hub import snapshot_download

    try:
        snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    except OSError as error:
        pytest.skip(f"cannot download {MODEL}: {type(error).__name__}")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = tmp_path_factory.mktemp("serve") / "log"
    options = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    command = [Path(sys.executable).with_name("transformers"), "serve", *options]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            deadline = time.monotonic() + 120
            while not is_listening(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_real_server_merges_and_is_asked_once(url, cli, tmp_path):
    lines = {"de": "Ein Hund schläft.", "one": "A dog is sleeping.", "two": "A dog sleeps."}
    for name, line in lines.items():
        (tmp_path / name).write_text(line + "\n", encoding="utf-8")
    command = ["combine", *(tmp_path / name for name in lines), "--from", "de", "--to", "en"]
    command += ["--strategy", "llm", "--ranker", "fixed", "--llm-model", MODEL, "--llm-url", url]
    command += ["--guards", "flag"]
    first, second = (
        json.loads(cli(*command, "--llm-reply-tokens", 40, "--json").out) for _ in range(2)
    )
    [sentence] = first["segments"][0]["sentences"]
    # So small a model translates badly, and only the path of its reply is tested.
    assert sentence["chosen"] == "llm"
    assert (first["llm"]["requests"], second["llm"]["requests"]) == (1, 0)
    assert second["segments"] == first["segments"]
    with duckdb.connect(tmp_path / "cache.duckdb") as database:
        [(output,)] = database.sql("SELECT output FROM merges").fetchall()
    assert sentence["translation"] in json.loads(output)["reply"]
    assert json.loads(output)["tokens"] > 50


def test_a_route_takes_one_hop_through_a_real_server_once(url, mini):
    options = {"model": mini, "routes": f"de:en={MODEL}@{url}", "llm_reply_tokens": 60}
    first, second = (
        translate(text="Guten Morgen!", source="de", target="cs", strategy="pivot:en", **options)
        for _ in range(2)
    )
    assert first.summary["stages"]["generate"]["computed"] == 2
    assert (first.summary["llm"]["requests"], second.summary["llm"]["requests"]) == (1, 0)
    assert second.segments == first.segments
