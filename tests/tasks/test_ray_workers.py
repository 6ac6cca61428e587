"""Chunks on real Ray workers."""

import contextlib
import json
import secrets
import socket
import subprocess
import tempfile

import processes
import psutil
import pytest

from pivotmt import InputError
from pivotmt.storage.database import Database
from pivotmt.storage.upkeep.stats import statistics
from pivotmt.tasks.ray_cluster import Placement, place

HOLD_A_CLUSTER = """
import sys, ray
from pivotmt.tasks.ray_cluster import start_private_cluster
start_private_cluster()
print(ray.get_runtime_context().gcs_address, flush=True)
sys.stdin.read()
"""


@pytest.fixture
def environment():
    pytest.importorskip("ray")
    with tempfile.TemporaryDirectory() as folder:  # pytest's are too long for a socket's name.
        yield {"RAY_TMPDIR": folder, "RAY_AUTH_TOKEN": secrets.token_hex(16)}


def busy_workers(process):
    found = []
    for child in processes.descendants(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            if "".join(child.cmdline()).startswith("ray::Worker.compute"):
                found.append(child)
    return found


@pytest.mark.slow
def test_two_workers_give_the_local_file_even_when_one_is_killed(cli, tmp_path, tiny, environment):
    source, db = tmp_path / "in.txt", tmp_path / "ray.duckdb"
    source.write_text("".join(f"Satz {n} da.\n" for n in range(120)))
    plan = ["translate", source, "--from", "de", "--to", "cs", "--model", tiny, "--beam", "2"]
    plan += ["--strategy", "maxens", "--pivots", "en,fr", "--precision", "fp32"]
    assert cli(*plan, "--out", tmp_path / "local.txt").code == 0

    on_ray = ["--runner", "ray", "--workers", 2, "--db", db, "--summary", tmp_path / "summary"]
    run = processes.start(*plan, *on_ray, "--out", tmp_path / "ray.txt", environment=environment)
    try:
        processes.wait_for(lambda: len(busy_workers(run)) == 2)
        processes.wait_for(lambda: statistics(Database(db))["stages"]["generate"]["rows"])
        started = processes.descendants(run)
        processes.wait_for(lambda: busy_workers(run), patience=20, pause=0.01)[0].kill()
        assert processes.addresses(started) <= {"127.0.0.1", "::1"}
    finally:
        result = processes.finish(run)

    assert result.returncode == 0, result.stderr
    assert (tmp_path / "ray.txt").read_bytes() == (tmp_path / "local.txt").read_bytes()
    stages = json.loads((tmp_path / "summary").read_text())["stages"]
    assert (stages["generate"]["computed"], stages["generate"]["failed"]) == (240, 0)
    processes.wait_for(lambda: not processes.living(started), patience=20)


@pytest.mark.slow
def test_a_running_cluster_is_joined_and_left_running(cli, tmp_path, environment):
    (tmp_path / "a.txt").write_text("the cat sat\na dog ran home\n")
    (tmp_path / "ref.txt").write_text("the cat sat down\na dog ran\n")
    plan = ["score", tmp_path / "a.txt", "--ref", tmp_path / "ref.txt", "--to", "en", "--json"]
    plan += ["--metrics", "chrf"]
    environment |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # This client stays on loopback too.
    cluster = processes.start(
        program=["-c", HOLD_A_CLUSTER], environment=environment, stdin=subprocess.PIPE
    )
    try:
        address = cluster.stdout.readline().strip()
        joined = processes.run(*plan, "--ray-address", address, environment=environment)
        assert cluster.poll() is None
    finally:
        processes.finish(cluster)
    assert joined.returncode == 0, joined.stderr
    assert json.loads(joined.stdout) == json.loads(cli(*plan, "--db", tmp_path / "other").out)


def test_an_absent_cluster_gets_one_message_and_a_cached_run_needs_none(cli, tiny, environment):
    plan = ["translate", "--text", "Ein Hund.", "--from", "de", "--to", "en", "--model", tiny]
    plan += ["--strategy", "direct"]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        refused = cli(*plan, "--ray-address", address)
        assert refused.code == 2 and f"Cannot join the Ray cluster at {address}" in refused.err
        assert cli(*plan).code == 0
        assert cli(*plan, "--ray-address", address).code == 0


@pytest.mark.parametrize(
    ("machines", "workers", "device", "expected"),
    [
        ([{"CPU": 8}], None, "auto", (1, 8, 0)),
        ([{"CPU": 8}], 3, "auto", (3, 2, 0)),
        ([{"CPU": 2}], 3, "auto", (3, 0.666, 0)),
        ([{}, {"CPU": 8}, {"CPU": 16}], None, "auto", (2, 8, 0)),
        ([{"CPU": 8, "GPU": 2}, {"CPU": 4, "GPU": 1}], None, "auto", (3, 0, 1)),
        ([{"CPU": 8, "GPU": 2}], 3, "cuda", (3, 0, 0.5)),
        ([{"CPU": 8, "GPU": 2}], None, "cpu", (1, 8, 0)),
    ],
)
def test_workers_get_shares_that_fit(machines, workers, device, expected):
    assert place(machines, workers, device) == Placement(*expected)


def test_cuda_on_a_cluster_without_gpus_is_refused():
    with pytest.raises(InputError, match="no GPU"):
        place([{"CPU": 8}], None, "cuda")
