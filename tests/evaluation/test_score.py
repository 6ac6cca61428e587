"""`score` with no reference or several, on lists, and with a researcher's own metric."""

import json

import pyarrow
import pytest
import sacrebleu

from pivotmt import InputError, combine, score

OUTPUTS = ["the cat sat on a mat today", "a dog ran in the park"]
FIRST = ["the cat sat on the mat", "a dog was running in the park"]
SECOND = ["a cat sat on a mat today", "the dog ran in the park"]
LENGTH_GAP = """
class Gap:
    lower_is_better = True

    def score(self, sources, candidates, source_language, target_language, references):
        assert target_language == "eng_Latn"
        return [abs(len(a) - len(b)) for a, b in zip(candidates, references or sources)]
"""


def test_several_references_score_as_in_sacrebleu(cli, write):
    references = ["--ref", write("first", FIRST), "--ref", write("second", SECOND)]
    result = cli("score", write("out", OUTPUTS), *references, "--to", "en", "--json")
    bleu, chrf, *_ = json.loads(result.out)
    assert bleu["score"] == pytest.approx(sacrebleu.corpus_bleu(OUTPUTS, [FIRST, SECOND]).score)
    assert chrf["score"] == pytest.approx(sacrebleu.corpus_chrf(OUTPUTS, [FIRST, SECOND]).score)
    assert bleu["signature"].startswith("nrefs:2|")


def test_outputs_may_follow_the_reference_option(cli, write):
    result = cli("score", "--ref", write("ref", FIRST), write("out", OUTPUTS), "--to", "en")
    assert result.code == 0, result.err


def test_an_experiment_may_gain_a_reference(write):
    shared = {"target": "en", "experiment": "nightly", "source_file": write("source", ["a", "b"])}
    score(write("out", OUTPUTS), reference=write("first", FIRST), **shared)
    later = score(write("out", OUTPUTS), reference=[FIRST, SECOND], **shared)
    assert not later.comparisons[0].drops


def test_a_metric_that_needs_a_reference_says_which_do_not(write):
    with pytest.raises(InputError, match=r"bleu needs a reference.*--ref.*metricx"):
        score(write("out", OUTPUTS), target="en")


@pytest.mark.parametrize("column", [list, pyarrow.array])
def test_lists_and_columns_have_one_segment_for_each_item(column):
    outputs, references = ["one\ntwo three four", ""], ["one two three four", "five"]
    result = score(column(outputs), reference=column(references), target="en", metrics="chrf")
    assert result.systems[0].segment_scores == [100, 0]


def test_systems_may_be_named_lists():
    result = score({"mine": OUTPUTS, "same": FIRST}, reference=FIRST, target="en", metrics="bleu")
    assert [(one.system, round(one.score) == 100) for one in result.scores] == [
        ("mine", False),
        ("same", True),
    ]
    with pytest.raises(InputError, match="has 2 lines, but mine has 1"):
        score({"mine": OUTPUTS[:1]}, reference=FIRST, target="en")


def test_a_plugin_is_a_metric_and_is_run_again_after_an_edit(write, tmp_path):
    plugin = tmp_path / "My-Gap.py"
    plugin.write_text(LENGTH_GAP)

    def gap(**files):
        [found] = score(write("out", ["abc"]), target="en", metrics=f"{plugin}:Gap", **files).scores
        assert found.label == "Gap" and found.lower_is_better
        return found.score

    assert gap(reference=write("ref", ["abcde"])) == 2
    assert gap(source_file=write("source", ["abcdefg"])) == 4
    plugin.write_text(LENGTH_GAP.replace("abs(", "10 * abs("))
    assert gap(reference=write("ref", ["abcde"])) == 20


def test_a_plugin_is_a_utility(write, tmp_path):
    (tmp_path / "gap.py").write_text(LENGTH_GAP)
    files = [write(text, [text]) for text in ("a", "abcd", "abcdefghi")]
    utility = f"{tmp_path}/gap.py:Gap"
    result = combine(write("source", ["Wort"]), files, source="de", target="en", utility=utility)
    assert result.text == "abcd"


def test_bleu_on_a_script_without_spaces_names_better_metrics(caplog):
    score(["แมวนั่งบนเสื่อ"], reference=["แมวนอนบนเสื่อ"], target="th", metrics="bleu")
    assert "spBLEU or chrF" in caplog.text
