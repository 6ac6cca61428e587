"""Nothing that was typed is silently ignored."""

import json

import pytest
from chat_server import ChatServer, completion
from tiny_translators import save_tiny_llm

from pivotmt import evaluate, select, translate
from pivotmt.core.prompts import MERGE_PROMPT
from pivotmt.core.settings import Settings
from pivotmt.core.settings.panels import LLM, MODEL, RANK, SELECT
from pivotmt.pipeline.needs import Needs
from pivotmt.pipeline.plan import Plan
from pivotmt.pipeline.run import Run
from pivotmt.pipeline.unread import readers
from pivotmt.training.spec import _candidates


@pytest.fixture
def warnings(tiny, caplog):
    def of(**options):
        caplog.clear()
        translate(**{"text": "da", "source": "de", "target": "fr", "model": tiny} | options)
        return "\n".join(caplog.messages)

    return of


@pytest.fixture
def corpus(tmp_path):
    for language in ("de", "fr"):
        (tmp_path / f"c.{language}").write_text(f"ein {language}\nzwei {language}\nda {language}\n")
    return str(tmp_path / "c.{lang}")


def test_every_setting_of_a_strategy_says_who_reads_it(tmp_path):
    plan = Plan(Run("translate", Settings(db=tmp_path / "db")), Settings(), "deu_Latn", "fra_Latn")
    own = {
        name
        for name, about in Settings.about().items()
        if about.panel in (LLM, MODEL, RANK, SELECT)
    }
    assert own - set(readers(plan, Needs())) == {"routes", "explain"}


@pytest.mark.parametrize(
    ("options", "unread"),
    [
        ({"strategy": "maxens", "pivots": "direct,en", "direct_model": "x"}, ["direct-model"]),
        ({"strategy": "pivot:en", "llm_model": "x", "pivots": "es"}, ["pivots", "llm-model"]),
        (
            {"strategy": "mbr", "ranker": "fixed", "top_k": 2, "utility": "chrf"},
            ["ranker", "top-k"],
        ),
        (
            {"strategy": "best", "ranker_model": "x", "select_top": 2},
            ["select-top", "ranker-model"],
        ),
        ({"strategy": "mbr", "candidates": "sampled", "samples": 2, "beam": 2}, ["beam"]),
        ({"samples": 2, "guards": "flag"}, ["guards", "samples"]),
        ({"strategy": "direct", "preset": "pivote", "beam": 2, "guards": "enforce"}, []),
    ],
)
def test_a_typed_setting_that_the_strategy_never_reads_is_named(options, unread, warnings):
    lines = warnings(**options, dry_run=True).splitlines()
    assert [line.split()[0][2:] for line in lines if "no effect" in line] == unread


def test_a_configs_shared_keys_draw_no_warning_but_an_unused_route_does(warnings, tmp_path):
    (tmp_path / "all.toml").write_text('llm_model = "x"')
    said = warnings(config=tmp_path / "all.toml", strategy="direct", routes="en:*=x", dry_run=True)
    assert said == "The route eng_Latn:*=x has no effect here. No path takes it."


def test_one_system_that_reads_a_setting_is_enough(tiny, corpus, caplog):
    options = {"model": tiny, "corpus": corpus, "directions": "de:fr", "dry_run": True}
    evaluate(**options, strategies="direct,maxens", pivots="en,es", top_k=2)
    assert [line.split()[0] for line in caplog.messages if "no effect" in line] == ["--top-k"]


def test_an_ensemble_of_one_view_says_so(warnings):
    assert "only one view" in warnings(strategy="maxens", pivots="en,de", dry_run=True)
    assert "only one view" not in warnings(strategy="maxens", pivots="en,direct", dry_run=True)


def test_samples_use_the_prompt_and_say_when_they_are_equal(warnings, tmp_path):
    (tmp_path / "prompt").write_text("Mine: {source}")
    with ChatServer() as server:
        server.answer = lambda request: completion("là")
        options = {"strategy": "mbr", "candidates": "llm", "samples": 2, "model": None}
        options |= {"llm_model": "chat", "llm_url": server.url, "llm_prompt": tmp_path / "prompt"}
        assert warnings(**options).startswith("At temperature 0")
        assert warnings(**options, temperature=0.5).startswith("All 2 samples of chat are equal")
    assert {request.prompt for request in server.requests} == {"Mine: da"}


def test_a_merger_given_other_candidates_than_it_learned_from_says_so(warnings, tiny, tmp_path):
    settings = Settings(model=tiny, pivots="en,es", db=tmp_path / "db")
    plan = Plan(Run("train", settings), settings, "deu_Latn", "fra_Latn")
    corpus = {"name": "", "pairs": 1, "fingerprint": ""}
    card = {"method": "llm", "source": plan.source, "target": plan.target, "prompt": MERGE_PROMPT}
    card |= {"base": "", "base_fingerprint": "", "family": None, "train": corpus, "valid": corpus}
    card |= {"settings": {}, "candidates": _candidates(plan, False), "history": [], "files": []}
    card |= {"validation": {"stage": 1, "step": 1, "bleu": 0, "loss": 0}, "bleu_signature": ""}
    folder = save_tiny_llm(tmp_path / "merger")
    (folder / "training.json").write_text(json.dumps(card))
    options = {"strategy": "llm", "merger_model": folder, "dry_run": True}
    assert warnings(**options, pivots="eng,Spanish") == ""
    said = warnings(**options, candidates="pivots", direct_model=tiny)
    assert "made with another --direct-model, --candidates, --pivots" in said


def test_a_trial_ranking_is_named(warnings, tiny, corpus):
    select(source="de", target="fr", model=tiny, corpus=corpus, pool="en,es", beam=1)
    assert "of only 3 sentences" in warnings(strategy="maxens", pivots="selected", beam=1)


def test_a_dry_run_counts_what_systems_share_once(tiny, corpus):
    options = {"model": tiny, "corpus": corpus, "directions": "de:fr", "dry_run": True}
    options |= {"pivots": "selected", "select_corpus": corpus, "pool": "en,es"}
    one, three = (
        evaluate(**options, strategies=names).summary["stages"]["generate"]["missing"]
        for names in ("maxens", "maxens,multiavg,logavg")
    )
    assert one == three == 3 * 5
