import json

import faults
import pytest

from pivotmt import InputError, evaluate, select, translate


@pytest.fixture
def settings(tiny):
    return {"model": tiny, "beam": 1, "precision": "fp32", "source": "de", "target": "cs"}


def pivots_taken(**settings):
    result = translate(text="ein hund", strategy="multiavg", pivots="selected", **settings)
    views = result.segments[0].sentences[0].views
    return ["direct" if view.language == "deu_Latn" else view.language for view in views]


def test_the_pool_is_the_bridge_languages_that_the_model_knows(settings, corpus, computed):
    first = select(**settings, corpus=corpus, summary=computed.path).selection
    assert sorted(first.paths) == ["direct", "eng_Latn", "fra_Latn", "spa_Latn"]
    assert computed()["select"] == 1
    assert select(**settings, corpus=corpus, summary=computed.path).selection == first
    assert computed() == {}


def test_pivots_selected_takes_the_newest_stored_ranking(settings, corpus):
    older = select(**settings, corpus=corpus, pool="en,fr", select_metric="chrf++").selection
    newer = select(**settings, corpus=corpus, pool="es").selection
    assert pivots_taken(**settings) == newer.paths
    assert pivots_taken(**settings, select_metric="chrf++", select_top=2) == older.paths[:2]


def test_pivots_selected_runs_the_selection_if_none_is_stored(settings, corpus, computed):
    taken = pivots_taken(**settings, select_corpus=corpus, summary=computed.path)
    assert computed()["select"] == 1
    assert pivots_taken(**settings) == taken


def test_evaluate_selects_on_the_dev_split_and_warns_of_an_overlap(
    tiny, write, sentences, tmp_path, caplog
):
    for seed, name in enumerate(
        ["dev/de.dev", "dev/cs.dev", "devtest/de.devtest", "devtest/cs.devtest"]
    ):
        write(f"set/{name}", sentences(2, seed, words=3))
    settings = {"model": tiny, "beam": 1, "precision": "fp32", "directions": "de:cs"}
    settings |= {"strategy": "maxens", "pivots": "selected", "metrics": "chrf"}
    evaluate(**settings, corpus=tmp_path / "set")
    assert "were selected on" not in caplog.text
    evaluate(**settings, corpus=f"{tmp_path}/set:dev+devtest")
    assert "were selected on 2 of the 4 sentences" in caplog.text


def test_a_trial_with_a_limit_does_not_decide_later_runs(settings, corpus, computed):
    pivots_taken(**settings, corpus=corpus, limit=1)
    pivots_taken(**settings, corpus=corpus, summary=computed.path)
    assert computed()["select"] == 1


def test_a_ranking_with_failed_sentences_is_not_kept(settings, corpus, computed, monkeypatch):
    def failing_into_french(stage, recipe, inputs, runtime, real=faults.run_task):
        if any(item.get("target") == "fra_Latn" for item in inputs):
            raise MemoryError
        return real(stage, recipe, inputs, runtime)

    with monkeypatch.context() as patch:
        faults.intercept(patch, failing_into_french)
        select(**settings, corpus=corpus, pool="fr", limit=1)
    select(**settings, corpus=corpus, pool="fr", limit=1, summary=computed.path)
    assert computed()["select"] == 1 and computed()["generate"] == 2


def test_a_dry_run_counts_the_exhaustive_cost(settings, corpus):
    result = select(**settings, corpus=corpus, pool="en", dry_run=True)
    assert result.selection is None
    assert result.summary["stages"]["generate"]["missing"] == 12


@pytest.mark.parametrize(("pool", "message"), [("ko", "does not know"), ("de,cs", "no pivot")])
def test_a_bad_pool_is_refused(settings, corpus, pool, message):
    with pytest.raises(InputError, match=message):
        select(**settings, corpus=corpus, pool=pool)


def test_racing_agrees_with_the_exhaustive_ranking_on_a_trained_model(cli, mini, shared):
    command = ["select", "--from", "de", "--to", "fr", "--model", mini, "--precision", "fp32"]
    command += ["--corpus", f"{shared}/data/multi30k/val.{{lang}}", "--limit", 120, "--beam", 1]
    command += ["--select-top", 1]
    raced = json.loads(cli(*command, "--json").out)
    exhaustive = json.loads(cli(*command, "--json", "--exhaustive").out)
    assert raced["paths"] == exhaustive["paths"]
    assert raced["translations"] < exhaustive["translations"] == 600
    assert f"Racing took {raced['translations']} of the exhaustive 600" in cli(*command).out
