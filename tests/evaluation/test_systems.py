"""Which systems an evaluation runs, which it compares, and what it writes and charges for each."""

import os
import signal
import time
from threading import Timer

import pytest

from pivotmt import InputError, evaluate, score
from pivotmt.engine import loading
from pivotmt.models.loaded import unload_all


@pytest.fixture
def settings(tiny, corpus):
    small = {"limit": 2, "beam": 1, "precision": "fp32", "metrics": "chrf", "strategies": "direct"}
    return {"model": tiny, "corpus": corpus, "directions": "de:cs", **small}


def test_an_ablation_is_a_new_system_with_a_past_of_its_own(settings):
    first = evaluate(**settings)
    assert evaluate(**settings | {"beam": 2}).comparisons == []
    [again] = evaluate(**settings).comparisons
    assert (again.previous_run, again.changes) == (first.summary["run"], [])
    [gated] = evaluate(**settings | {"beam": 3}, fail_on_regression=True).comparisons
    assert gated.changes == ["settings: beam was 1, is 3"]


def test_an_option_that_systems_override_is_told(settings, tiny, write, caplog):
    entries = [f'[[systems]]\nname = "{name}"\nmodel = "{tiny}"' for name in "AB"]
    config = write("systems.toml", [*entries, "beam = 2"])
    evaluate(**settings | {"model": "another/model"}, config=config, dry_run=True)
    assert "--model has no effect here. Every system sets its own." in caplog.text
    assert "--beam does not apply to systems that set their own: B direct." in caplog.text


def test_each_output_is_written_as_text(settings, tmp_path):
    folder = tmp_path / "outputs"
    result = evaluate(**settings | {"strategies": "direct,pivot:en"}, outputs=folder)
    files = {path.stem: path for path in (folder / "deu_Latn-ces_Latn").iterdir()}
    assert set(files) == {"source", "reference", "direct", "pivot-en"}
    systems = [files["direct"], files["pivot-en"]]
    again = score(systems, reference=files["reference"], target="cs", metrics="chrf")
    assert [one.score for one in again.scores] == [one.score for one in result.scores]
    with pytest.raises(InputError, match="is a file"):
        evaluate(**settings, outputs=files["source"])


def test_loading_is_charged_to_no_system(settings, monkeypatch):
    real_clock, real_load, lost = time.perf_counter, loading.load_model, []

    def slow_load(*arguments, **options):
        lost.append(1000)
        return real_load(*arguments, **options)

    unload_all()
    monkeypatch.setattr(time, "perf_counter", lambda: real_clock() + sum(lost))
    monkeypatch.setattr(loading, "load_model", slow_load)
    [system] = evaluate(**settings).systems
    assert lost and 0 < system.seconds < 1000


def test_ctrl_c_in_a_query_ends_the_evaluation(settings, monkeypatch):
    calls = []

    def interrupted(database, *_):
        calls.append(Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]))
        with database.connect() as connection:
            calls[-1].start()
            while True:
                connection.execute("SELECT sum(hash(range)) FROM range(100000000)").fetchall()

    monkeypatch.setattr("pivotmt.pipeline.cache.find_rows", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background plan has none.
    try:
        with pytest.raises(KeyboardInterrupt):
            evaluate(**settings | {"strategies": "direct,pivot:en"})
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(calls) == 1
