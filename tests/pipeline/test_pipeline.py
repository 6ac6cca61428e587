"""Candidates, ranking and merging through the commands, on tiny models of the real classes."""

import json
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from chat_server import ChatServer
from tiny_scorers import save_comet, save_genfuser, save_pairranker

from pivotmt import InputError, RunFailed, evaluate, translate
from pivotmt.core.settings import Settings
from pivotmt.core.settings.load import load_systems
from pivotmt.core.stages import STAGES
from pivotmt.pipeline.plan import Plan
from pivotmt.pipeline.run import Run
from pivotmt.pipeline.stages.rank import prepare_ranking
from pivotmt.pipeline.strategies import check_strategy

LINES = {
    "deu_Latn": ["Ein Hund läuft.", "Zwei Kinder spielen."],
    "ces_Latn": ["Pes běží.", "Dvě děti si hrají."],
}


@pytest.fixture(scope="module")
def kiwi(tmp_path_factory):
    return save_comet(tmp_path_factory.mktemp("kiwi"), "kiwi")


@pytest.fixture(scope="module")
def genfuser(tmp_path_factory):
    return save_genfuser(tmp_path_factory.mktemp("genfuser"))


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running


@pytest.fixture
def sentence(tiny):
    def run(**settings):
        defaults = {"model": tiny, "precision": "fp32", "beam": 1, "strategy": "best"}
        result = translate(text="Ein Hund läuft.", source="de", target="cs", **defaults | settings)
        return result.segments[0].sentences[0]

    return run


def computed(summary):
    return {stage for stage, count in summary["stages"].items() if count["computed"]}


def test_the_full_preset_fills_six_tables_and_repeats_nothing(
    tiny, kiwi, genfuser, server, tmp_path
):
    for language, lines in LINES.items():
        (tmp_path / f"text.{language}").write_text("\n".join(lines), encoding="utf-8")
    (tmp_path / "prompt").write_text("My sentence: {source}\n{candidates}")
    settings = {
        "preset": "full",
        "corpus": str(tmp_path / "text.{lang}"),
        "directions": "de:cs",
        "model": tiny,
        "precision": "fp32",
        "beam": 2,
        "ranker_model": kiwi,
        "comet_model": save_comet(tmp_path / "comet22", "comet22"),
        "llm_model": "chat",
        "llm_url": server.url,
    }
    first = evaluate(**settings)
    stages = [stage for stage in STAGES if stage.name not in ("align", "recase")]
    assert computed(first.summary) == {stage.name for stage in stages}
    with duckdb.connect(tmp_path / "cache.duckdb") as database:
        for stage in stages:
            assert database.sql(f"FROM {stage.table}").fetchall()
    assert all(request.prompt.count(" candidate ") == 3 for request in server.take_requests())

    second = evaluate(**settings)
    assert (computed(second.summary), server.requests) == (set(), [])
    assert [score.score for score in second.scores] == [score.score for score in first.scores]
    for change in [
        {"llm_model": "another"},
        {"llm_prompt": tmp_path / "prompt"},
        {"top_k": 2},
        {"strategy": "genfuser", "merger_model": genfuser},
    ]:
        assert computed(evaluate(**settings | change).summary) - {"score"} == {"merge"}, change


def test_candidates_come_in_path_order(sentence, server):
    def paths(**settings):
        found = sentence(ranker="fixed", guards="flag", **settings)
        return [each.path for each in found.candidates]

    assert paths() == ["direct", "eng_Latn", "spa_Latn", "fra_Latn", "multiavg"]
    assert paths(candidates="pivots", pivots="fr,en") == ["fra_Latn", "eng_Latn"]
    assert paths(candidates="pivots,maxens", pivots="en,direct") == ["direct", "eng_Latn", "maxens"]
    llm = {"llm_model": "chat", "llm_url": server.url}
    assert paths(candidates="direct", samples=2, **llm) == ["direct", "llm:chat#1", "llm:chat#2"]


def test_the_direct_model_serves_the_direct_path_alone(sentence, tiny, mini):
    def texts(**settings):
        return [each.text for each in sentence(ranker="fixed", pivots="en", **settings).candidates]

    plain, tuned = texts(), texts(direct_model=mini)
    assert tuned[0] == sentence(strategy="direct", model=mini).translation != plain[0]
    assert tuned[1:] == plain[1:]


def test_best_is_the_rankers_first(sentence):
    result = sentence()
    scores = [each.score for each in result.candidates]
    assert scores == sorted(scores, reverse=True) and scores[0] > scores[-1]
    assert result.translation == result.candidates[0].text


def test_a_dry_run_counts_every_stage(tiny, server):
    llm = {"strategy": "llm", "llm_model": "chat", "llm_url": server.url, "model": tiny}
    summary = translate(text="Ein Hund.", source="de", target="cs", dry_run=True, **llm).summary
    missing = {stage: count["missing"] for stage, count in summary["stages"].items()}
    assert (missing["generate"], missing["ensemble"], missing["merge"]) == (7, 1, 1)
    assert missing["rank"] > 0
    assert (computed(summary), server.requests) == (set(), [])


def test_llm_blender(sentence, genfuser, server, tmp_path):
    result = sentence(
        strategy="genfuser",
        merger_model=genfuser,
        ranker="pairranker",
        ranker_model=save_pairranker(tmp_path / "pairrm"),
        candidates="llm,direct",
        sample_models="a,b",
        llm_url=server.url,
    )
    assert (result.chosen, result.translation) == ("genfuser", "abc")
    scores = {each.path: each.score for each in result.candidates}
    assert scores["llm:a"] == scores["llm:b"] == pytest.approx(-scores["direct"] / 2) != 0


def test_cometkiwi_is_loaded_once_and_warns_of_languages(kiwi, sentence, monkeypatch, tmp_path):
    kiwi_ranks = {"ranker": "cometkiwi", "ranker_model": kiwi}
    sentence(candidates="direct", **kiwi_ranks)
    monkeypatch.setattr("pivotmt.models.comet_model._load", None)
    assert None not in [each.score for each in sentence(**kiwi_ranks).candidates]

    settings = Settings(db=tmp_path / "cache.duckdb", **kiwi_ranks)
    run = Run("combine", settings)
    prepare_ranking(Plan(run, settings, "ast_Latn", "hrv_Latn"))
    assert run.watchers.notes == ["COMET does not cover Asturian, so its scores are unreliable."]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ranker": "kiwi"}, "Unknown ranker 'kiwi'.*agreement, cometkiwi"),
        ({"ranker": "oracle"}, "needs references"),
        ({"ranker": "absent.py:Ranker"}, "Cannot read the ranker"),
        ({"strategy": "fuse", "ranker": "fixed"}, "one by one"),
        ({"candidates": "en"}, "--pivots"),
        ({"samples": 2}, "--llm-model"),
    ],
)
def test_bad_settings_are_refused_before_translating(sentence, monkeypatch, settings, message):
    monkeypatch.setattr("pivotmt.pipeline.cache.StageCache._compute", None)
    with pytest.raises(InputError, match=message):
        sentence(**settings)


def test_a_broken_ranker_fails_the_run_before_an_llm_is_paid(sentence, server, monkeypatch):
    monkeypatch.setattr("pivotmt.engine.model.LoadedModel.likelihoods", lambda *arguments: 1 / 0)
    with pytest.raises(RunFailed, match="ZeroDivisionError"):
        sentence(strategy="llm", llm_model="chat", llm_url=server.url)
    assert server.requests == []


@pytest.mark.slow
def test_a_cached_run_imports_no_model_library(sentence, tiny, kiwi, server):
    settings = {"ranker": "cometkiwi", "ranker_model": str(kiwi), "strategy": "llm"}
    settings |= {"llm_model": "chat", "llm_url": server.url}
    expected = sentence(**settings).translation
    settings |= {"model": str(tiny), "precision": "fp32", "beam": 1, "source": "de", "target": "cs"}
    code = (
        "import json, sys, pivotmt\n"
        f"text = pivotmt.translate(text='Ein Hund läuft.', **{settings}).text\n"
        "print(json.dumps([text, *{'torch', 'comet', 'openai'} & set(sys.modules)]))"
    )
    assert json.loads(subprocess.check_output([sys.executable, "-c", code])) == [expected]


@pytest.mark.parametrize("name", ["pivote.toml", "full.toml"])
def test_the_configs_are_valid(name):
    systems = load_systems({"config": Path(__file__).parents[2] / "deployments" / name})
    assert len({check_strategy(system.strategy) for system in systems.values()}) > 3
