"""`pivotmt serve`: its schedules, and other runs that use its server. Order matters."""

import itertools
import json
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import processes
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from pivotmt import translate

pytestmark = pytest.mark.slow

DEPLOYMENTS = Path(__file__).parents[2] / "deployments"
FLAKY_RUN = """
import sys
from pivotmt import translate
from pivotmt.models.chunks import generate

errors, real = [OSError("a passing fault")], generate.generate

def flaky(*arguments):
    if errors:
        raise errors.pop()
    return real(*arguments)

generate.generate = flaky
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


@pytest.fixture
def served(prefect_server, monkeypatch):
    monkeypatch.delenv("PIVOTMT_DB")
    return prefect_server


def runs_of(served, name, *states):
    only = {"state": {"type": {"any_": states}}}
    named = {"name": {"any_": [name]}}
    return served.find("flow_runs", deployments=named, flow_runs=only, sort="START_TIME_ASC")


def test_a_schedule_computes_only_the_line_that_was_added(served):
    (served.folder / "inbox/picture.png").write_bytes(b"\x89PNG\0")
    schedules = f"/deployments/{served.deployment('by-hand')['id']}/schedules"
    every_two_seconds = {"schedule": {"interval": 2}, "active": True}
    served.api.post(schedules, json=[every_two_seconds]).raise_for_status()
    first, *_ = processes.wait_for(lambda: runs_of(served, "by-hand", "COMPLETED"), pause=0.5)
    with (served.folder / "inbox/a.txt").open("a") as file:
        file.write("Ein Vogel.\n")

    def second_with_work():
        later = runs_of(served, "by-hand", "COMPLETED")[1:]
        return next((run for run in later if "generate" in served.artifacts(run)["stages"]), None)

    second = processes.wait_for(second_with_work, pause=0.5)
    served.api.post(f"/deployments/{served.deployment('by-hand')['id']}/pause_deployment")

    assert "| generate | 2 | 0 |" in served.artifacts(first)["stages"]
    assert "| generate | 1 | 2 |" in served.artifacts(second)["stages"]
    assert served.artifacts(second)["progress"] == 100 and "flags" in served.artifacts(second)
    assert len((served.folder / "outbox/a.txt").read_text().splitlines()) == 3
    assert second["name"] == "translate inbox/ deu→fra"
    own = {"id": {"any_": [second["id"]]}}
    tasks = processes.wait_for(lambda: served.find("task_runs", flow_runs=own))
    assert [task["name"] for task in tasks] == ["generate deu→fra 1/1"]


def test_runs_of_one_deployment_do_not_overlap(served):
    done = runs_of(served, "by-hand", "COMPLETED")
    dropped = [run for run in runs_of(served, "by-hand", "CANCELLED") if run["auto_scheduled"]]
    assert len(done) >= 2 and served.log(dropped[0], until="Dropped, since another run")
    for earlier, later in itertools.pairwise(done):
        assert earlier["end_time"] <= later["start_time"]


def test_serve_prints_each_warning_once_and_each_run_under_one_name(served):
    printed = (served.folder / "log").read_text()
    assert "WARNING | pivotmt - Skipped picture.png" in printed
    assert "' - Skipped" not in printed and "Aborted submission" not in printed
    assert "Flow run 'translate inbox/ deu→fra'" in printed
    assert "Flow run 'translate de→fr' - Model" not in printed


def test_a_selecting_run_shows_its_ranking(served):
    run = served.ended(served.start("pivots", corpus="./val.{lang}", pool=["en"], select_top=1))
    assert (run["state_type"], run["name"]) == ("COMPLETED", "select deu→fra")
    [ranking] = [text for key, text in served.artifacts(run).items() if "selection" in key]
    assert "via English" in ranking and "Selected: " in ranking


def test_a_deployment_states_its_schedule(served):
    assert "`0 4 29 2 *` (cron, Europe/Berlin)" in served.deployment("pivots")["description"]
    assert "by hand" in served.deployment("scores")["description"]


def test_a_distilling_run_says_what_it_decided(served):
    run = served.ended(served.start("student"))
    assert run["state_type"] == "COMPLETED", run["state"]["message"]
    assert run["name"] == "train distil deu→fra"
    assert served.artifacts(run, "description")["decision"] == "Promoted"
    assert "| untuned |" in served.artifacts(run)["decision"]
    assert (served.folder / "student/current/model.safetensors").exists()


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
        run = served.ended(served.start("pivots"))
        webhook.timeout = 30
        webhook.handle_request()
    assert run["state_type"] == "FAILED" and "missing." in run["state"]["message"]
    assert "Traceback" not in (served.folder / "log").read_text()
    [alert] = alerts
    assert "select de→fr" in alert and "missing." in alert and served.ui in alert
    [automation] = served.find("automations")
    served.api.delete(f"/automations/{automation['id']}")


def test_the_ui_is_served_with_forms_and_to_its_own_pages_only(served):
    assert "<html" in served.api.get(served.ui, follow_redirects=True).text
    pivots = served.deployment("pivots")
    assert (
        "de, deu_Latn" in pivots["parameter_openapi_schema"]["properties"]["source"]["description"]
    )
    assert pivots["schedules"][0]["schedule"]["timezone"] == "Europe/Berlin"
    assert served.api.get("/health", headers={"Origin": served.ui}).status_code == 200
    tunnel = {"Host": "localhost:9", "Origin": "http://localhost:9"}
    assert served.api.get("/health", headers=tunnel).status_code == 200
    for headers in [
        {"Origin": "http://example.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "example.invalid"},
        {"Host": "localhost.example.invalid", "Origin": "http://localhost.example.invalid"},
    ]:
        refused = served.api.post("/flow_runs/filter", headers=headers)
        assert refused.status_code == 403 and "access-control-allow-origin" not in refused.headers
    with pytest.raises(InvalidStatus, match="403"):
        events = served.ui.replace("http", "ws") + "/api/events/out"
        connect(events, origin="http://example.invalid", proxy=None)


def test_a_command_appears_on_the_configured_server_and_fails_with_one_message(served, tracked):
    plan = ["translate", "--text", "Ein Hund.", "--from", "de", "--to", "fr"]
    result = processes.run(*plan, "--config", served.config, "--out", "/dev/full")
    run = served.latest("translate text deu→fra")
    assert result.returncode == 1 and result.stderr == f"Error: {run['state']['message']}\n"
    assert run["state_type"] == "FAILED" and run["parameters"]["source"] == "de"
    assert "Hund" not in json.dumps(run)


def test_within_a_users_flow_a_run_is_a_subflow(served, tracked):
    result = processes.run(
        served.config,
        program=["-c", USERS_FLOW],
        environment={"PREFECT_API_AUTH_STRING": served.login},
    )
    options = {"source": "de", "target": "fr", "config": served.config, "tracking": False}
    assert result.stdout == translate(text="Ein Hund.", **options).text + "\n", result.stderr
    [run] = served.find("flow_runs", flow_runs={"parent_task_run_id": {"is_null_": False}})
    assert run["name"] == "translate text deu→fra" and "stages" in served.artifacts(run)


def test_a_chunk_that_fails_once_is_one_task_run_with_a_retry(served, tracked):
    result = processes.run(served.config, program=["-c", FLAKY_RUN])
    assert result.returncode == 0 and "failed" not in result.stdout, result.stderr
    named = {"name": {"any_": ["translate text deu→ces"]}}
    done = {"state": {"type": {"any_": ["COMPLETED"]}}}
    processes.wait_for(lambda: served.find("task_runs", flow_runs=named, task_runs=done))
    [task] = served.find("task_runs", flow_runs=named)
    assert (task["name"], task["run_count"]) == ("generate deu→ces 1/1", 2)


def test_runs_can_be_started_while_others_write(served):
    """SQLite refuses a write after a read if another came between, and the UI never asks twice."""
    address = f"/deployments/{served.deployment('pivots')['id']}/create_flow_run"
    later = {"type": "SCHEDULED", "state_details": {"scheduled_time": "2999-01-01T00:00:00Z"}}
    with ThreadPoolExecutor(4) as threads:
        replies = threads.map(lambda _: served.api.post(address, json={"state": later}), range(24))
    assert {reply.status_code for reply in replies} == {201}


@pytest.mark.long
def test_prefect_yaml_deploys_to_a_process_worker(served, tracked, tmp_path):
    shutil.copy(DEPLOYMENTS / "prefect.yaml", tmp_path)
    options = {"program": ["-m", "prefect"], "cwd": tmp_path, "stderr": subprocess.STDOUT}
    options["environment"] = {
        "PIVOTMT_HOME": str(served.folder),
        "PREFECT_API_AUTH_STRING": served.login,
    }
    for command in ["work-pool create pivotmt --type process", "deploy --all --no-prompt"]:
        result = processes.run(*command.split(), **options)
        assert result.returncode == 0, result.stdout
    names = ["inbox", "nightly-evaluation", "weekly-pivots"]
    assert [served.deployment(name)["work_pool_name"] for name in names] == ["pivotmt"] * 3
    for name in names:  # Only the run started here may be due.
        served.api.post(f"/deployments/{served.deployment(name)['id']}/pause_deployment")

    (served.folder / "inbox/b.txt").write_text("Eine Katze.\n")
    run = served.start("inbox")
    worker = processes.run("worker", "start", "--pool", "pivotmt", "--run-once", **options)
    assert served.ended(run)["state_type"] == "COMPLETED", worker.stdout
    assert (served.folder / "outbox/b.txt").exists()


def test_sigterm_stops_all_that_was_started_even_in_mid_run(served, doomed):
    (served.folder / "inbox/long.txt").write_text("".join(f"Satz {n}.\n" for n in range(50_000)))
    served.start("by-hand")
    processes.wait_for(lambda: runs_of(served, "by-hand", "RUNNING"), pause=0.3)
    started = processes.descendants(served.process)
    assert len(started) >= 2 and processes.addresses(started) == {"127.0.0.1"}
    served.process.send_signal(signal.SIGTERM)
    assert served.process.wait(60) == 0
    assert not processes.living(started)
    assert not (served.folder / "outbox/long.txt").exists()
