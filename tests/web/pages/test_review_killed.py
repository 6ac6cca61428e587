"""After `kill -9`, every correction that the page was told is saved is in the memory."""

import contextlib
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote

import httpx
import processes
import pytest
from web_fixtures import start_web

from pivotmt.core.records import Entry
from pivotmt.memory.file import add_to_memory, read_memory

CONFIG = """memory = "memory.csv"
[[files]]
source = "en.json"
from = "en"
to = "de"
out = "de.json"
"""
REVIEWERS, SEEDS = 3, range(3)
ADDRESS = "/api/review/repository"


def correct_until_killed(address, reviewer, saved, has_begun):
    url, key = address.split("/#key=")
    headers = {"Authorization": f"Bearer {unquote(key)}"}
    client = httpx.Client(
        base_url=url, headers=headers, timeout=processes.PATIENCE, trust_env=False
    )
    with client, contextlib.suppress(httpx.TransportError):
        while rows := client.get(ADDRESS, params={"search": f"of {reviewer}"}).json()["segments"]:
            for row in rows:
                decision = row | {"text": f"Katze {row['key']}"}
                if client.post(ADDRESS, json={"decisions": [decision]}).json()["saved"]:
                    saved[row["source"]] = decision["text"]
                    has_begun.set()


@pytest.mark.slow
def test_what_was_shown_as_saved_outlasts_kills(tmp_path, monkeypatch, tiny):
    monkeypatch.chdir(tmp_path)
    Path("pivotmt.toml").write_text(CONFIG)
    sources = {f"key{n}": f"Cat {n} of {n % REVIEWERS}" for n in range(50 * len(SEEDS))}
    Path("en.json").write_text(json.dumps(sources))
    # With these, writing takes long enough for a kill to fall inside it.
    saved = {f"Dog {n}": f"Hund {n}" for n in range(2000)}
    add_to_memory(
        Path("memory.csv"), [Entry("eng_Latn", "deu_Latn", *one) for one in saved.items()]
    )
    for seed in SEEDS:
        process, address = start_web("--model", tiny)
        has_begun = threading.Event()
        with process, ThreadPoolExecutor(REVIEWERS) as pool:
            try:
                work = [
                    pool.submit(correct_until_killed, address, reviewer, saved, has_begun)
                    for reviewer in range(REVIEWERS)
                ]
                assert has_begun.wait(processes.PATIENCE)
                time.sleep(random.Random(seed).uniform(0, 0.5))
            finally:
                process.kill()
        assert not any(one.exception() for one in work)
        held = {one.source: one.translation for one in read_memory(Path("memory.csv"), print)}
        assert held.items() >= saved.items()
