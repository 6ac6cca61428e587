"""Each method, from the command to the use of its folder."""

import json

import pytest
import torch
from safetensors.torch import load_file
from tiny_training import WORDS, toy_pairs, write_corpus

from pivotmt import InputError, train, translate
from pivotmt.core.prompts import MERGE_PROMPT, TRANSLATE_PROMPT
from pivotmt.engine.checkpoint import read_json

TEXT = "rot tag eis\nohr rad"


def candidates_of(result):
    return [each.text for each in result.segments[0].sentences[0].candidates]


def test_the_direct_model_learns_the_language_and_serves_the_direct_path(quick, common, tmp_path):
    pairs = toy_pairs()
    corpus = write_corpus(tmp_path / "more", pairs[40:])
    longer = {"train": corpus, "max_steps": 120, "train_batch_size": 16, "learning_rate": 1e-2}
    result = train("direct", **quick | longer, dropout=0, validate_every=120)

    text = "\n".join(source for source, _ in pairs[:20])
    tuned = translate(text=text, strategy="direct", direct_model=result.folder, **common)
    words = tuned.text.split()
    assert sum(word in WORDS.values() for word in words) >= 0.8 * max(len(words), 60)


def test_the_folder_holds_safetensors_and_a_card(quick, cli, tuning_flags):
    done = cli("train", "direct", *tuning_flags(quick | {"max_steps": 6}), "--json")
    card = json.loads((quick["out"] / "training.json").read_text())
    assert json.loads(done.out) == card
    assert (card["source"], card["target"], card["family"]) == ("deu_Latn", "ces_Latn", "nllb")
    assert (card["train"]["pairs"], card["valid"]["pairs"]) == (12, 2)
    assert card["settings"]["learning_rate"] == 3e-3
    assert [each["step"] for each in card["history"]] == [0, 3, 6]
    assert card["validation"] == card["history"][-1]
    assert "model.safetensors" in card["files"]
    assert {path.name for path in quick["out"].glob("[!.]*")} == {*card["files"], "training.json"}
    before, after = (read_json(quick[folder], "config.json") for folder in ("model", "out"))
    assert after == before
    assert "step 6: validation BLEU" in done.err


def test_the_defaults_are_the_papers(quick):
    for name in ("train_batch_size", "learning_rate"):
        del quick[name]
    settings = train("direct", **quick | {"max_steps": 1}).card["settings"]
    names = ("learning_rate", "train_batch_size", "dropout", "patience")
    assert [settings[name] for name in names] == [2e-5, 2, 0.1, 3]


@pytest.mark.parametrize(("method", "base"), [("fid", "tiny"), ("fid", "t5"), ("trice", "tiny")])
def test_a_merger_works_at_once_and_is_cached(method, base, quick, common, request):
    base = request.getfixturevalue(base)
    result = train(method, **quick | {"max_steps": 6, "validate_every": 6}, base=base)
    assert result.card["validation"]["loss"] < result.card["history"][0]["loss"]

    use = common | {"text": TEXT, "strategy": method, "merger_model": result.folder}
    use["guards"] = "flag"  # A random model writes text that would give way to its candidate.
    first, again = translate(**use), translate(**use)
    assert [segment.sentences[0].chosen for segment in first.segments] == [method] * 2
    assert first.summary["stages"]["merge"]["computed"] == 2
    assert again.summary["stages"]["merge"]["cached"] == 2
    assert again.text == first.text


def test_trice_trains_two_stages_and_reads_the_direct_candidate(quick, common):
    result = train("trice", **quick)
    assert [(each["phase"], each["step"]) for each in result.card["history"]] == [
        (stage, step) for stage in (1, 2) for step in (0, 2)
    ]
    assert load_file(result.folder / "fine_layer.safetensors")["linear2.weight"].any()
    merged = translate(text="rot", strategy="trice", merger_model=result.folder, **common)
    assert candidates_of(merged) == [translate(text="rot", strategy="direct", **common).text]


def test_a_second_merger_translates_nothing_again(quick, tiny, tmp_path):
    quick |= {"db": tmp_path / "empty.duckdb", "max_steps": 1}
    first = train("fid", **quick, base=tiny).summary["stages"]["generate"]
    second = train("trice", **quick | {"out": tmp_path / "second"}).summary["stages"]["generate"]
    assert first["computed"] > 14
    assert (second["computed"], second["cached"]) == (0, 14)


@pytest.mark.parametrize(
    ("task", "strategy", "prompt"),
    [("merge", "llm", MERGE_PROMPT), ("translate", "llm-direct", TRANSLATE_PROMPT)],
    ids=["merge", "translate"],
)
def test_lora_lowers_the_loss_and_its_folder_replies(task, strategy, prompt, quick, common, llama):
    longer = {"max_steps": 60, "validate_every": 60, "learning_rate": 1e-2, "train_batch_size": 4}
    result = train("llm", **quick | longer, base=llama, task=task, dropout=0)
    assert result.card["prompt"] == prompt
    assert result.card["validation"]["loss"] < result.card["history"][0]["loss"] / 2

    before, after = (load_file(folder / "model.safetensors") for folder in (llama, result.folder))
    changed = {name.split(".")[-2] for name in before if not torch.equal(before[name], after[name])}
    assert changed == {f"{name}_proj" for name in ("q", "k", "v", "o", "gate", "up", "down")}

    use = common | {"text": "rot tag eis", "strategy": strategy, "merger_model": result.folder}
    assert translate(**use).segments[0].sentences[0].chosen == strategy
    assert translate(**use).summary["stages"]["merge"]["cached"] == 1


def test_qlora_learns_in_four_bits_and_saves_whole_weights(quick, llama):
    pytest.importorskip("bitsandbytes", reason="needs the qlora extra")
    longer = {"max_steps": 30, "validate_every": 15, "learning_rate": 1e-2, "task": "translate"}
    result = train("llm", **quick | longer, base=llama, dropout=0, qlora=True)
    untuned = result.card["history"][0]["loss"]
    assert result.card["validation"]["loss"] < 0.7 * untuned

    def first_loss(base, name):
        again = quick | longer | {"max_steps": 1, "out": quick["out"].with_name(name)}
        return train("llm", **again, base=base).card["history"][0]["loss"]

    assert first_loss(llama, "exact") != pytest.approx(untuned, abs=1e-4)
    assert first_loss(result.folder, "reloaded") < 0.8 * untuned
    before, after = (load_file(folder / "model.safetensors") for folder in (llama, result.folder))
    assert all(after[name].shape == before[name].shape for name in before)


def test_an_llm_given_another_prompt_says_so(quick, common, llama, caplog):
    folder = train("llm", **quick | {"max_steps": 1}, base=llama, task="translate").folder
    translate(text="rot", strategy="llm", merger_model=folder, **common)
    assert "trained on another prompt (--task translate" in caplog.text


def test_another_direction_or_k_is_said(quick, common, tiny, caplog):
    folder = train("fid", **quick, base=tiny, top_k=2).folder
    use = common | {"text": "rot", "strategy": "fid", "merger_model": folder}
    caplog.clear()
    translate(**use, top_k=2, dry_run=True)
    assert "trained" not in caplog.text
    translate(**use | {"target": "es"}, dry_run=True)
    assert "trained for deu_Latn:ces_Latn, not deu_Latn:spa_Latn" in caplog.text
    assert "trained on the top 2 candidates, and is given the top 3" in caplog.text


def test_a_direct_model_on_another_direction_says_so(quick, common, caplog):
    folder = train("direct", **quick).folder
    translate(text="rot", strategy="direct", direct_model=folder, **common | {"target": "es"})
    assert "trained for deu_Latn:ces_Latn, not deu_Latn:spa_Latn" in caplog.text


def test_the_wrong_folder_is_refused(quick, common, tiny):
    use = common | {"text": "rot", "strategy": "fid"}
    with pytest.raises(InputError, match="needs a trained --merger-model"):
        translate(**use)
    with pytest.raises(InputError, match="no finished merger"):
        translate(**use, merger_model=tiny)
    with pytest.raises(InputError, match="Use it with --direct-model"):
        translate(**use, merger_model=train("direct", **quick).folder)


def test_candidates_from_a_model_that_saw_the_sentences_are_warned_of(quick, tmp_path, caplog):
    tuned = train("direct", **quick, limit=10).folder
    train("trice", **quick | {"out": tmp_path / "trice"}, direct_model=tuned, dry_run=True)
    assert "was trained on 10 of these 12 sentences" in caplog.text
    assert not (tmp_path / "trice").exists()
