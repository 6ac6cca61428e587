"""Kills, Ctrl-C, broken downloads, a full disk, a locked database and a vanishing server, at seeded
random moments.

FAULTS=50 makes it longer, and FAULT_SEED changes the moments.
"""

import multiprocessing
import os
import random
import shutil
import signal
import sys
import time

import fault_victim
import pytest
from hub_server import HubServer

from pivotmt.flows.tracking.server import LocalServer
from pivotmt.storage.database import Database

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="uses prlimit")]

FAULTS = int(os.environ.get("FAULTS", "7"))
SEED = int(os.environ.get("FAULT_SEED", "0"))
KINDS = ["kill", "download", "ctrl-c", "full disk", "server", "locked", "ctrl-c"]
KINDS += ["kill", "download", "full disk", "ctrl-c", "kill", "locked", "full disk"]
KINDS += 2 * [kind for kind in KINDS if kind != "server"]  # Which takes far the longest.
LINES = [f"Satz {word} hier." for word in "abcdefghijklmnopqrst"]
COMMITS = 10  # Five windows of two stages.

# Forking from a process that has imported torch saves seconds for each fault.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        "pivotmt.engine.loading",
        "transformers.models.m2m_100.modeling_m2m_100",
        "pivotmt.cli.app",
        "pivotmt.cli.translate",
        "pivotmt.models.chunks.generate",
        "huggingface_hub.hf_api",
        "httpx",
        "pandas",
    ]
)


class Plan:
    """One file and one database, with all that runs on them have reported as committed."""

    def __init__(self, folder, hub):
        (folder / "out").mkdir(parents=True)
        self.source, self.out, self.db = folder / "in.txt", folder / "out/a.txt", folder / "db"
        self.hub, self.downloads = hub, folder / "hub"
        self.source.write_text("\n".join(LINES) + "\n")
        self.arguments = ["translate", self.source, "--from", "de", "--to", "cs", "--out", self.out]
        self.arguments += ["--model", "a/b", "--db", self.db, "--strategy", "maxens", "--beam", 2]
        self.arguments += ["--pivots", "en,fr", "--precision", "fp32", "--threads", 1]
        self.arguments += ["--meaning-model", "none"]
        self.committed, self.commits = [], 0

    def start(self, environment=None, lock_wait=60):
        self.pipe, theirs = PROCESSES.Pipe(duplex=False)
        arguments = [list(map(str, self.arguments)), os.environ | (environment or {}), lock_wait]
        arguments += [(self.hub.url, self.downloads), theirs]
        self.process = PROCESSES.Process(target=fault_victim.run, args=arguments)
        self.process.start()
        theirs.close()
        self.result = None
        self.pipe.recv()

    def follow(self, commits=float("inf")):
        """Until that many more commits, or the run's end: its exit status and its messages."""
        while commits > 0:
            try:
                assert self.pipe.poll(240)
                message = self.pipe.recv()
            except EOFError:
                self.process.join()
                break
            if isinstance(message, list):
                self.committed += message
                self.commits, commits = self.commits + 1, commits - 1
            else:
                self.result = message
        return self.result

    def check(self, expected):
        assert len(self.committed) == len(set(self.committed)), "a row was computed twice"
        assert not self.out.exists() or self.out.read_bytes() == expected
        if not self.db.exists():
            assert not self.committed
            return
        with Database(self.db).connect(read_only=True) as connection:
            rows = connection.sql(
                "SELECT key FROM translations UNION ALL SELECT key FROM ensembles"
            )
            stored = [key for (key,) in rows.fetchall()]
            outputs = connection.sql("SELECT run, position FROM run_outputs").fetchall()
        assert set(self.committed) <= set(stored), "a committed row was lost"
        assert len(stored) == len(set(stored)) and len(outputs) == len(set(outputs))

    def complete(self, expected):
        if not self.out.exists() or len(os.listdir(self.out.parent)) > 1:
            self.start()
            assert self.follow()[0] == 0
        self.check(expected)
        assert os.listdir(self.out.parent) == [self.out.name]


def reach_random_moment(plan, chance, earliest=0):
    plan.follow(chance.randint(earliest, max(earliest, min(4, COMMITS - plan.commits - 2))))
    time.sleep(chance.uniform(0, 0.1))


def kill(plan, chance):
    plan.start()
    reach_random_moment(plan, chance)
    plan.process.kill()
    plan.follow()
    assert plan.process.exitcode in (-signal.SIGKILL, 0)


def ctrl_c(plan, chance):
    plan.start()
    reach_random_moment(plan, chance)
    time.sleep(0.01)
    os.kill(plan.process.pid, signal.SIGINT)
    result = plan.follow()
    assert_clean_end(result)
    assert result[0] in (0, 130), result


def download(plan, chance):
    """The model has to be fetched again, and one of its files does not arrive."""
    shutil.rmtree(plan.downloads, ignore_errors=True)
    name = chance.choice(sorted(plan.hub.files))
    plan.hub.faults = {name: chance.choice(HubServer.FAULTS)}
    plan.start()
    if chance.random() < 0.3:
        time.sleep(chance.uniform(0, 0.5))
        plan.process.kill()
        plan.follow()
    else:
        code, errors = plan.follow()
        assert code == 2 and "Cannot get the model" in errors and "Traceback" not in errors
    plan.hub.faults = {}


def full_disk(plan, chance):
    import resource

    plan.start()
    reach_random_moment(plan, chance)
    room = chance.choice([0, 100, 2_000, 20_000, 300_000])
    resource.prlimit(plan.process.pid, resource.RLIMIT_FSIZE, (room, room))
    assert_clean_end(plan.follow())


def locked(plan, chance):
    patient = chance.random() < 0.5
    plan.start(lock_wait=60 if patient else 0.2)
    reach_random_moment(plan, chance, earliest=1)
    with Database(plan.db).connect():
        time.sleep(1)
    code, errors = plan.follow()
    assert_clean_end((code, errors))
    assert code == 0 or (not patient and "stayed locked" in errors)


def server(plan, chance):
    doomed = LocalServer()
    tracked = {"PIVOTMT_TRACKING": "true", "PREFECT_CLIENT_MAX_RETRIES": "0"}
    plan.start(tracked | {"PREFECT_API_URL": doomed.wait()})
    reach_random_moment(plan, chance, earliest=1)
    doomed._process.kill()
    doomed.stop()
    code, errors = plan.follow()
    assert code == 0 and "Traceback" not in errors and plan.out.exists()


def assert_clean_end(result):
    assert result, "the run ended in a traceback"
    code, errors = result
    assert "Traceback" not in errors and errors.count("Error: ") >= (code != 0)


@pytest.fixture
def hub(tiny):
    with HubServer({path.name: path.read_bytes() for path in tiny.iterdir()}) as running:
        yield running


def test_faults_lose_nothing_double_nothing_and_leave_no_partial_output(tmp_path, hub):
    clean = Plan(tmp_path / "clean", hub)
    clean.start()
    assert clean.follow()[0] == 0 and clean.commits == COMMITS
    expected = clean.out.read_bytes()
    assert len(set(expected.splitlines())) > 1

    chance, plan, stopped = random.Random(SEED), Plan(tmp_path / "first", hub), 0
    faults = {"kill": kill, "full disk": full_disk, "locked": locked, "server": server}
    faults |= {"ctrl-c": ctrl_c, "download": download}
    for number in range(FAULTS):
        if plan.out.exists() or plan.commits > COMMITS - 4:
            plan.complete(expected)
            plan = Plan(tmp_path / str(number), hub)
        faults[KINDS[number % len(KINDS)]](plan, chance)
        plan.check(expected)
        stopped += not plan.out.exists()
    plan.complete(expected)
    print(f"{stopped} of {FAULTS} faults stopped their run.")
    assert stopped >= FAULTS // 4, "the faults came too late to matter"
