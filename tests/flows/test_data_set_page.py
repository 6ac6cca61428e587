"""A data set's run in Prefect: a task for each unit, and its figures on the page."""

import processes
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pivotmt import RunFailed

pytestmark = pytest.mark.slow


def test_each_unit_is_one_task(tracked, shouted, tmp_path):
    (folder := tmp_path / "shards").mkdir()
    pq.write_table(pa.table({"text": ["Ja", "Nimm 42 mit"]}), folder / "a.parquet")
    (folder / "b.parquet").write_text("damaged")
    with pytest.raises(RunFailed, match="Units that failed: 1"):
        shouted(folder, tmp_path / "out")
    run = tracked.latest("translate shards deu→eng")

    def tasks():
        own = tracked.find("task_runs", flow_runs={"id": {"any_": [run["id"]]}})
        return {task["name"]: task["state_type"] for task in own}

    expected = {"a.parquet": "COMPLETED", "b.parquet": "FAILED"}
    processes.wait_for(lambda: tasks() == expected, patience=30)
    page = tracked.artifacts(run)["units"]
    for line in ["Units done: **1 of 2**", "Rows done: **2**", "Flagged rows: **1**"]:
        assert line in page
