import pytest
from tiny_scorers import save_pairranker, save_sentence_encoder

from pivotmt.core.errors import InputError
from pivotmt.core.recipes import Runtime
from pivotmt.core.settings import Settings
from pivotmt.core.settings.changes import FILES
from pivotmt.core.settings.effects import key_settings
from pivotmt.models.chunks.rank import rank
from pivotmt.models.plugins import plugin_recipe
from pivotmt.models.rankers.embedding import Embedding
from pivotmt.models.rankers.pairranker import PairRanker


def item(source, text, **more):
    return {"source": ["deu_Latn", source], "text": ["eng_Latn", text], **more}


@pytest.fixture(scope="module")
def pairrm(tmp_path_factory):
    return save_pairranker(tmp_path_factory.mktemp("pairrm"))


def test_pairranker_follows_the_published_formula(pairrm):
    import torch
    from safetensors.torch import load_file
    from transformers import AutoConfig, AutoTokenizer, DebertaV2Model

    weights, tokenizer = (
        load_file(pairrm / "model.safetensors"),
        AutoTokenizer.from_pretrained(pairrm),
    )
    encoder = DebertaV2Model(AutoConfig.from_pretrained(pairrm)).eval()
    encoder.load_state_dict(
        {key: weights[f"pretrained_model.{key}"] for key in encoder.state_dict()}
    )
    parts = [
        "<|source|>Translate this sentence from German to English. Ja.",
        "<|candidate1|>Yes.",
        "<|candidate2|>No!",
    ]
    ids = [token for part in parts for token in tokenizer.encode(part)]
    states = encoder(torch.tensor([ids])).last_hidden_state[0].detach()

    def head(marker):
        joined = torch.cat([states[ids.index(4)], states[ids.index(marker)]])
        hidden = torch.tanh(weights["head_layer.1.weight"] @ joined + weights["head_layer.1.bias"])
        return float(weights["head_layer.4.weight"] @ hidden)

    inputs = [item("Ein viel längerer Satz.", "A", other="B"), item("Ja.", "Yes.", other="No!")]
    score = PairRanker(pairrm, "cpu").score(inputs, None)[1]
    assert abs(score) > 1e-3
    assert score == pytest.approx(head(5) - head(6), abs=1e-5)


def test_pairranker_reads_markers_in_text_as_text_and_cuts_long_input(pairrm):
    ids = PairRanker(pairrm, "cpu").encode(
        item("<|candidate1|>" + "a" * 3000, "<|source|>" + "b" * 3000, other="[SEP]" + "c" * 3000)
    )
    assert len(ids) == 2048
    assert [ids.count(token) for token in (2, 4, 5, 6)] == [3, 1, 1, 1]


@pytest.mark.parametrize("pooling", ["cls_token", "mean_tokens"])
def test_embedding_is_the_cosine_after_pooling_and_the_dense_layer(tmp_path, pooling):
    import torch
    from safetensors.torch import load_file

    ranker = Embedding(save_sentence_encoder(tmp_path, pooling), "cpu")
    dense = load_file(tmp_path / "2_Dense" / "model.safetensors")

    def embed(text):
        states = ranker.model(**ranker.tokenizer(text, return_tensors="pt")).last_hidden_state[0]
        pooled = states[0] if pooling == "cls_token" else states.mean(0)
        return torch.tanh(dense["linear.weight"] @ pooled + dense["linear.bias"]).detach()

    expected = float(torch.cosine_similarity(embed("Ja."), embed("Yes, it is."), dim=0))
    inputs = [item("Ja.", "Yes, it is."), item("Ja.", "Ja."), item("Ja.", "long " * 200)]
    assert ranker.score(inputs, None)[:2] == pytest.approx([expected, 1.0], abs=1e-5)


def test_the_wrong_kind_of_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="is not a sentence encoder"):
        Embedding(tmp_path, "cpu")
    save_sentence_encoder(tmp_path, "max_tokens")
    with pytest.raises(InputError, match="neither `cls` nor `mean`"):
        Embedding(tmp_path, "cpu")
    with pytest.raises(InputError, match="is not a PairRM model"):
        PairRanker(tmp_path, "cpu")


SCORE = "class Ranker:\n    def score(self, sources, texts, source, target):\n        return "


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("class Ranker(:", "Cannot read"),
        ("class Other: pass", "has no class 'Ranker'"),
        ("class Ranker: pass", r"score\(self, sources, candidates"),
        (SCORE + "[1 / 0]", "line 3, raised ZeroDivisionError"),
        (SCORE + "[]", "For 1 candidates it returned 0"),
        (SCORE + "[float('nan')]", "finite"),
    ],
)
def test_a_faulty_plugin_is_explained(tmp_path, code, message):
    (tmp_path / "my.py").write_text(code)
    with pytest.raises(InputError, match=message):
        rank(plugin_recipe(f"{tmp_path}/my.py:Ranker", "ranker"), [item("Ja.", "Yes.")], Runtime())


def test_a_plugin_is_told_each_candidates_own_languages(tmp_path):
    (tmp_path / "my.py").write_text(SCORE + "[len(text) + 10 * (target > 'f') for text in texts]")
    inputs = [item("Ja.", "a"), item("Ja.", "") | {"text": ["fra_Latn", "ab"]}, item("Ja.", "abc")]
    rows = rank(plugin_recipe(f"{tmp_path}/my.py", "ranker"), inputs, Runtime())
    assert rows == [{"score": 1}, {"score": 12}, {"score": 3}]


def test_a_plugin_changes_with_the_files_that_it_imports(tmp_path):
    (tmp_path / "own_parts").mkdir()
    (tmp_path / "own_parts/__init__.py").write_text("from .bonus import BONUS")
    (tmp_path / "my.py").write_text(f"import json, own_parts\n{SCORE}[own_parts.BONUS]")
    name, keys = f"{tmp_path}/my.py", set()
    for bonus in (1, 20):
        (tmp_path / "own_parts/bonus.py").write_text(f"BONUS = {bonus}")
        recipe = plugin_recipe(name, "ranker")
        assert rank(recipe, [item("Ja.", "Yes.")], Runtime()) == [{"score": bonus}]
        keys |= {recipe.to_json(), str(key_settings(Settings(ranker=name), FILES, None))}
    assert len(keys) == 4
