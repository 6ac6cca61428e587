import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu import sentence_chrf
from tiny_scorers import save_comet, save_genfuser

from pivotmt.core.errors import InputError
from pivotmt.core.merging_recipes import MergeRecipe
from pivotmt.core.recipes import Runtime, Weights
from pivotmt.models.comet_model import Comet
from pivotmt.models.llm.disagreement import differ_materially
from pivotmt.models.mergers.fusion import fuse
from pivotmt.models.mergers.genfuser import GenFuser
from pivotmt.models.mergers.mbr import choose_by_mbr
from pivotmt.storage.weights import folder_hash

RECIPE = MergeRecipe(method="any", beam=2)


def item(*candidates, source="Ein Hund."):
    return {"source": ["deu_Latn", source], "target": "eng_Latn", "candidates": list(candidates)}


def mbr(inputs, method="mbr-chrf", folder=None):
    weights = folder and Weights(fingerprint=folder_hash(folder), location=str(folder))
    return choose_by_mbr(MergeRecipe(method=method, weights=weights), inputs, Runtime(device="cpu"))


def test_mbr_equals_the_mean_of_sacrebleus_chrf():
    pool = ["A dog runs.", "A dog is running.", "A dog runs.", "", "The cat"]
    [row] = mbr([item(*pool)])
    expected = [sum(sentence_chrf(text, [ref]).score for ref in pool) / 5 for text in pool]
    assert row["utilities"] == pytest.approx(expected)


def test_equal_candidates_keep_their_votes():
    pool = ["A dog runs fast.", "A dog runs fast!", "The hound is quick."]
    once, thrice = mbr([item(*pool), item(*pool, pool[2], pool[2])])
    assert (once["text"], thrice["text"]) == (pool[0], pool[2])


def test_mbr_with_comet(tmp_path):
    folder = save_comet(tmp_path / "comet22", "comet22")
    comet = Comet(folder)
    pool = ["A dog.", "One hound!", "A dog."]
    row = mbr([item("Other.", "Pool."), item(*pool)], "mbr-comet", folder)[1]
    expected = [
        sum(comet.score([{"src": "Ein Hund.", "mt": text, "ref": ref}])[0] for ref in pool) / 3
        for text in pool
    ]
    assert row["utilities"] == pytest.approx(expected, abs=1e-6)
    with pytest.raises(InputError, match="reads references"):
        mbr([item(*pool)], "mbr-comet", save_comet(tmp_path / "kiwi", "kiwi"))


def fuse_towards(goal, pool, language="eng_Latn"):
    def score(text):
        return sentence_chrf(text, [goal]).score

    ranked = sorted(((text, score(text)) for text in pool), key=lambda pair: -pair[1])
    [fused] = fuse([ranked], language, lambda pools: [list(map(score, texts)) for texts in pools])
    return fused, ranked[0]


@pytest.mark.parametrize(
    ("goal", "pool", "language"),
    [
        ("my dog often runs home", ["my cat often runs home", "my dog often runs off"], "eng_Latn"),
        ("so we all go there now", ["we all go there", "so we go there now"], "eng_Latn"),
        # Only the second `the cat` changes.
        ("the cat saw the dog", ["the cat saw the cat", "elephants saw the dog"], "eng_Latn"),
        ("红色的狗跑回家", ["红色的猫跑回家", "蓝色的狗跑走了"], "zho_Hans"),
    ],
)
def test_fusion_takes_the_best_span_of_each(goal, pool, language):
    assert fuse_towards(goal, pool, language)[0] == (goal, 100)


TEXTS = st.lists(st.sampled_from(["ab", "cd", "ef", "gh"]), max_size=6).map(" ".join)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(TEXTS, st.lists(TEXTS, min_size=1, max_size=4))
def test_fusion_never_scores_below_its_base(goal, pool):
    (text, score), (_, base_score) = fuse_towards(goal, pool)
    assert score == sentence_chrf(text, [goal]).score >= base_score


def test_genfuser_reads_llm_blenders_format(tmp_path):
    fuser = GenFuser(save_genfuser(tmp_path), "cpu")
    assert fuser.prompt(item("A dog.", "A </s> tag"))[0] == (
        "Instruction: Translate this sentence from German to English.</s>Input: Ein Hund.</s>"
        "Candidate 0: <extra_id_0>:A dog.</s>Candidate 1: <extra_id_1>:A < /s> tag</s>"
        "Summarize candidates into a better one for the given instruction:"
    )
    inputs = [item("A dog.", "x" * 500), item("x" * 500), item("A", source="x" * 2000)]
    rows = fuser.merge(RECIPE, inputs, None)
    assert [row["text"] for row in rows] == ["abc"] * 3
    assert [row["flags"] for row in rows] == [[], ["truncated"], ["truncated"]]


LONG = (
    "The old man who lives by the river walks to the market with his dog on {} morning of the week."
)


@pytest.mark.parametrize(
    ("candidates", "differ"),
    [
        (["A dog runs.", "a dog runs", "A dog runs!"], False),
        ([LONG.format("one"), LONG.format("a")], False),
        ([LONG.format("one"), LONG.format("one").replace("market", "station")], True),
        ([LONG.format("3"), LONG.format("4")], True),
        (["A dog runs.", "A dog runs.", "A cat runs."], True),
        (["A dog runs.", ""], True),
    ],
)
def test_material_differences(candidates, differ):
    assert differ_materially(candidates) == differ
