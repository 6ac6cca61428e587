"""Tracking with no server configured, and with one that is configured but absent."""

import contextlib
import select
import socket
import sqlite3

import processes
import pytest

from pivotmt.storage.database import Database

pytestmark = pytest.mark.slow

REPORT_TORCH = """
import sys
from pivotmt.cli.app import run_command
code = run_command(sys.argv[1:])
assert "torch" not in sys.modules
sys.exit(code)
"""
WAIT_IN_A_RUN = """
import http.client, sys, time
from concurrent.futures import ThreadPoolExecutor
from pivotmt import translate
from pivotmt.core.settings.load import load_settings

class Waiting:
    def translate(self, *_):
        from prefect.settings import PREFECT_API_URL

        server = http.client.HTTPConnection(PREFECT_API_URL.value().split("/")[2])
        server.request("GET", "/api/health", headers={"Origin": "http://example.invalid"})
        foreign = server.getresponse().status
        server.close()
        server.request("GET", "/api/admin/version")
        print("strangers get", foreign, server.getresponse().status, flush=True)
        time.sleep(600)

plan = {"text": "Ein Hund.", "source": "de", "target": "en", "strategy": "direct"}
with ThreadPoolExecutor(4) as threads:
    list(threads.map(lambda _: translate(model=sys.argv[1], **plan), range(4)))
translate(model=sys.argv[1], **plan | {"strategy": Waiting(), "candidates": "direct"})
"""


@pytest.fixture
def plan(cli, tiny, monkeypatch):
    """A command whose rows are cached, and what it prints. Later processes are tracked."""
    arguments = ["translate", "--text", "Ein Hund.", "--from", "de", "--to", "en"]
    arguments += ["--model", tiny, "--strategy", "direct", "--meaning-model", "none"]
    expected = cli(*arguments).out
    monkeypatch.delenv("PIVOTMT_TRACKING")
    return arguments, expected


def flow_runs(home):
    with contextlib.closing(sqlite3.connect(home / "prefect.db")) as connection:
        return sorted(connection.execute("SELECT name, state_type FROM flow_run"))


@pytest.mark.long
def test_threads_and_processes_share_a_new_home_and_leave_no_server(plan, tiny, tmp_path):
    arguments, expected = plan
    home = tmp_path / "new home"
    # A proxy that cannot be reached shows that loopback does not go through it.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        environment = {
            "PREFECT_HOME": str(home),
            "http_proxy": proxy,
            "no_proxy": "",
            "NO_PROXY": "",
        }
        cached = processes.start(*arguments, program=["-c", REPORT_TORCH], environment=environment)
        victim = processes.start(tiny, program=["-c", WAIT_IN_A_RUN], environment=environment)
        try:
            servers = [
                processes.wait_for(lambda p=p: processes.descendants(p)) for p in (cached, victim)
            ]
            assert select.select([victim.stdout], [], [], 150)[0], "the threads hang"
            assert victim.stdout.readline() == "strangers get 403 401\n"
            assert len(processes.descendants(victim)) == 1
            assert processes.addresses(servers[1]) == {"127.0.0.1"}
        finally:
            victim.kill()
            processes.finish(victim)
            result = processes.finish(cached)

    assert (result.returncode, result.stdout) == (0, expected), result.stderr
    said = result.stderr.splitlines()
    assert all(line.startswith(("generate: ", "hops: ", "Flagged")) for line in said), result.stderr
    assert not processes.living(servers[0])
    processes.wait_for(lambda: not processes.living(servers[1]), patience=15)
    for path in (home, home / "prefect.db", home / "pivotmt-password"):
        assert path.stat().st_mode & 0o077 == 0
    assert flow_runs(home) == [
        *[("translate text deu→eng", "COMPLETED")] * 5,
        ("translate text deu→eng", "CRASHED"),
    ]


def test_a_server_that_is_still_starting_dies_with_its_run(plan):
    run = processes.start(*plan[0])
    server = processes.wait_for(lambda: processes.descendants(run))
    run.kill()
    processes.finish(run)
    processes.wait_for(lambda: not processes.living(server), patience=15)


def test_a_server_that_cannot_start_does_not_stop_the_work(plan, tmp_path):
    arguments, expected = plan
    (tmp_path / "prefect.db").write_text("not a database" * 100)
    result = processes.run(*arguments, environment={"PREFECT_HOME": str(tmp_path)})
    assert (result.returncode, result.stdout) == (0, expected)
    assert "not a database" in result.stderr and "without tracking" in result.stderr
    assert "Traceback" not in result.stderr


def test_an_unreachable_server_gets_one_message_without_its_password(plan, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}/api"
        result = processes.run(
            *plan[0], environment={"PREFECT_API_URL": f"http://me:sesame@{place}"}
        )
    [message] = result.stderr.splitlines()
    assert result.returncode == 2 and place in message and "--no-tracking" in message
    assert "sesame" not in message
    with Database(tmp_path / "cache.duckdb").connect() as connection:
        assert connection.sql("SELECT count(*) FROM runs").fetchall() == [(1,)]
