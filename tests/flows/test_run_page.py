"""What a run's page in Prefect tells an operator, read through a real server's API."""

import logging
import re

import processes
import pytest

from pivotmt import RunFailed, evaluate, translate
from pivotmt.models.chunks import generate
from pivotmt.models.loaded import unload_all
from pivotmt.pipeline import watchers
from pivotmt.storage.database import Database

pytestmark = pytest.mark.slow


@pytest.fixture
def plan(tiny):
    return {"model": tiny, "beam": 1, "precision": "fp32", "meaning_model": "none"}


@pytest.fixture
def german(plan):
    return plan | {"source": "de", "target": "fr", "strategy": "direct"}


class Onlooker(watchers.Watcher):
    """Holds the run at each step until the server shows the last, and notes what it shows."""

    def __init__(self, server, name):
        self.server, self.name, self.run, self.last, self.seen = server, name, None, None, []

    def show(self, status):
        if self.last is not None and status.fraction != self.last:
            self.run = self.run or self.server.latest(self.name)
            self.seen.append(processes.wait_for(self._card, patience=30, pause=0.02))
        self.last = status.fraction

    def _card(self):
        own = {"flow_run_id": {"any_": [self.run["id"]]}, "key": {"any_": ["progress"]}}
        for card in self.server.find("artifacts", artifacts=own):
            if card["data"] == round(100 * self.last, 1):
                return card["data"], card["description"]


@pytest.fixture
def watch(tracked, monkeypatch):
    """Makes a call, and gives each figure and text that its run's progress showed."""
    monkeypatch.setattr("pivotmt.flows.tracking.publisher.INTERVAL_SECONDS", 0.01)

    def watch(name, call):
        token = watchers.terminal.set(onlooker := Onlooker(tracked, name))
        try:
            call()
        finally:
            watchers.terminal.reset(token)
        figures, texts = zip(*onlooker.seen, strict=True)
        assert list(figures) == sorted(figures)
        assert tracked.artifacts(onlooker.run)["progress"] == 100
        return figures, "\n".join(texts)

    return watch


def test_progress_rises_within_a_window_and_gives_the_time_left(watch, german, write):
    path = write("300.txt", [f"Haus {number}" for number in range(300)])
    figures, texts = watch("300.txt", lambda: translate(path, **german | {"strategy": "auto"}))
    assert len(set(figures)) >= 10
    assert re.search(r"^\d+%, about \d+ (s|min) left", texts, re.MULTILINE)


def test_an_evaluation_has_one_figure(watch, plan, corpus):
    plan |= {"corpus": corpus, "directions": "de:cs", "limit": 2, "metrics": "chrf"}
    evaluate(strategies="direct", tracking=False, **plan)
    strategies = "direct,pivot:en,maxens"
    figures, texts = watch("evaluate", lambda: evaluate(strategies=strategies, **plan))
    assert 0 < min(filter(None, figures)) < 50 and "system 2 of 3: pivot:en" in texts
    assert re.search(r"system 3 of 3.* [1-9]\d* computed, [1-9]\d* cached", texts)


def test_a_folder_has_one_figure_and_logs_each_file(watch, tracked, german, tmp_path):
    (folder := tmp_path / "letters").mkdir()
    for name in "ab":
        (folder / f"{name}.txt").write_text("Ein Hund.\n" * 1100)
    (folder / "c.png").write_bytes(b"\x89PNG\0")
    unload_all()
    _, texts = watch("letters/", lambda: translate(folder, out=tmp_path / "out", **german))
    assert "file 1 of 2" in texts and "file 2 of 2" in texts
    run = tracked.latest("letters/")
    log = "\n".join(message for _, message in tracked.log(run, until="Rows: "))
    for line in [
        f"Model {german['model']}, strategy direct.",
        f"Loading {german['model']} in fp32.",
        f"Wrote {tmp_path / 'out/b.txt'}",
        "Skipped c.png: ",
        "Files: 2 written, 1 skipped.",
        "Rows: 1 computed, 0 cached.",
    ]:
        assert line in log
    assert "Finished in state" not in log and "| c.png |" in tracked.artifacts(run)["files"]


@pytest.mark.parametrize("with_text", [True, False])
def test_flags_point_to_the_worst_segments(tracked, german, write, monkeypatch, with_text):
    hostile = "Kauf 12 | *mehr* <b>x</b> ![a](b) ann@example.invalid"
    row = {"text": "Achète www.example.invalid", "score": -1.0, "flags": [], "runners_up": []}
    monkeypatch.setattr(generate, "generate", lambda recipe, inputs, runtime: [row] * len(inputs))
    path = write(f"shop-{with_text}.txt", ["", "", hostile])
    translate(path, artifact_text=with_text, preprocess=False, split=False, **german)
    run = tracked.latest(path.name)
    flags = tracked.artifacts(run)["flags"]
    assert re.search(rf"{path.name} → fra_Latn, (line|segment) 3\*\*: .*lost_number", flags)
    quoted = r"Kauf 12 \| \*mehr\* \<b\>x\</b\> !\[a\](b) `ann@example.invalid`"
    assert (quoted in flags) == ("Translation: Achète `www." in flags) == with_text
    log = tracked.log(run, until="Flagged segments")
    assert log[-1][0] == logging.WARNING and "1 lost_number" in log[-1][1]
    assert with_text or "Kauf" not in str([tracked.artifacts(run), log])


def test_a_failure_is_an_error_in_lines(tracked, german, monkeypatch):
    def fail(*_):
        raise RunFailed("First line.\nSecond line.")

    monkeypatch.setattr(generate, "generate", fail)
    with pytest.raises(RunFailed):
        translate(text="Ein Hund.", **german)
    run = tracked.latest("translate text")
    processes.wait_for(lambda: (logging.ERROR, "First line.\nSecond line.") in tracked.log(run))
    assert not any("\\n" in message for _, message in tracked.log(run))
    assert tracked.artifacts(run, "description")["progress"].startswith("Failed at 0%")


def test_ctrl_c_is_a_cancel(tracked, german, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(generate, "generate", interrupt)
    with pytest.raises(KeyboardInterrupt):
        translate(text="Ein Hund.", **german)
    run = tracked.latest("translate text")
    assert run["state_type"] == "CANCELLED"
    assert "Crash" not in str(tracked.log(run, until="Cancelled at 0%"))
    assert "flags" not in tracked.artifacts(run)  # Nothing was checked.


def test_a_run_is_paused_resumed_and_cancelled_while_another_waits_its_turn(prefect_server):
    server = prefect_server
    (server.folder / "long.txt").write_text("".join(f"Satz {n}.\n" for n in range(50_000)))
    run = server.start("by-hand", input="long.txt", out="long.fr.txt")  # Beside the config.
    address = f"/flow_runs/{run['id']}"

    def progress():
        return server.artifacts(run, "description").get("progress", "")

    processes.wait_for(lambda: "left" in progress(), pause=0.5)
    second = server.start("by-hand", input="inbox/a.txt", out="second.txt\n")
    server.log(second, until="starts when that has ended")
    paused = {"type": "PAUSED", "name": "Suspended", "state_details": {"pause_reschedule": True}}
    server.api.post(f"{address}/set_state", json={"state": paused, "force": True})
    assert "Cancelled" not in str(server.log(run, until="Paused at"))
    assert server.ended(second)["state_type"] == "COMPLETED"
    assert (server.folder / "second.txt").exists()

    server.api.post(f"{address}/resume").raise_for_status()
    processes.wait_for(lambda: "left" in progress(), pause=0.5)
    server.api.post(f"{address}/set_state", json={"state": {"type": "CANCELLING"}})
    assert server.ended(run)["state_type"] == "CANCELLED"
    log = server.log(run, until="Cancelled at")
    assert "Crash" not in str(log) and max(level for level, _ in log) < logging.ERROR
    processes.wait_for(lambda: progress().startswith("Cancelled at"), patience=10)
    cards = server.find("artifacts", artifacts={"flow_run_id": {"any_": [run["id"]]}})
    assert len(cards) == len(server.artifacts(run))
    stored = Database(server.folder / "cache.duckdb").read(
        "SELECT status FROM runs WHERE name LIKE '% long.txt %' ORDER BY started_at"
    )
    assert stored == [("paused",), ("cancelled",)]


def test_a_missing_input_is_named_with_where_it_was_looked_for(prefect_server):
    run = prefect_server.ended(prefect_server.start("by-hand", input="inbx", settings=None))
    message = run["state"]["message"]
    assert message.startswith("There is no") and str(prefect_server.folder / "inbx") in message
    assert (logging.ERROR, message) in prefect_server.log(run, until=message)


def test_each_evaluation_links_to_its_own_report(tracked, plan, corpus, tmp_path):
    plan |= {"corpus": corpus, "directions": "de:cs", "limit": 1, "strategies": "direct"}
    first = evaluate(out=tmp_path / "{run}.html", experiment="linked", **plan).summary["run"]
    artifacts = tracked.artifacts(tracked.latest("evaluate linked"))
    evaluate(out=tmp_path / "{run}.html", experiment="linked", tracking=False, **plan)
    [link] = re.findall(r"\[Open this run's report\]\((.+?)\)", artifacts["report"])
    assert "segment 1" not in artifacts["flags"]  # The report calls it a line.
    page = tracked.api.get(tracked.ui + link).raise_for_status()
    assert f"Run {first}," in page.text and "chrF" in artifacts["scores"]
    assert len(list(tmp_path.glob("*.html"))) == 2
    assert tracked.api.get(f"{tracked.ui}{link}0").status_code == 404
