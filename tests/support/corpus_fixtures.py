"""Small corpora and a file server for the evaluation tests."""

import json
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

WORDS = ["haus", "hund", "rot", "see", "kind", "baum", "geht", "blau", "am", "tag", "zwei", "mann"]


@pytest.fixture(autouse=True)
def own_downloads(own_environment, monkeypatch, tmp_path):
    monkeypatch.setenv("PIVOTMT_DOWNLOAD_DIR", str(tmp_path / "downloads"))


@pytest.fixture
def sentences():
    def make(count, seed=0, words=7):
        generator = random.Random(seed)
        return [" ".join(generator.choices(WORDS, k=words)) for _ in range(count)]

    return make


@pytest.fixture
def write(tmp_path):
    def write_lines(name, lines):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    return write_lines


@pytest.fixture
def corpus(write, sentences, tmp_path):
    """A pattern for four short lines in German, Czech and French."""
    for seed, language in enumerate(["deu_Latn", "ces_Latn", "fra_Latn"]):
        write(f"val.{language}", sentences(4, seed, words=3))
    return str(tmp_path / "val.{lang}")


@pytest.fixture
def computed(tmp_path):
    """The rows that each stage computed, by the summary of the last run that wrote one."""

    def read():
        stages = json.loads(read.path.read_text())["stages"]
        return {name: count["computed"] for name, count in stages.items() if count["computed"]}

    read.path = tmp_path / "summary.json"
    return read


@pytest.fixture
def server():
    """Serves `files` by path. It hangs up halfway through those in `broken`."""
    state = SimpleNamespace(files={}, broken=set(), requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            body = state.files.get(self.path)
            if body is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if self.path in state.broken else body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        state.url = f"http://127.0.0.1:{http.server_port}"
        yield state
        http.shutdown()
