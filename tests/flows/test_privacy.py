"""Who can read the text: permissions, the servers' password, and what Prefect is sent."""

import json
import os

import httpx
import processes
import pytest

from pivotmt import InputError, RunFailed, translate
from pivotmt.flows.tracking import home
from pivotmt.models.chunks import generate
from pivotmt.storage.database import Database


@pytest.fixture
def open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def test_a_new_database_and_its_log_are_their_owners_alone(tmp_path, open_umask):
    database = Database(tmp_path / "new/cache.duckdb")
    with database.connect() as connection:
        connection.execute("INSERT INTO model_cards VALUES ('a', '{}')")
        paths = [tmp_path / "new", *(tmp_path / "new").iterdir()]
        assert [path.stat().st_mode & 0o777 for path in paths] == [0o700, 0o600, 0o600]
    with database.connect():
        pass
    assert list((tmp_path / "new").iterdir()) == [database.path]


def test_the_password_is_made_once_unless_it_is_given(tmp_path, monkeypatch, open_umask):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "a/home"))
    made, file = home.password(), tmp_path / "a/home/pivotmt-password"
    assert made == home.password() == file.read_text().strip() and len(made) > 30
    assert [path.stat().st_mode & 0o777 for path in (file.parent, file)] == [0o700, 0o600]
    monkeypatch.setenv("PREFECT_SERVER_API_AUTH_STRING", "me:sesame")
    assert (home.password(), home.password_file()) == ("me:sesame", None)


def test_a_port_is_ours_only_while_our_server_holds_it():
    url = "http://127.0.0.1:1/api"
    with home.port_lock(1):
        assert home.is_our_server(url) and not home.is_our_server("http://example.invalid:1/api")
    assert not home.is_our_server(url)


@pytest.fixture
def leaky_runs(tiny, tmp_path, monkeypatch):
    """Makes runs whose flags, warnings, reasons, retries and errors all quote `word`."""
    plan = {
        "model": tiny,
        "precision": "fp32",
        "source": "de",
        "target": "fr",
        "strategy": "direct",
        "meaning_model": "none",
    }

    def run(word, **options):
        (folder := tmp_path / f"in-{len(word)}").mkdir()
        (folder / "a.txt").write_text(f"{word} hat 12 Beine.\n")
        (folder / "b.csv").write_text(f"{word},Wombat\nein Hund,eine Katze\n")
        faults = [RunFailed(f"No {word}."), None, KeyError(word)]

        def compute(recipe, inputs, runtime):
            if fault := faults.pop():
                raise fault
            return [{"text": word, "score": -1.0, "flags": [], "runners_up": []}] * len(inputs)

        monkeypatch.setattr(generate, "generate", compute)
        translate(folder, out=tmp_path / "out", **plan | options)
        with pytest.raises(RunFailed, match=word):
            translate(text="Ein Hund.", **plan | options)
        return folder / "a.txt"

    return run


def history(server, prefect_home):
    """The bytes of the server's database, once the last run's task and events are in it."""
    run = server.latest("translate text")
    own = {"id": {"any_": [run["id"]]}}
    failed = {"state": {"type": {"any_": ["FAILED"]}}}
    processes.wait_for(lambda: server.find("task_runs", flow_runs=own, task_runs=failed), 30)
    ended = {
        "event": {"name": ["prefect.flow-run.Failed"]},
        "resource": {"id": [f"prefect.flow-run.{run['id']}"]},
    }
    processes.wait_for(lambda: server.find("events", filter=ended)["events"], 30, 0.3)
    return lambda: b"".join(path.read_bytes() for path in prefect_home.glob("prefect.db*"))


@pytest.mark.slow
def test_forget_leaves_no_byte_in_our_running_server(tracked, prefect_home, leaky_runs, cli):
    file = leaky_runs("Schnabeltier")
    content = history(tracked, prefect_home)
    assert cli("cache", "forget", file, "--dry-run").code == 0 and b"Schnabeltier" in content()
    result = cli("cache", "forget", file, "--yes", "--json")
    assert json.loads(result.out)["counts"]["prefect"] and b"Schnabeltier" not in content()
    assert "stages" in tracked.artifacts(tracked.latest(file.parent.name))
    assert "nothing to remove" in cli("cache", "forget", file).out


@pytest.mark.slow
@pytest.mark.parametrize(("word", "asked"), [("Ameisenigel", None), ("Beutelteufelchen", True)])
def test_anothers_server_gets_text_only_when_asked(
    tracked, prefect_home, leaky_runs, tmp_path, monkeypatch, word, asked
):
    from prefect.settings import PREFECT_API_AUTH_STRING, temporary_settings

    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "another home"))
    with temporary_settings({PREFECT_API_AUTH_STRING: tracked.login}):
        file = leaky_runs(word, artifact_text=asked)
    assert (word.encode() in history(tracked, prefect_home)()) == bool(asked)
    assert "lost_number" in tracked.artifacts(tracked.latest(file.parent.name))["flags"]
    assert (word in tracked.latest("translate text")["state"]["message"]) == bool(asked)


@pytest.mark.slow
def test_only_the_servers_owner_gets_in_untold(tracked, tiny, cli, tmp_path, monkeypatch):
    with httpx.Client(base_url=f"{tracked.ui}/api", trust_env=False) as stranger:
        start = f"/deployments/{tracked.deployment('by-hand')['id']}/create_flow_run"
        assert stranger.post(start, json={}).status_code == 401
        assert stranger.get("/reports/1-a").status_code == 401
    findings = json.loads(cli("doctor", "--model", tiny, "--json").out)
    assert f"{tracked.ui}/api answers" in [finding["detail"] for finding in findings]
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "another home"))
    with pytest.raises(InputError, match="PREFECT_API_AUTH_STRING"):
        translate(text="Ein Hund.", source="de", target="fr", model=tiny)
