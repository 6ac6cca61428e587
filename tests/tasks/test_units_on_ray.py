"""A data set on a cluster of two nodes, which loses a node and then the driver."""

import json
import secrets
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import processes
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

NODES = Path(processes.__file__).with_name("ray_nodes.py")
# It takes the model's translation. A unit signs in, and waits while a file has its number.
GATED = """
import os, pathlib, time
class Strategy:
    def translate(self, sources, candidates, source_language, target_language):
        here, unit = pathlib.Path(__file__).parent, sources[0].split()[1]
        with open(here / "begun", "a") as log:
            print(unit, os.getpid(), file=log)
        while (here / f"hold-{unit}").exists():
            time.sleep(0.05)
        return [pool[0].text for pool in candidates]
"""


@pytest.fixture
def cluster():
    pytest.importorskip("ray")
    with tempfile.TemporaryDirectory() as folder:  # pytest's are too long for a socket's name.
        variables = {
            "RAY_TMPDIR": folder,
            "RAY_AUTH_TOKEN": secrets.token_hex(16),
            "RAY_AUTH_MODE": "token",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        holder = processes.start(
            program=[NODES], environment=variables, stdin=subprocess.PIPE, stderr=None
        )
        try:
            holder.address, holder.variables = holder.stdout.readline().strip(), variables
            assert holder.address.startswith("127.0.0.1:")
            yield holder
        finally:
            processes.finish(holder)


@pytest.mark.slow
def test_a_node_and_then_the_driver_are_killed(cluster, cli, tiny, tmp_path):
    (data := tmp_path / "in").mkdir()
    for unit in range(8):
        texts = [f"Satz {unit} hat {'viel ' * row}Text." for row in range(5)]
        pq.write_table(pa.table({"text": texts, "row": range(5)}), data / f"{unit}.parquet")
    (tmp_path / "gated.py").write_text(GATED)
    plan = ["translate", data, "--from", "de", "--to", "cs", "--model", tiny, "--beam", "2"]
    plan += ["--strategy", tmp_path / "gated.py", "--candidates", "direct", "--precision", "fp32"]
    plan += ["--quality-columns"]
    assert cli(*plan, "--out", tmp_path / "local").code == 0
    (log := tmp_path / "begun").write_text("")
    plan += ["--out", out := tmp_path / "out", "--ray-address", cluster.address]

    def begun():
        return Counter(int(line.split()[0]) for line in log.read_text().splitlines())

    def files(folder):
        return {path.name: path.read_bytes() for path in folder.glob("*.parquet")}

    holds = {unit: tmp_path / f"hold-{unit}" for unit in (0, 1, 5)}
    for hold in holds.values():
        hold.touch()
    driver = processes.start(*plan, environment=cluster.variables)
    try:
        processes.wait_for(lambda: len(begun()) == 2 or driver.poll() is not None)
        assert driver.poll() is None, driver.stderr.read()
        assert processes.addresses(processes.descendants(cluster)) <= {"127.0.0.1", "::1"}
        print("kill", file=cluster.stdin, flush=True)
        cluster.stdout.readline()
        holds[0].unlink()
        holds[1].unlink()
        processes.wait_for(lambda: begun()[5] and {"0.parquet", "1.parquet"} <= files(out).keys())
    finally:
        driver.kill()
        processes.finish(driver)
    assert begun()[0] + begun()[1] == 3, "the lost node's unit was begun again on the other"
    marks = (json.loads(mark.read_text()) for mark in (out / ".pivotmt").glob("*.mark"))
    finished = {int(mark["shard"][0]) for mark in marks if mark["recipe"]}
    assert {0, 1} <= finished and 5 not in finished

    log.write_text("")
    again = processes.start(*plan, "--json", environment=cluster.variables)
    processes.wait_for(lambda: begun() or again.poll() is not None)
    holds[5].unlink()
    result = processes.finish(again)
    assert result.returncode == 0, result.stderr
    assert begun() == Counter(set(range(8)) - finished)
    assert files(out) == files(tmp_path / "local") and len(files(out)) == 8
    summary = json.loads(result.stdout)
    assert summary["stages"]["generate"]["computed"] == 5 * (8 - len(finished))
    assert summary["data_set"]["rows"] == 40
