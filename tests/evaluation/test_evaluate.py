import json
import shutil
import tomllib
from pathlib import Path

import faults
import pytest

from pivotmt import InputError, RunFailed, evaluate
from pivotmt.core.settings.load import load_settings
from pivotmt.evaluation.published import read_published
from pivotmt.evaluation.systems import systems_to_evaluate
from pivotmt.models import loaded


@pytest.fixture
def run(tiny, corpus, computed):
    def run_evaluation(**settings):
        usual = {"model": tiny, "corpus": corpus, "directions": "de:cs", "metrics": "chrf"}
        quick = {"beam": 1, "precision": "fp32", "summary": computed.path}
        return evaluate(**usual | quick | settings)

    return run_evaluation


def test_only_what_is_new_is_computed(run, computed, tmp_path):
    run(strategies="multiavg", pivots="en,fr")
    assert computed() == {"generate": 8, "ensemble": 4, "score": 4}
    run(strategies="multiavg", pivots="en,fr", metrics="chrf,bleu")
    assert computed() == {"score": 4}
    run(strategies="multiavg,maxens", pivots="en,fr")
    assert "generate" not in computed() and computed()["ensemble"] == 4
    reference = tmp_path / "val.ces_Latn"
    reference.write_text("Opraveno: " + reference.read_text())
    result = run(strategies="multiavg", pivots="en,fr")
    assert computed() == {"score": 1}
    assert result.comparisons[0].changes == ["data: references changed: 1"]


def test_a_system_costs_the_same_whether_cached_or_not(run):
    first, again = (run(strategies="pivot:en,multiavg", pivots="en").systems for _ in range(2))
    assert [record.tokens for record in first] == [record.tokens for record in again]
    assert first[0].tokens == first[1].tokens > 0
    assert again[0].seconds == pytest.approx(first[0].seconds) and first[0].seconds > 0


def test_lines_are_not_split(run, write, computed):
    write("val.deu_Latn", ["Ein Hund. Ein Haus. Ein See."]), write("val.ces_Latn", ["Pes."])
    run(strategies="direct")
    assert computed()["generate"] == 1


def test_details_has_every_systems_translations_and_spares_the_corpus(run, tmp_path):
    run(strategies="direct,pivot:en", details=tmp_path / "details.jsonl", limit=1)
    rows = list(map(json.loads, (tmp_path / "details.jsonl").read_text().splitlines()))
    assert [row["system"] for row in rows] == ["direct", "pivot:en"]
    assert (tmp_path / "val.ces_Latn").read_text().startswith(rows[0]["reference"])
    with pytest.raises(InputError, match="would overwrite an input"):
        run(strategies="direct", details=tmp_path / "val.ces_Latn")


def test_a_refused_key_is_not_tried_in_every_direction(run, monkeypatch):
    asked = []

    def refusing(stage, recipe, inputs, runtime, real=faults.run_task):
        if stage == "merge":
            asked.append(inputs)
            raise InputError("The key was refused.")
        return real(stage, recipe, inputs, runtime)

    faults.intercept(monkeypatch, refusing)
    llm = {"llm_model": "any", "llm_url": "http://localhost:1/v1", "limit": 1}
    with pytest.raises(RunFailed, match="not tried") as failure:
        run(strategies="llm-direct,direct", directions="de:cs,de:fr,cs:de", **llm)
    assert len(asked) == 2 and len(failure.value.evaluation.scores) == 3


def test_a_dry_run_counts_and_stores_nothing(run, computed):
    result = run(strategies="direct,pivot:en", dry_run=True)
    assert result.scores == [] and computed() == {}
    assert result.summary["stages"]["generate"]["missing"] == 12


def test_systems_compare_models_and_each_model_is_loaded_once(
    run, tiny, write, tmp_path, monkeypatch
):
    from tiny_translators import save_tiny_nllb

    other = save_tiny_nllb(tmp_path / "other", seed=1)
    config = write(
        "two.toml",
        [
            'strategies = ["direct"]',
            *("[[systems]]", 'name = "A"'),
            *("[[systems]]", 'name = "B"', 'model = "other"'),
            *("[[systems]]", 'name = "wide"', 'strategy = "direct"', "beam = 2"),
        ],
    )
    loaded.unload_all()
    loads, using = [], loaded.using
    monkeypatch.setattr(
        loaded, "using", lambda key, load, *_: using(key, lambda: loads.append(key) or load())
    )
    scores = run(config=config, directions="de:cs,cs:fr", limit=1).scores
    assert [score.system for score in scores] == ["A direct", "B direct", "wide"] * 2
    assert [score.model for score in scores[:2]] == [str(tiny), str(other)]
    assert len(loads) == 2


def test_a_failing_direction_does_not_lose_the_others(cli, tiny, corpus, monkeypatch):
    def failing_into_french(stage, recipe, inputs, runtime, real=faults.run_task):
        if inputs[0].get("target") == "fra_Latn":
            raise MemoryError("no room")
        return real(stage, recipe, inputs, runtime)

    faults.intercept(monkeypatch, failing_into_french)
    result = cli(
        *("evaluate", "--model", tiny, "--corpus", corpus, "--directions", "de:fr,de:es,de:cs"),
        *("--strategies", "direct", "--metrics", "chrf", "--precision", "fp32", "--json"),
    )
    assert result.code == 1
    assert [item["direction"] for item in json.loads(result.out)] == ["deu_Latn:ces_Latn"]
    assert "no room" in result.err and "no file for spa_Latn" in result.err


def test_a_pivot_sits_out_its_own_languages_directions(run):
    scores = run(strategies="pivot:fr", directions="de:fr,de:cs").scores
    assert [score.direction for score in scores] == ["deu_Latn:ces_Latn"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"corpus": None}, "Give a corpus"),
        ({"directions": "de-cs"}, "SOURCE:TARGET"),
        ({"directions": "de:cs,de:xx"}, "Unknown language"),
        ({"strategies": "direct,maxen"}, "Unknown strategy"),
        ({"strategies": "direct,pivot:ko"}, "does not know kor_Hang"),
        ({"strategies": "direct,llm"}, "--llm-model"),
        ({"published": "none.tsv"}, "none.tsv"),
    ],
)
def test_bad_settings_are_refused_before_any_work(run, computed, settings, message):
    with pytest.raises(InputError, match=message):
        run(**{"strategies": "direct"} | settings)
    run(strategies="direct")
    assert computed()["generate"] == 4


def test_a_system_cannot_have_a_corpus_of_its_own(run, write):
    config = write("c.toml", ["[[systems]]", 'name = "A"', 'corpus = "flores200"'])
    with pytest.raises(InputError, match="sets corpus, which all systems share"):
        run(config=config)


def test_replacing_a_models_files_is_a_regression(shared, mini, tiny, tmp_path):
    folder = shutil.copytree(mini, tmp_path / "model", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    settings = {"model": folder, "corpus": f"{shared}/data/multi30k/val.{{lang}}", "limit": 12}
    settings |= {"directions": "de:cs", "strategy": "direct", "precision": "fp32", "beam": 1}
    assert evaluate(**settings, fail_on_regression=True).comparisons == []
    shutil.rmtree(folder)
    shutil.copytree(tiny, folder)
    with pytest.raises(RunFailed, match="significantly worse") as failure:
        evaluate(**settings, fail_on_regression=True)
    [comparison] = failure.value.evaluation.comparisons
    assert [change.split(" was ")[0] for change in comparison.changes] == ["model: translator"]
    assert comparison.worse_count == 12


def test_the_multipivot_config_has_a_published_figure_for_every_score():
    config = Path(__file__).parents[2] / "deployments" / "multipivot.toml"
    settings = load_settings({"config": config})
    systems = systems_to_evaluate({"config": config}, settings)
    published = read_published(settings.published)
    assert {system for system, _, _ in published} == set(systems)
    assert {metric for _, _, metric in published} == set(settings.metrics)
    assert len(set(tomllib.loads(config.read_text())["directions"])) == 20
    assert len(published) == 20 * 8 * 3
    maxens = [v for key, v in published.items() if key[::2] == ("SMaLL100 maxens", "spbleu")]
    assert sum(maxens) / 20 == pytest.approx(14.5, abs=0.05)
