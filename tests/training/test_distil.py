"""`train distil`: what it learns from, when it swaps, and what it never does twice."""

import json
import random
import shutil
import signal
from pathlib import Path
from types import SimpleNamespace

import processes
import pytest
import torch
from safetensors.torch import load_file
from tiny_training import toy_pairs, write_corpus

from pivotmt import InputError, train, translate
from pivotmt.core.settings import Settings
from pivotmt.core.training import Example, Trial, read_seen, sentence_hash
from pivotmt.models.mergers.seq2seq import Seq2Seq, load_backbone
from pivotmt.pipeline.run import Run
from pivotmt.storage.model_versions import ModelVersions
from pivotmt.training.comparison import decide
from pivotmt.training.lessons import with_short_ones_joined
from pivotmt.training.trainers.base import Phase
from pivotmt.training.trainers.loop import _add_gradients

# Each kill is a real one, at a moment that the test chooses.
KILLED = """
import os, signal, sys
from pivotmt.cli.app import main
from pivotmt.core.stages import GENERATE
from pivotmt.training.monitor import RunMonitor
from pivotmt.pipeline import cache
from pivotmt.pipeline.cache import StageCache

commit, moment = StageCache._store, sys.argv.pop(1)

def commit_and_die(self, *arguments):
    commit(self, *arguments)
    if moment == "translating" and self.counts[GENERATE].computed > 30:
        os.kill(os.getpid(), signal.SIGKILL)

StageCache._store, cache._UNSTORED_SECONDS = commit_and_die, 0
RunMonitor.stepped = lambda self, phase, step, total: step == 3 and os.kill(os.getpid(), 9)
main()
"""


def write(path, lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def computed(result):
    return sum(stage["computed"] for stage in result.summary["stages"].values())


@pytest.fixture
def small(tiny, tmp_path, monkeypatch):
    """Keywords for a few steps. A random model writes nothing that the guards would pass."""
    monkeypatch.setattr("pivotmt.guards.check", lambda *_: [])
    monkeypatch.setattr("pivotmt.pipeline.stages.generate._flags", lambda *_: [])
    text = write(tmp_path / "text.txt", [source for source, _ in toy_pairs()[:30]])
    model = {"model": tiny, "precision": "fp32", "beam": 1, "strategy": "direct"}
    places = {"text": text, "out": tmp_path / "out", "source": "de", "target": "cs"}
    steps = {"max_steps": 2, "train_batch_size": 4, "warmup_steps": 0}
    return model | places | steps | {"reword": False}


@pytest.fixture
def real(mini, shared, tmp_path):
    lines = (shared / "data/multi30k/mono10k.deu_Latn").read_text(encoding="utf-8").splitlines()
    places = {"text": write(tmp_path / "text.txt", lines[:60]), "out": tmp_path / "out"}
    return {"source": "de", "target": "cs", "model": mini, "precision": "fp32"} | places


def test_the_folder_is_a_direct_model_whose_card_says_what_is_known(small, cli, flags, monkeypatch):
    done = cli("train", "distil", *flags(small))
    assert done.code == 0, done.err
    assert "There were no references" in " ".join(done.out.split())
    card = json.loads((small["out"] / "training.json").read_text())
    comparison = card["comparison"]
    assert (comparison["against"], comparison["sentences"]) == ("teacher", 3)
    assert list(comparison["systems"]) == ["student", "untuned", "teacher"]
    assert comparison["systems"]["teacher"]["bleu"] is None
    assert comparison["systems"]["untuned"]["chrf_plus_plus"] == 100  # It was the teacher.
    held = [source for source, _ in ModelVersions(small["out"]).held_out()]
    assert card["train"]["pairs"] == 27 and len(held) == 3
    assert not read_seen(small["out"]) & set(map(sentence_hash, held))
    assert load_file(small["out"] / "model.safetensors")

    again = train("distil", **small)
    assert computed(again) == 0 and again.card == card

    monkeypatch.setenv("PREFECT_HOME", str(small["out"].with_name("home")))
    write(small["text"], ["Nichts."])
    assert cli("cache", "prune", "--older-than", "0h", "--yes").code == 0
    assert cli("cache", "forget", small["text"], "--yes").code == 0
    assert not ModelVersions(small["out"]).held_out()


@pytest.mark.parametrize(
    ("use", "target", "warns"),
    [
        ({"direct_model": "out", "strategy": "direct"}, "cs", False),
        ({"direct_model": "out", "effort": "low"}, "cs", False),
        ({"direct_model": "out", "strategy": "direct"}, "fr", True),
        ({"model": "out", "strategy": "direct"}, "cs", False),
        ({"model": "out", "strategy": "pivot:en"}, "cs", True),
    ],
)
def test_other_directions_draw_a_warning(small, use, target, warns, caplog, monkeypatch, tmp_path):
    train("distil", **small | {"max_steps": 1})
    monkeypatch.chdir(tmp_path)
    caplog.clear()
    translate(text="rot", source="de", target=target, beam=1, **{"model": small["model"]} | use)
    assert caplog.text.count("was trained for deu_Latn:ces_Latn, not") == warns


def test_a_folder_that_was_translated_is_free_training_data(small, tmp_path, caplog):
    folder = tmp_path / "site"
    write(folder / "a.txt", [f"{source}. Das Tor!" for source, _ in toy_pairs()[:12]])
    write(folder / "b.md", ["# rot tag", "", "Das **Eis** und das [Rad](https://example.org)."])
    write(folder / "c.json", ['{"greeting": "Tag, {name}!"'])
    shared = {key: small[key] for key in ("source", "target", "model", "precision", "beam")}
    translate(folder, out=tmp_path / "translated", **shared)
    small |= {"text": folder, "strategy": "auto", "dry_run": True}
    result = train("distil", **small)
    assert result.summary["hops"]["sentences"] == 15 and result.summary["hops"]["new"] == 0
    assert "Skipped c.json" in caplog.text
    assert result.card is None and not small["out"].exists()


def test_peoples_pairs_count_double_and_nothing_validated_on_is_learnt(small, tmp_path):
    pairs = toy_pairs()
    memory = tmp_path / "memory.csv"
    rows = [f"de,cs,{source},{target}" for source, target in (pairs[0], pairs[28])]
    write(memory, ["source_language,target_language,source,translation", *rows])
    corpora = {
        "train": write_corpus(tmp_path / "train", pairs[40:44]),
        "valid": write_corpus(tmp_path / "valid", pairs[26:30]),
    }
    card = train("distil", memory=memory, **corpora, **small).card
    assert card["train"]["pairs"] == 25 + 2 * (4 + 1)
    assert not read_seen(small["out"]) & {sentence_hash(source) for source, _ in pairs[26:30]}
    assert card["comparison"]["against"] == "references"
    assert card["comparison"]["systems"]["teacher"]["bleu"] is not None
    assert not (small["out"] / "held_out.json").exists()


def test_by_default_a_small_model_also_learns_rewordings_but_none_of_held_out_text(real, tmp_path):
    real |= {"strategy": "direct", "max_steps": 1}
    plain = train("distil", **real | {"out": tmp_path / "plain"}, reword=False, dry_run=True)
    planned = train("distil", **real, dry_run=True)
    assert (plain.summary["hops"]["new"], planned.summary["hops"]["new"]) == (60, 4 * 60)

    def back_from_english(lines):
        model = {"model": real["model"], "precision": "fp32", "strategy": "direct"}
        for source, target in (("de", "en"), ("en", "de")):
            lines = translate(text=lines, source=source, target=target, split=False, **model).text
        return set(map(sentence_hash, lines.splitlines()))

    train("distil", **real)
    seen, own = read_seen(real["out"]), real["text"].read_text(encoding="utf-8")
    assert len(seen & back_from_english(own) - set(map(sentence_hash, own.splitlines()))) > 40
    held = "\n".join(source for source, _ in ModelVersions(real["out"]).held_out())
    assert held and not seen & back_from_english(held)


def test_a_model_that_cannot_reword_is_refused_only_if_it_was_asked_to(small, monkeypatch):
    monkeypatch.setattr("pivotmt.training.rewording.DEFAULT_PIVOTS", ["zul_Latn"])
    with pytest.raises(InputError, match="--reword needs"):
        train("distil", **small | {"reword": True})
    assert train("distil", **small | {"reword": None}).card["train"]["pairs"] == 27


def test_short_statements_are_joined_and_no_words_are_lost_or_mismatched():
    plan = SimpleNamespace(source="deu_Latn", target="ces_Latn")
    statements = [(f"Satz {letter}.", f"Věta {letter}.") for letter in "abcdefghij"]
    others = [("Wer?", "Kdo?"), ("Seite 3.", "Strana 3."), ("Lang" * 26 + ".", "Dlouhá.")]
    pairs = with_short_ones_joined(plan, statements + others, 256)
    assert sum(", " in source for source, _ in pairs) == 3 and set(others) < set(pairs)
    halves = [
        (f"{source.removesuffix('.')}.", f"{target.removesuffix('.')}.")
        for pair in set(pairs) - set(others)
        for source, target in zip(*(text.split(", ") for text in pair), strict=True)
    ]
    assert sorted(halves) == statements
    assert with_short_ones_joined(plan, (statements + others)[::-1], 256) == pairs
    assert with_short_ones_joined(plan, statements, 16) == statements
    plan.target = "zho_Hans"
    assert with_short_ones_joined(plan, statements, 256) == statements


def test_a_swap_keeps_the_previous_model_and_a_running_translation_its_own(small):
    out, versions = small["out"], ModelVersions(small["out"])
    names, pinned, running = [], [], Run("translate", Settings(db=out.parent / "db")).models
    for seed in range(3):
        train("distil", **small, seed=seed, overwrite=True)
        names.append(versions.in_use)
        pinned.append(running.weights(str(out)))
    assert len(set(names)) == 3
    assert (out / "previous").resolve().name == names[1]
    assert sorted(path.name for path in (out / "versions").iterdir()) == sorted(names[1:])
    assert (out / "model.safetensors").resolve().parent.name == names[2]
    assert {Path(weights.location).name for weights in pinned} == {names[0]}


def test_adapters_change_only_the_linear_layers(small, tiny):
    small |= {"adapters": True, "lora_rank": 2, "learning_rate": 1e-2, "max_steps": 1}
    whole = load_file(train("distil", **small).folder / "model.safetensors")
    base = load_file(tiny / "model.safetensors")
    changed = {name for name in whole if not torch.equal(whole[name], base[name].float())}
    assert whole.keys() == base.keys() and changed
    assert all(name.endswith(("proj.weight", "fc1.weight", "fc2.weight")) for name in changed)


def test_a_batch_in_parts_gives_the_same_gradients(tiny):
    reader = Seq2Seq(load_backbone(tiny, "nllb", torch.device("cpu"))).eval()
    item = {"source": ["deu_Latn", "rot tag"], "target": "ces_Latn"}
    batch, parameters = [Example(item, "rud " * n) for n in (1, 5, 2)], list(reader.parameters())
    gradients = []
    for parts in ([batch], [batch[:1], batch[1:]]):
        reader.zero_grad()
        phase = Phase(reader, reader.token_losses, None, parts=lambda _, parts=parts: parts)
        _add_gradients(phase, batch, parameters)
        gradients.append([parameter.grad for parameter in parameters])
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"text": None}, "needs --text"),
        ({"text": "missing.txt"}, "no file or folder missing.txt"),
        ({"limit": 5}, "too few to hold some out"),
        ({"lora_rank": 4}, "--lora-rank is for adapters"),
        ({"drop_overlap": True}, "--drop-overlap is only for"),
        ({"out": "."}, "did not write"),
        ({"strategy": "fast"}, "Unknown strategy"),
    ],
)
def test_bad_input_is_refused_before_the_teacher_works(
    small, changes, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pivotmt.engine.model.LoadedModel.translate", None)
    with pytest.raises(InputError, match=message):
        train("distil", **small | changes)


def test_another_training_leaves_a_distilled_folder_alone(small, quick):
    train("distil", **small)
    with pytest.raises(InputError, match="holds a model for deu_Latn:ces_Latn"):
        train("distil", **small | {"target": "fr"})
    with pytest.raises(InputError, match="distilled model's versions"):
        train("direct", **quick, overwrite=True)


@pytest.mark.parametrize(
    ("student", "promoted"),
    [((20, 40, 3), True), ((19.9, 45, 0), False), ((25, 39.9, 0), False), ((25, 45, 5), False)],
)
def test_a_model_must_be_no_worse_in_any_respect(student, promoted):
    def trial(bleu, chrf, flagged):
        return Trial(bleu=bleu, chrf_plus_plus=chrf, flagged=flagged, seconds=1)

    systems = dict.fromkeys(["in use", "untuned", "teacher"], trial(20, 40, 2))
    systems["student"] = trial(*student)
    assert decide(systems, 200, True, "old", force=False).promoted is promoted
    first = decide(systems, 200, True, None, force=False)
    assert first.promoted and ("But the new model is worse" in first.reason) is not promoted
    blind = decide(systems, 200, False, None, force=False)
    assert ("But the new model is worse" in blind.reason) is (student[2] == 5)


@pytest.mark.long
def test_a_student_of_scrambled_text_is_not_promoted(real, shared):
    first = train("distil", **real, epochs=1)
    counts = first.summary["lessons"]
    assert counts["kept"] < 0.7 * sum(counts.values()) and counts["unsure"]
    versions = ModelVersions(real["out"])
    good, held = versions.in_use, versions.held_out()

    chance, words = random.Random(0), real["text"].read_text(encoding="utf-8").split()
    write(real["text"], [" ".join(chance.sample(words, 8)).replace(".", "") for _ in range(100)])
    harder = {"strategy": "direct", "learning_rate": 3e-3, "warmup_steps": 0, "epochs": 6}
    second = train("distil", **real, **harder)
    assert not second.card["comparison"]["promoted"]
    assert second.card["comparison"]["reason"].startswith("Not promoted")
    assert (versions.in_use, versions.held_out()) == (good, held)
    assert json.loads((real["out"] / "training.json").read_text()) == first.card
    assert computed(train("distil", **real, **harder)) == 0


@pytest.mark.slow
def test_killed_twice_it_finishes_without_repeating_work(real, flags, cli, tmp_path):
    real |= {"max_steps": 4, "train_batch_size": 4, "checkpoint_seconds": 0, "effort": "low"}
    command = ["train", "distil", *flags(real)]

    def hops():
        answer = cli("cache", "sql", "SELECT count(*) AS n FROM translations", "--json")
        return json.loads(answer.out)[0]["n"]

    def kill(moment):
        ended = processes.run(moment, *command, program=("-c", KILLED))
        assert ended.returncode == -signal.SIGKILL, ended.stderr
        return ended

    kill("translating")
    kept = hops()
    assert kept > 30 and not list(real["out"].glob("versions/*"))
    kill("training")
    assert hops() > kept and not (real["out"] / "current").exists()
    runs = "SELECT count(DISTINCT run) AS n FROM translations"
    assert json.loads(cli("cache", "sql", runs, "--json").out) == [{"n": 2}]

    done = cli(*command, "--summary", tmp_path / "summary.json")
    assert done.code == 0 and "resuming from the checkpoint at step 2" in done.err
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["hops"]["new"] <= 2 * 6  # The student's and the untuned model's, for the card.
    assert (real["out"] / "model.safetensors").exists()


def test_the_saved_weights_lie_between_the_untuned_and_the_trained(small, tiny, tmp_path):
    def change(blend):
        folder = train("distil", **small | {"out": tmp_path / str(blend)}, blend=blend).folder
        name = "model.decoder.layers.0.fc1.weight"
        return (load_file(path / "model.safetensors")[name] for path in (folder, tiny))

    whole, half = (torch.sub(*change(blend)) for blend in (1, 0.5))
    assert whole.abs().max() > 1e-4
    torch.testing.assert_close(half, whole / 2, atol=1e-6, rtol=0)


def test_a_kill_just_before_the_swap_leaves_the_old_model_and_the_rerun_swaps(small, monkeypatch):
    train("distil", **small)
    versions, small["seed"], small["overwrite"] = ModelVersions(small["out"]), 1, True
    old, link = versions.in_use, ModelVersions._link

    def link_or_die(self, name, target):
        if name == "current":
            raise KeyboardInterrupt
        link(self, name, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ModelVersions, "_link", link_or_die)
        train("distil", **small)
    assert versions.in_use == old and load_file(small["out"] / "model.safetensors")
    monkeypatch.setattr("pivotmt.training.trainers.loop.Loop.run", None)
    train("distil", **small)
    assert versions.in_use != old and (small["out"] / "previous").resolve().name == old


def test_a_foreign_training_json_does_not_stop_a_model(tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "model")
    (folder / "training.json").write_text('{"steps": 3}')
    result = translate(text="rot", source="de", target="cs", model=folder, strategy="direct")
    assert result.summary["hops"]["new"] == 1
