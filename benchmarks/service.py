"""What `pivotmt web` gains by batching, what it adds to a call, and whether its memory grows.

    python benchmarks/service.py speed MODEL SOURCE_FILE --from de --to cs
    python benchmarks/service.py memory MODEL SOURCE_FILE --from de --to cs --strategy direct

The service is a process of its own. The clients are threads of this one, on the same machine.
"""

import argparse
import contextlib
import http.client
import json
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil

CLIENTS = 16
Send = Callable[[str | list[str]], object]


@contextlib.contextmanager
def service(given: argparse.Namespace, db: Path) -> Iterator[tuple[Send, psutil.Process]]:
    options = ["--model", given.model, "--strategy", given.strategy, "--db", db, "--port", "0"]
    command = [sys.executable, "-m", "pivotmt", "web", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        port, key = re.search(r":(\d+)/#key=(\S+)", process.stdout.readline()).groups()
        own = threading.local()

        def send(text: str | list[str]) -> object:
            # The service closes a connection that has been idle for five seconds.
            if time.monotonic() - getattr(own, "last", -99) > 4:
                own.connection = http.client.HTTPConnection("127.0.0.1", int(port))
            fields = {"q": text, "source": given.source, "target": given.target, "api_key": key}
            own.connection.request("POST", "/translate", json.dumps(fields).encode())
            reply = json.load(own.connection.getresponse())
            own.last = time.monotonic()
            return reply["translatedText"]

        try:
            yield send, psutil.Process(process.pid)
        finally:
            process.terminate()


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def by_clients(send: Send, lines: list[str], clients: int = CLIENTS) -> None:
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(send, lines))


def speed(given: argparse.Namespace, lines: list[str], folder: Path) -> None:
    """Each contender has its own database, so the same sentences are new to each."""
    from pivotmt import Translator
    from pivotmt.core.process import tune_process

    def in_python(db: str) -> Send:
        translator = Translator(model=given.model, strategy=given.strategy, db=folder / db)
        return partial(translator.translate, source=given.source, target=given.target)

    def in_short_lists(new: list[str]) -> None:
        """The most that batching can reach, since no more sentences than these wait at once."""
        for start in range(0, len(new), CLIENTS):
            short(new[start : start + CLIENTS])

    tune_process()
    whole, short = in_python("whole.duckdb"), in_python("short.duckdb")
    with (
        service(given, folder / "many.duckdb") as (many, _),
        service(given, folder / "one.duckdb") as (one, _),
    ):
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda send: send(lines[:CLIENTS]), [whole, many, one]))
        short(lines[:CLIENTS])
        cached = [(seconds(whole, line), seconds(many, line)) for line in lines[:CLIENTS] * 4]
        called, served = (1000 * statistics.median(own) for own in zip(*cached, strict=True))
        print(f"A cached sentence: {called:.1f} ms in Python, {served:.1f} ms over HTTP\n")
        print("| Sentences a second: one list | Lists of 16 | 16 clients | One client |")
        print("| --- | --- | --- | --- |", flush=True)
        for start in range(CLIENTS, CLIENTS + given.rounds * given.lines, given.lines):
            new = lines[start : start + given.lines]
            rates = [
                len(new) / seconds(whole, new),
                len(new) / seconds(in_short_lists, new),
                len(new) / seconds(by_clients, many, new),
                len(new[::8]) / seconds(by_clients, one, new[::8], 1),
            ]
            print("|", " | ".join(f"{rate:.1f}" for rate in rates), "|", flush=True)


def memory(given: argparse.Namespace, lines: list[str], folder: Path) -> None:
    """Every tenth request holds a new sentence, and the others repeat an earlier one."""
    requests = [lines[n // 10 if n % 10 == 0 else n % (n // 10 + 1)] for n in range(given.requests)]
    step = given.requests // 10
    with service(given, folder / "cache.duckdb") as (send, process):
        for done in range(step, given.requests + 1, step):
            by_clients(send, requests[done - step : done])
            print(f"{done:,} requests: {process.memory_info().rss / 1e6:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "memory"])
    parser.add_argument("model")
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--from", dest="source", required=True)
    parser.add_argument("--to", dest="target", required=True)
    parser.add_argument("--strategy", default="auto")
    parser.add_argument("--lines", type=int, default=128)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--requests", type=int, default=20_000)
    given = parser.parse_args()
    lines = list(dict.fromkeys(given.sentences.read_text(encoding="utf-8").splitlines()))
    with tempfile.TemporaryDirectory() as folder:
        (speed if given.what == "speed" else memory)(given, lines, Path(folder))


if __name__ == "__main__":
    main()
