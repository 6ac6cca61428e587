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
# It takes the model's translation. Each unit signs in. The first two wait for the node's death. The
# others go slowly until those are written, and then wait for the driver's.
GATED = """
import pathlib, time
class Strategy:
    def translate(self, sources, candidates, source_language, target_language):
        here, unit = pathlib.Path(__file__).parent, int(sources[0].split()[1])
        with open(here / "begun", "a") as log:
            print(unit, file=log)
        while unit < 2 and (here / "node lives").exists():
            time.sleep(0.05)
        while unit >= 2 and (here / "driver lives").exists():
            time.sleep(2)
            if len(list(here.glob("out/[01].parquet"))) < 2:
                break
            (here / "waiting").touch()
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
        return Counter(map(int, log.read_text().split()))

    def files(folder):
        return {path.name: path.read_bytes() for path in folder.glob("*.parquet")}

    (tmp_path / "node lives").touch()
    (tmp_path / "driver lives").touch()
    driver = processes.start(*plan, environment=cluster.variables)
    try:
        processes.wait_for(lambda: len(begun()) == 2 or driver.poll() is not None)
        assert driver.poll() is None, driver.stderr.read()
        assert processes.addresses(processes.descendants(cluster)) <= {"127.0.0.1", "::1"}
        print("kill", file=cluster.stdin, flush=True)
        cluster.stdout.readline()
        (tmp_path / "node lives").unlink()
        processes.wait_for(lambda: (tmp_path / "waiting").exists() or driver.poll() is not None)
    finally:
        driver.kill()
        processes.finish(driver)
    assert begun()[0] + begun()[1] == 3, "the lost node's unit was begun again on the other"
    marks = (json.loads(mark.read_text()) for mark in (out / ".pivotmt").glob("*.mark"))
    finished = {int(mark["shard"][0]) for mark in marks if mark["recipe"]}
    assert {0, 1} <= finished and 7 not in finished

    log.write_text("")
    again = processes.start(*plan, "--json", environment=cluster.variables)
    processes.wait_for(lambda: begun() or again.poll() is not None)
    (tmp_path / "driver lives").unlink()
    result = processes.finish(again)
    assert result.returncode == 0, result.stderr
    assert begun() == Counter(set(range(8)) - finished)
    assert files(out) == files(tmp_path / "local") and len(files(out)) == 8
    summary = json.loads(result.stdout)
    assert summary["stages"]["generate"]["computed"] == 5 * (8 - len(finished))
    assert summary["data_set"]["rows"] == 40
