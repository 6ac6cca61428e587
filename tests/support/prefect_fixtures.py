"""One real `pivotmt serve` for all the tests that need a Prefect server."""

import json
import os
import re

import httpx
import processes
import pytest

CONFIG = """
model = {model}
db = "cache.duckdb"
strategy = "direct"
beam = 1
meaning_model = "none"

[[deployments]]
name = "by-hand"
command = "translate"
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

[[deployments]]
name = "student"
command = "distil"
text = "inbox"
out = "student"
from = "de"
to = "fr"
train = "train.{{lang}}"
valid = "val.{{lang}}"
max_steps = 1
"""
FINAL = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")


class Served:
    """`folder` holds the config, and `api` is a client of the server. Runs are the API's JSON."""

    def __init__(self, process, folder, ui, login):
        self.process, self.folder, self.ui = process, folder, ui
        self.config = folder / "schedules.toml"
        self.login, auth = login, tuple(login.split(":"))
        self.api = httpx.Client(base_url=f"{ui}/api", auth=auth, trust_env=False, timeout=60)

    def find(self, kind, **filters):
        return self.api.post(f"/{kind}/filter", json=filters).raise_for_status().json()

    def deployment(self, name):
        [found] = self.find("deployments", deployments={"name": {"any_": [name]}})
        return found

    def start(self, name, **parameters):
        """As the UI's *Custom run* does."""
        address = f"/deployments/{self.deployment(name)['id']}/create_flow_run"
        return self.api.post(address, json={"parameters": parameters}).raise_for_status().json()

    def latest(self, name):
        named = {"name": {"like_": name}}
        return next(iter(self.find("flow_runs", flow_runs=named, sort="START_TIME_DESC")), None)

    def ended(self, run):
        def final():
            now = self.api.get(f"/flow_runs/{run['id']}").json()
            return now["state_type"] in FINAL and now

        return processes.wait_for(final, pause=0.5)

    def artifacts(self, run, field="data"):
        found = self.find("artifacts", artifacts={"flow_run_id": {"any_": [run["id"]]}})
        return {artifact["key"]: artifact[field] for artifact in found}

    def log(self, run, until=""):
        """Each line's level and text, once some line holds `until`."""

        def lines():
            found = self.find("logs", logs={"flow_run_id": {"any_": [run["id"]]}})
            has_come = any(until in line["message"] for line in found)
            return has_come and [(line["level"], line["message"]) for line in found]

        return processes.wait_for(lines, patience=30, pause=0.3)


def pytest_collection_modifyitems(items):
    """The server's tests come last, so that it idles beside no other. The very last stops it."""
    items.sort(
        key=lambda item: [name in item.fixturenames for name in ("prefect_server", "doomed")]
    )


@pytest.fixture
def doomed(prefect_server):
    """The server, for the one test that stops it."""
    return prefect_server


@pytest.fixture
def tracked(prefect_server, prefect_home, monkeypatch):
    """Runs go to the server, from this process and from those that it starts."""
    url = f"{prefect_server.ui}/api"
    monkeypatch.delenv("PIVOTMT_TRACKING")
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    from prefect.settings import PREFECT_API_URL, PREFECT_HOME, temporary_settings

    monkeypatch.setenv("PREFECT_API_URL", url)
    with temporary_settings({PREFECT_API_URL: url, PREFECT_HOME: prefect_home}):
        yield prefect_server


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory, tiny, prefect_home):
    folder = tmp_path_factory.mktemp("served")
    (folder / "inbox").mkdir()
    (folder / "inbox/a.txt").write_text("Ein Hund.\nEine Katze.\n")
    (folder / "val.deu_Latn").write_text("Ein Hund.\nEine Katze.\n")
    (folder / "val.fra_Latn").write_text("Un chien.\nUn chat.\n")
    (folder / "train.deu_Latn").write_text("Ein Pferd.\n")
    (folder / "train.fra_Latn").write_text("Un cheval.\n")
    config = folder / "schedules.toml"
    config.write_text(CONFIG.format(model=json.dumps(str(tiny))))
    with pytest.MonkeyPatch.context() as patch, (folder / "log").open("w") as log:
        for name in [name for name in os.environ if name.startswith(("PIVOTMT_", "PREFECT_"))]:
            patch.delenv(name)
        own = {"PREFECT_HOME": str(prefect_home), "PREFECT_RUNNER_POLL_FREQUENCY": "1"}
        process = processes.start("serve", config, "--port", 0, environment=own, stderr=log)
    try:
        lines = (line for line in process.stdout if line.startswith("The "))
        said = next(lines, "") or (folder / "log").read_text()
        assert said == f"The password is in {prefect_home / 'pivotmt-password'}.\n"
        ui = re.search(r"http://127.0.0.1:\d+", next(lines))[0]
        served = Served(
            process, folder, ui, (prefect_home / "pivotmt-password").read_text().strip()
        )
        with served.api:
            yield served
    finally:
        process.terminate()
        processes.finish(process)
