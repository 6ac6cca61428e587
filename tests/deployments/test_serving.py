"""One real `pivotmt serve`: its schedules, and other runs that use its server. Order matters."""

import itertools
import json
import os
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
import processes
import pytest

from pivotmt import translate

pytestmark = pytest.mark.slow

DEPLOYMENTS = Path(__file__).parents[2] / "deployments"
CONFIG = """
model = {model}
db = "cache.duckdb"
strategy = "direct"
beam = 1

[[deployments]]
name = "often"
command = "translate"
interval = "2s"
input = "inbox"
out = "outbox"
from = "de"
to = "fr"

[[deployments]]
name = "scores"
command = "evaluate"
corpus = "./val.{{lang}}"
directions = "de:fr"
strategies = "direct"
metrics = "chrf"

[[deployments]]
name = "pivots"
command = "select"
cron = "0 4 29 2 *"
timezone = "Europe/Berlin"
from = "de"
to = "fr"
corpus = "./missing.{{lang}}"
"""
FLAKY_RUN = """
import sys
from pivotmt import translate
from pivotmt.tasks.generate import generate

errors, real = [OSError("a passing fault")], generate.fn

def flaky(*arguments):
    if errors:
        raise errors.pop()
    return real(*arguments)

generate.fn = flaky
print(translate(text="Ein Fisch.", source="de", target="cs", config=sys.argv[1]).summary["flags"])
"""
USERS_FLOW = """
import sys
from prefect import flow
from pivotmt import translate

@flow
def mine():
    print(translate(text="Ein Hund.", source="de", target="fr", config=sys.argv[1]).text)

mine()
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory, tiny, prefect_home):
    folder = tmp_path_factory.mktemp("served")
    (folder / "inbox").mkdir()
    (folder / "inbox/a.txt").write_text("Ein Hund.\nEine Katze.\n")
    (folder / "val.deu_Latn").write_text("Ein Hund.\nEine Katze.\n")
    (folder / "val.fra_Latn").write_text("Un chien.\nUn chat.\n")
    config = folder / "schedules.toml"
    config.write_text(CONFIG.format(model=json.dumps(str(tiny))))
    with pytest.MonkeyPatch.context() as patch, (folder / "log").open("w") as log:
        for name in [name for name in os.environ if name.startswith(("PIVOTMT_", "PREFECT_"))]:
            patch.delenv(name)
        own = {"PREFECT_HOME": str(prefect_home), "PREFECT_RUNNER_POLL_FREQUENCY": "1"}
        process = processes.start("serve", config, "--port", 0, environment=own, stderr=log)
    try:
        lines = (line for line in process.stdout if "UI" in line)
        ui = re.search(r"http://127.0.0.1:\d+", next(lines, "") or (folder / "log").read_text())[0]
        with httpx.Client(base_url=f"{ui}/api", trust_env=False, timeout=60) as api:
            yield SimpleNamespace(process=process, folder=folder, config=config, ui=ui, api=api)
    finally:
        process.terminate()
        processes.finish(process)


@pytest.fixture
def tracked(served, monkeypatch):
    monkeypatch.delenv("PIVOTMT_TRACKING")
    monkeypatch.delenv("PIVOTMT_DB")
    monkeypatch.setenv("PREFECT_API_URL", f"{served.ui}/api")
    monkeypatch.setenv("DO_NOT_TRACK", "1")


def find(served, kind, **filters):
    return served.api.post(f"/{kind}/filter", json=filters).raise_for_status().json()


def deployment(served, name):
    [found] = find(served, "deployments", deployments={"name": {"any_": [name]}})
    return found


def runs_of(served, name, *states):
    only = {"state": {"type": {"any_": states}}}
    named = {"name": {"any_": [name]}}
    return find(served, "flow_runs", deployments=named, flow_runs=only, sort="START_TIME_ASC")


def start_by_hand(served, name):
    address = f"/deployments/{deployment(served, name)['id']}/create_flow_run"
    return served.api.post(address, json={}).raise_for_status().json()


def ended(served, run):
    def final():
        now = served.api.get(f"/flow_runs/{run['id']}").json()
        return now["state_type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") and now

    return processes.wait_for(final, pause=0.5)


def artifacts(served, run):
    found = find(served, "artifacts", artifacts={"flow_run_id": {"any_": [run["id"]]}})
    return {artifact["key"]: artifact["data"] for artifact in found}


def test_a_schedule_computes_only_the_line_that_was_added(served):
    first, *_ = processes.wait_for(lambda: runs_of(served, "often", "COMPLETED"), pause=0.5)
    with (served.folder / "inbox/a.txt").open("a") as file:
        file.write("Ein Vogel.\n")

    def second_with_work():
        later = runs_of(served, "often", "COMPLETED")[1:]
        return next((run for run in later if "generate" in artifacts(served, run)["stages"]), None)

    second = processes.wait_for(second_with_work, pause=0.5)
    served.api.post(f"/deployments/{deployment(served, 'often')['id']}/pause_deployment")

    assert "| generate | 2 | 0 |" in artifacts(served, first)["stages"]
    assert "| generate | 1 | 2 |" in artifacts(served, second)["stages"]
    assert artifacts(served, second)["progress"] == 100 and "flags" in artifacts(served, second)
    assert len((served.folder / "outbox/a.txt").read_text().splitlines()) == 3
    assert second["name"] == "translate inbox/ deu→fra"
    own = {"id": {"any_": [second["id"]]}}
    tasks = processes.wait_for(lambda: find(served, "task_runs", flow_runs=own))
    assert [task["name"] for task in tasks] == ["generate deu→fra 1/1"]


def test_runs_of_one_deployment_do_not_overlap(served):
    done = runs_of(served, "often", "COMPLETED")
    assert len(done) >= 2 and runs_of(served, "often", "CANCELLED")
    for earlier, later in itertools.pairwise(done):
        assert earlier["end_time"] <= later["start_time"]


def test_an_evaluation_leaves_its_scores(served):
    run = ended(served, start_by_hand(served, "scores"))
    assert run["state_type"] == "COMPLETED" and "chrF" in artifacts(served, run)["scores"]


def test_a_bad_run_fails_with_its_message_and_is_notified(served, tracked):
    alerts = []

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            alerts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Webhook) as webhook:
        address = {"WEBHOOK_URL": f"http://127.0.0.1:{webhook.server_port}/"}
        created = processes.run(program=[DEPLOYMENTS / "notify.py"], environment=address)
        assert created.returncode == 0, created.stderr
        run = ended(served, start_by_hand(served, "pivots"))
        webhook.timeout = 30
        webhook.handle_request()
    assert run["state_type"] == "FAILED" and "missing." in run["state"]["message"]
    assert "Traceback" not in (served.folder / "log").read_text()
    [alert] = alerts
    assert "select de→fr" in alert and "missing." in alert and served.ui in alert
    [automation] = find(served, "automations")
    served.api.delete(f"/automations/{automation['id']}")


def test_the_ui_is_served_with_forms_and_to_its_own_pages_only(served):
    assert "<html" in served.api.get(served.ui, follow_redirects=True).text
    pivots = deployment(served, "pivots")
    assert (
        "de, deu_Latn" in pivots["parameter_openapi_schema"]["properties"]["source"]["description"]
    )
    assert pivots["schedules"][0]["schedule"]["timezone"] == "Europe/Berlin"
    foreign = served.api.get("/health", headers={"Origin": "http://example.invalid"})
    assert "access-control-allow-origin" not in foreign.headers


def test_a_command_appears_on_the_configured_server_and_fails_with_one_message(served, tracked):
    job = ["translate", "--text", "Ein Hund.", "--from", "de", "--to", "fr"]
    result = processes.run(*job, "--config", served.config, "--out", "/dev/full")
    [run] = find(served, "flow_runs", flow_runs={"name": {"any_": ["translate text deu→fra"]}})
    assert result.returncode == 1 and result.stderr == f"Error: {run['state']['message']}\n"
    assert run["state_type"] == "FAILED" and run["parameters"]["source"] == "deu_Latn"
    assert "Hund" not in json.dumps(run)


def test_within_a_users_flow_a_run_is_a_subflow(served, tracked):
    result = processes.run(served.config, program=["-c", USERS_FLOW])
    options = {"source": "de", "target": "fr", "config": served.config, "tracking": False}
    assert result.stdout == translate(text="Ein Hund.", **options).text + "\n", result.stderr
    [run] = find(served, "flow_runs", flow_runs={"parent_task_run_id": {"is_null_": False}})
    assert run["name"] == "translate text deu→fra" and "stages" in artifacts(served, run)


def test_a_chunk_that_fails_once_is_one_task_run_with_a_retry(served, tracked):
    result = processes.run(served.config, program=["-c", FLAKY_RUN])
    assert result.returncode == 0 and "failed" not in result.stdout, result.stderr
    named = {"name": {"any_": ["translate text deu→ces"]}}
    done = {"state": {"type": {"any_": ["COMPLETED"]}}}
    processes.wait_for(lambda: find(served, "task_runs", flow_runs=named, task_runs=done))
    [task] = find(served, "task_runs", flow_runs=named)
    assert (task["name"], task["run_count"]) == ("generate deu→ces 1/1", 2)


def test_runs_can_be_started_while_others_write(served):
    """SQLite refuses a write after a read if another came between, and the UI never asks twice."""
    address = f"/deployments/{deployment(served, 'pivots')['id']}/create_flow_run"
    later = {"type": "SCHEDULED", "state_details": {"scheduled_time": "2999-01-01T00:00:00Z"}}
    with ThreadPoolExecutor(4) as threads:
        replies = threads.map(lambda _: served.api.post(address, json={"state": later}), range(24))
    assert {reply.status_code for reply in replies} == {201}


def test_prefect_yaml_deploys_to_a_process_worker(served, tracked, tmp_path):
    shutil.copy(DEPLOYMENTS / "prefect.yaml", tmp_path)
    options = {"program": ["-m", "prefect"], "cwd": tmp_path, "stderr": subprocess.STDOUT}
    options["environment"] = {"PIVOTMT_HOME": str(served.folder)}
    for command in ["work-pool create pivotmt --type process", "deploy --all --no-prompt"]:
        result = processes.run(*command.split(), **options)
        assert result.returncode == 0, result.stdout
    names = ["inbox", "nightly-evaluation", "weekly-pivots"]
    assert [deployment(served, name)["work_pool_name"] for name in names] == ["pivotmt"] * 3
    for name in names:  # Only the run started here may be due.
        served.api.post(f"/deployments/{deployment(served, name)['id']}/pause_deployment")

    (served.folder / "inbox/b.txt").write_text("Eine Katze.\n")
    run = start_by_hand(served, "inbox")
    worker = processes.run("worker", "start", "--pool", "pivotmt", "--run-once", **options)
    assert ended(served, run)["state_type"] == "COMPLETED", worker.stdout
    assert (served.folder / "outbox/b.txt").exists()


def test_sigterm_stops_all_that_was_started_even_in_mid_run(served):
    (served.folder / "inbox/long.txt").write_text("".join(f"Satz {n}.\n" for n in range(50_000)))
    start_by_hand(served, "often")
    processes.wait_for(lambda: runs_of(served, "often", "RUNNING"), pause=0.3)
    started = processes.descendants(served.process)
    assert len(started) >= 2 and processes.addresses(started) == {"127.0.0.1"}
    served.process.send_signal(signal.SIGTERM)
    assert served.process.wait(60) == 0
    assert not processes.living(started)
    assert not (served.folder / "outbox/long.txt").exists()
