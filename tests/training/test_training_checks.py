"""What is refused or left out before any training."""

from types import SimpleNamespace

import pytest
from tiny_training import toy_pairs, write_corpus

from pivotmt import InputError, train
from pivotmt.training.examples import Examples
from pivotmt.training.leakage import note_apparent_leakage


def test_files_of_unequal_length_are_refused(quick, cli, tuning_flags, tmp_path):
    (tmp_path / "train.ces_Latn").write_text("rud\n")
    done = cli("train", "direct", *tuning_flags(quick))
    assert done.code == 2
    assert "has 12 lines" in done.err
    assert not quick["out"].exists()


def test_overlap_is_refused_whatever_its_case_and_punctuation(quick, tmp_path):
    pairs = toy_pairs()
    disguised = (f" {pairs[3][0].upper()}!", "another reference")
    quick["valid"] = write_corpus(tmp_path / "valid", [pairs[30], disguised])
    with pytest.raises(InputError, match=f"overlap: 1 .*{pairs[3][0]}.*--drop-overlap"):
        train("direct", **quick)
    assert not quick["out"].exists()
    assert train("direct", **quick, drop_overlap=True).card["train"]["pairs"] == 11


def test_the_summary_may_not_replace_the_corpus(quick, tmp_path):
    with pytest.raises(InputError, match="would overwrite an input"):
        train("direct", **quick, summary=tmp_path / "train.ces_Latn")


def test_one_corpus_for_both_is_refused_even_with_drop_overlap(quick):
    with pytest.raises(InputError, match="overlap: 12"):
        train("direct", **quick | {"valid": quick["train"]}, drop_overlap=True)


def test_without_valid_a_tenth_is_held_out_with_all_its_copies(quick, tmp_path):
    twice = write_corpus(tmp_path / "twice", toy_pairs()[:30] * 2)
    card = train("direct", **quick | {"train": twice, "valid": None}).card
    assert (card["train"]["pairs"], card["valid"]["pairs"]) == (54, 6)


def test_blank_and_overlong_pairs_are_left_out_and_counted(quick, tmp_path, caplog):
    odd = [("", "rud"), ("rot", " "), ("rot " * 3000, "rud")]
    train("direct", **quick | {"train": write_corpus(tmp_path / "odd", toy_pairs()[:8] + odd)})
    assert "Left out 2 pairs" in caplog.text
    assert "Left out 1 training pairs longer than" in caplog.text


@pytest.mark.parametrize(
    ("method", "changes", "message"),
    [
        ("bert", {}, "Unknown method"),
        ("direct", {"task": "translate"}, "--task is only for `train llm`"),
        ("direct", {"learning_rate": -1}, "--learning-rate"),
        ("direct", {"valid": None, "limit": 5}, "too few to hold some out"),
        ("direct", {"max_pair_tokens": 1}, "Every training pair has over 1 tokens"),
    ],
)
def test_bad_settings_are_refused(method, changes, message, quick):
    with pytest.raises(InputError, match=message):
        train(method, **quick | changes)


def test_the_wrong_kind_of_base_is_refused(quick, tiny, t5, llama):
    for method, base, message in [
        ("llm", tiny, "not a causal language model"),
        ("trice", t5, "needs the M2M100 architecture"),
        ("fid", llama, "train llm --task translate"),
        ("direct", t5, "does not know ces_Latn"),
    ]:
        with pytest.raises(InputError, match=message):
            train(method, **quick, base=base)


def test_other_files_are_never_overwritten(quick, tmp_path):
    for out in (tmp_path, tmp_path / "train.deu_Latn"):
        with pytest.raises(InputError, match="--out"):
            train("direct", **quick | {"out": out}, overwrite=True)
    tuned = train("direct", **quick).folder
    with pytest.raises(InputError, match="a model that this training reads"):
        train("direct", **quick, base=tuned, overwrite=True)


@pytest.mark.parametrize(
    ("seen", "sentences", "warnings"), [(30, 200, 1), (22, 200, 0), (30, 50, 0)]
)
def test_much_better_training_candidates_are_warned_of(seen, sentences, warnings):
    def examples(score):
        return Examples(by_path={"direct": [(score, "")] * sentences})

    notes = []
    run = SimpleNamespace(note=notes.append)
    note_apparent_leakage(run, examples(seen), examples(20), lambda scores, _: scores[0])
    assert len(notes) == warnings
