"""The service is safe by default: its key, other sites, its limits, its log and its stopping."""

import http.client
import logging
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import faults
import httpx
import processes
import pytest
from web_fixtures import start_web

from pivotmt.web import limits

GERMAN = "Ein Hund läuft über die Wiese."
ASKED = {"q": GERMAN, "source": "de", "target": "fr"}
# It holds its first batch until a file appears, so that a request is surely in flight.
SLOW_STRATEGY = """
import pathlib, time

class Slow:
    def translate(self, sources, candidates, source_language, target_language):
        folder = pathlib.Path(__file__).parent
        (folder / "started").touch()
        while not (folder / "go").exists():
            time.sleep(0.01)
        return ["Fini." for _ in sources]
"""


def test_whatever_reads_text_needs_the_key(server):
    paths = ["/translate", "/detect", "/translate_file", "/v2/translate", "/v2/usage"]
    with httpx.Client(base_url=server.url, trust_env=False) as stranger:
        for path in [*paths, "/v2/languages"]:
            assert "needs its key" in stranger.post(path, json=ASKED).text
            wrong = ASKED | {"api_key": "schlüssel", "auth_key": "schlüssel"}
            assert stranger.post(path, json=wrong).status_code == 403
        assert stranger.get("/health").json() == {"status": "ok"}


def test_other_sites_pages_are_refused(serve):
    server = serve(key=None)

    def status(headers):
        return server.client.post("/detect", json=ASKED, headers=headers).status_code

    assert status({}) == status({"Origin": server.url}) == 200
    assert status({"Sec-Fetch-Site": "same-origin"}) == 200
    assert status({"Origin": "http://example.test"}) == status({"Origin": "null"}) == 403
    assert status({"Sec-Fetch-Site": "same-site"}) == status({"Host": "example.test"}) == 403
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert server.client.get("/v2/translate", headers=link).status_code == 403
    headers = server.client.get("/health", headers=link).raise_for_status().headers
    assert "default-src 'self'" in headers["content-security-policy"]
    assert "access-control-allow-origin" not in headers


def test_the_key_can_be_turned_off_only_on_loopback(cli):
    result = cli("web", "--no-key", "--host", "0.0.0.0")
    assert result.code == 2 and "--no-key is refused" in result.err


def test_a_taken_port_is_told_before_any_model_is_read(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("web", "--port", taken.getsockname()[1], "--model", "./missing")
    assert result.code == 2 and "--port" in result.err


def test_a_request_sets_no_setting(server, tmp_path):
    extra = {"db": str(tmp_path / "other.duckdb"), "memory": None, "strategy": "pivot:en"}
    reply = server.client.post("/translate", json=ASKED | extra)
    assert reply.json()["translatedText"] == "Un chien & un pré."
    assert not (tmp_path / "other.duckdb").exists()


def test_what_is_too_large_is_refused_before_any_work(server, monkeypatch):
    faults.intercept(monkeypatch, lambda *chunk: pytest.fail("The model was asked."))
    too_many = ["Hund"] * (limits.TEXTS + 1)
    for texts in (too_many, ["a\n" * 50_001], ["Hund " * 2001], ["a" * limits.BODY_BYTES]):
        reply = server.client.post("/translate", json=ASKED | {"q": texts})
        assert reply.status_code == 400 and "over the limit" in reply.json()["error"]
        asked = {"text": texts, "source_lang": "de", "target_lang": "fr"}
        reply = server.client.post("/v2/translate", json=asked)
        assert reply.status_code == 413 and "over the limit" in reply.json()["message"]
    of_unstated_size = (b" " * 100_000 for _ in range(21))
    assert "over the limit" in server.client.post("/translate", content=of_unstated_size).text
    for content in (b"a\n" * (limits.FILE_SEGMENTS + 1), b"a" * limits.FILE_BYTES):
        files = {"file": ("a.txt", content)}
        reply = server.client.post("/translate_file", data=ASKED, files=files)
        assert reply.status_code == 400 and "over the limit" in reply.json()["error"]


def test_a_full_queue_answers_at_once(serve, monkeypatch):
    def compute(*chunk):
        assert go.wait(processes.PATIENCE)
        return faults.run_task(*chunk)

    def post():
        return server.client.post("/translate", json=ASKED)

    monkeypatch.setattr(limits, "WAITING_REQUESTS", 2)
    server, go = serve(strategy="direct", beam=1), threading.Event()
    faults.intercept(monkeypatch, compute)
    with ThreadPoolExecutor(2) as pool:
        waiting = [pool.submit(post) for _ in range(2)]
        processes.wait_for(lambda: len(server.service.translator.batcher._calls) == 2, pause=0.01)
        refused, health = post(), server.client.get("/health")
        go.set()
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    assert health.is_success and all(one.result().is_success for one in waiting)
    assert post().is_success


def test_a_file_is_given_up_when_its_client_leaves(server, sentences, monkeypatch):
    def compute(stage, recipe, inputs, runtime):
        rows.extend(inputs if stage == "generate" else [])
        assert go.wait(processes.PATIENCE)
        return faults.run_task(stage, recipe, inputs, runtime)

    rows, go, calls = [], threading.Event(), server.service.translator.batcher
    faults.intercept(monkeypatch, compute)
    files = {"file": ("a.txt", "\n".join(sentences(2000)))}
    request = server.client.build_request("POST", "/translate_file", data=ASKED, files=files)
    connection = http.client.HTTPConnection("127.0.0.1", request.url.port)
    connection.request("POST", "/translate_file", request.read(), dict(request.headers))
    processes.wait_for(lambda: rows, pause=0.01)
    connection.close()
    server.client.get("/health")
    go.set()
    processes.wait_for(lambda: not calls._calls, pause=0.01)
    assert len(rows) < 200


def test_a_request_that_stalls_is_ended(server, monkeypatch):
    monkeypatch.setattr(limits, "SILENT_SECONDS", 0.05)
    connection = http.client.HTTPConnection("127.0.0.1", httpx.URL(server.url).port)
    connection.request("POST", "/translate", b"{", {"Content-Length": "100"})
    assert connection.getresponse().status == 408
    connection.close()


def test_the_log_holds_no_key_and_no_text(server, monkeypatch, caplog):
    def quote(*arguments):
        raise ValueError(f"Cannot read {arguments}")

    caplog.set_level(logging.INFO)
    caplog.set_level(logging.WARNING, "httpx")
    caplog.handler.setLevel(logging.INFO)
    asked = ASKED | {"q": "Ein Geheimnis.", "api_key": server.key}
    faults.intercept(monkeypatch, quote)
    assert server.client.post("/translate", params=asked).status_code == 500
    monkeypatch.setattr(server.service.translator, "translate_items", quote)
    reply = server.client.post("/translate", params=asked)
    assert reply.status_code == 500 and "Geheimnis" not in reply.json()["error"]
    assert "A row of generate failed" in caplog.text and "ValueError" in caplog.text
    assert "Geheimnis" not in caplog.text and server.key not in caplog.text


@pytest.mark.slow
def test_sigterm_finishes_what_is_in_flight(tiny, write, tmp_path):
    def is_refused():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", httpx.URL(url).port))

    strategy = f"{write('slow.py', [SLOW_STRATEGY])}:Slow"
    quick = ["--beam", 1, "--precision", "fp32", "--candidates", "direct", "--strict"]
    process, address = start_web("--model", tiny, "--strategy", strategy, *quick)
    url, key = address.split("/#key=")
    try:
        assert processes.addresses([processes.psutil.Process(process.pid)]) == {"127.0.0.1"}
        with ThreadPoolExecutor(1) as pool:
            sent = {"params": ASKED | {"api_key": key}, "timeout": processes.PATIENCE}
            reply = pool.submit(httpx.post, f"{url}/translate", trust_env=False, **sent)
            processes.wait_for(lambda: (tmp_path / "started").exists() or reply.done())
            process.send_signal(signal.SIGTERM)
            processes.wait_for(is_refused)
            (tmp_path / "go").touch()
        assert reply.result().json()["translatedText"] == "Fini."
        ended = processes.finish(process)
    finally:
        process.kill()
    assert ended.returncode == 0 and "--strict has no effect" in ended.stderr
    assert key not in ended.stderr and "Hund" not in ended.stderr + ended.stdout


@pytest.mark.slow
def test_a_key_from_the_environment_is_used_and_not_printed(tiny, monkeypatch):
    def status(key):
        headers = {"Authorization": f"DeepL-Auth-Key {key}"}
        return httpx.get(
            f"{url.rstrip('/')}/v2/usage", headers=headers, trust_env=False
        ).status_code

    monkeypatch.setenv("PIVOTMT_API_KEY", "my-own-key")
    process, url = start_web("--model", tiny)
    try:
        assert "my-own-key" not in url
        assert (status("my-own-key"), status("another")) == (200, 403)
    finally:
        process.terminate()
    ended = processes.finish(process)
    assert "my-own-key" not in ended.stdout + ended.stderr
