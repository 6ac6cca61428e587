"""The flag `unfaithful`: who raises it, and what it then decides. The texts are model-labelled."""

import json
import subprocess
import sys

import faults
import pytest

from pivotmt import InputError, RunFailed, combine, evaluate, score, translate
from pivotmt.core.meaning import CalibrationRecipe

SOURCE = "Zwei Kinder spielen mit einem Hund am Strand."
OTHER = "Ein Mann fährt mit dem Fahrrad durch die Stadt."
FAITHFUL = "Deux enfants jouent avec un chien sur la plage."
INVENTED = {
    "eng_Latn": "A woman in a red dress is singing on a stage.",
    "fra_Latn": "Une femme en robe rouge chante sur une scène.",
}


@pytest.fixture
def way(mini):
    return {"source": "de", "target": "fr", "model": mini}


@pytest.fixture
def inventing(monkeypatch):
    """Make the hops into some languages put a fluent invention first, or give nothing else."""

    def start(*targets, only=False):
        def compute(stage, recipe, inputs, runtime):
            rows = faults.run_task(stage, recipe, inputs, runtime)
            for item, row in zip(inputs, rows, strict=True):
                if item.get("target") in targets and (only or item["views"][0][1] == SOURCE):
                    true = {name: row[name] for name in ("text", "score", "flags")}
                    row.update(text=INVENTED[item["target"]], runners_up=[] if only else [true])
            return rows

        faults.intercept(monkeypatch, compute)

    return start


def test_a_faithful_runner_up_stands_in_for_an_invention(way, inventing):
    inventing("fra_Latn")
    [sentence] = translate(text=SOURCE, strategy="direct", **way).segments[0].sentences
    assert sentence.chosen == "direct#2" and "chien" in sentence.translation
    assert sentence.flags == [] and sentence.candidates[0].flags == ["unfaithful"]


def test_an_invention_that_stays_is_flagged_and_fails_strict(way, inventing):
    inventing("fra_Latn")
    options = way | {"text": SOURCE, "strategy": "direct", "guards": "flag"}
    [segment] = translate(**options).segments
    assert (segment.translation, segment.flags) == (INVENTED["fra_Latn"], ["unfaithful"])
    with pytest.raises(RunFailed, match="unfaithful 1"):
        translate(**options, strict=True)
    [unchecked] = translate(**options, meaning_model="none").segments
    assert (unchecked.flags, unchecked.confidence) == ([], None)


def test_auto_neither_walks_from_an_invented_view_nor_judges_by_it(way, inventing):
    inventing("eng_Latn")
    [sentence] = translate(text=SOURCE, **way).segments[0].sentences
    flags = {view.language: view.flags for view in sentence.views}
    assert flags == {"deu_Latn": (), "eng_Latn": ("unfaithful",), "ces_Latn": ()}
    assert "eng_Latn" not in [candidate.path for candidate in sentence.candidates]
    assert "chien" in sentence.translation and not sentence.flags


def test_auto_flags_a_sentence_of_which_every_path_invents(way, inventing):
    inventing("fra_Latn", only=True)
    [segment] = translate(text=SOURCE, **way).segments
    assert segment.flags == ["unfaithful"] and segment.confidence < 0.3


def test_a_sentences_result_does_not_depend_on_its_run(way, inventing, tmp_path):
    inventing("eng_Latn")
    alone = translate(text=[OTHER], **way).segments[0]
    among = translate(text=[SOURCE, OTHER], db=tmp_path / "other.duckdb", **way).segments[1]
    assert (alone.translation, alone.flags) == (among.translation, among.flags)
    assert alone.confidence == pytest.approx(among.confidence, abs=0.001)


@pytest.mark.parametrize("strategy", ["direct", "pivot:en", "maxens", "mbr"])
def test_every_strategy_gives_a_confidence(way, strategy):
    [segment] = translate(text=SOURCE, strategy=strategy, min_confidence=1, **way).segments
    assert 0.5 < segment.confidence < 1 and segment.flags == ["low_confidence"]


def test_combine_outvotes_two_systems_that_agree_on_an_invention(mini, caplog):
    systems = [[INVENTED["fra_Latn"]], [INVENTED["fra_Latn"]], [FAITHFUL]]
    assert combine([SOURCE], systems, source="de", target="fr").text == INVENTED["fra_Latn"]
    assert "Meaning was not checked for deu→fra: no model here" in caplog.text
    assert combine([SOURCE], systems, source="de", target="fr", meaning_model=mini).text == FAITHFUL


def test_a_random_model_abstains_says_so_and_scores_nothing(tiny, caplog):
    result = translate(text=SOURCE, source="de", target="fr", model=tiny, strategy="direct", beam=1)
    assert "cannot judge this direction" in caplog.text
    assert result.summary["meaning"] == {"deu_Latn:fra_Latn": None}
    assert result.summary["stages"]["rank"]["computed"] == 0


def test_a_direction_is_calibrated_once_and_a_fault_is_not_stored(way, monkeypatch, caplog):
    calls = []

    def compute(stage, recipe, inputs, runtime):
        if isinstance(recipe, CalibrationRecipe):
            calls.append(inputs)
            if len(calls) == 1:
                raise OSError("out of memory")
        return faults.run_task(stage, recipe, inputs, runtime)

    faults.intercept(monkeypatch, compute)
    runs = [translate(text=SOURCE, strategy="direct", retries=0, **way) for _ in range(3)]
    assert [run.segments[0].confidence is None for run in runs] == [True, False, False]
    assert len(calls) == 2 and "out of memory" in caplog.text


@pytest.mark.slow
def test_a_cached_run_checks_meaning_without_torch(way, mini):
    confidence = translate(text=SOURCE, strategy="direct", **way).segments[0].confidence
    keywords = way | {"model": str(mini), "text": SOURCE, "strategy": "direct"}
    code = (
        f"import sys, pivotmt; [segment] = pivotmt.translate(**{keywords!r}).segments; "
        "print(segment.confidence, 'torch' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed.split() == [str(confidence), "False"]


def test_a_bad_meaning_model_is_refused_before_any_work(way, tmp_path):
    (tmp_path / "empty").mkdir()
    for name in ("judge@http://127.0.0.1:9/v1", tmp_path / "empty"):
        with pytest.raises(InputError, match="--meaning-model"):
            translate(text=SOURCE, meaning_model=name, **way)


def test_score_reports_the_rate_where_it_has_the_source_and_a_judge(mini):
    def scores(**options):
        outputs = {"mine": [FAITHFUL, INVENTED["fra_Latn"]]}
        found = score(outputs, reference=[FAITHFUL] * 2, target="fr", **options).scores
        return {one.metric: one.score for one in found}

    known = {"source": "de", "source_file": [SOURCE] * 2}
    assert scores(**known, meaning_model=mini)["unfaithful"] == 50
    assert "unfaithful" not in scores() | scores(**known)
    with pytest.raises(InputError, match="--source FILE"):
        scores(metrics="chrf,unfaithful")


def test_evaluate_reports_the_rate(mini, write, inventing, tmp_path):
    inventing("fra_Latn")
    write("c.deu_Latn", [SOURCE, OTHER])
    write("c.fra_Latn", [FAITHFUL, "Un homme traverse la ville à vélo."])
    options = {"corpus": str(tmp_path / "c.{lang}"), "directions": "de:fr", "guards": "flag"}
    found = evaluate(model=mini, strategies="direct,pivot:en", **options).scores
    rates = {one.system: one.score for one in found if one.metric == "unfaithful"}
    assert rates == {"direct": 50, "pivot:en": 0}
    assert "judge:mini-nllb@" in json.dumps([one.to_json() for one in found])
