"""EVA against a slow, plain implementation in numpy, with no cache of any kind."""

import numpy as np
import pytest
import torch
from tiny_translators import save_tiny_llm
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

from pivotmt import InputError, translate
from pivotmt.engine.eva import vote
from pivotmt.engine.inspection import load_vocabulary
from pivotmt.models.loaded import unload_all

DE, FR = "deu_Latn", "fra_Latn"
TEXTS = ["ein Mann", "da ist es"]
PAIRS = [a + b for a in "aeinrst" for b in "aeinrst"]


@pytest.fixture(scope="module")
def llm(tmp_path_factory):
    return save_tiny_llm(tmp_path_factory.mktemp("llm"), ordinary=PAIRS, end_weight=0.1)


@pytest.fixture(autouse=True)
def own_mappings(tmp_path, monkeypatch):
    monkeypatch.setenv("PIVOTMT_DOWNLOAD_DIR", str(tmp_path))


def run(text, model, **options):
    options |= {"model": model, "precision": "fp32", "preprocess": False, "split": False}
    [sentence] = translate(text=text, source="de", target="fr", **options).segments[0].sentences
    return sentence.candidates[0]


@pytest.mark.parametrize("model", ["tiny", "llm"])
def test_one_model_twice_is_its_greedy_search(model, request):
    folder = request.getfixturevalue(model)
    for text in TEXTS:
        greedy = run(text, folder, strategy="direct", beam=1)
        assert run(text, folder, strategy="eva", sample_models=str(folder)).text == greedy.text


class Plain:
    def __init__(self, folder, family):
        self.vocabulary = load_vocabulary(folder, family)
        loader = AutoModelForCausalLM if family == "llm" else AutoModelForSeq2SeqLM
        self.model = loader.from_pretrained(folder)
        table = self.model.get_output_embeddings().weight.detach().double().numpy()
        self.table = unit(unit(table) - unit(table).mean(0))
        pieces = {t: self.vocabulary.piece(t) for t in range(len(table))}
        self.pieces = {t: p for t, p in pieces.items() if p and t not in self.vocabulary.control}

    def next(self, source, tokens):
        given = list(self.vocabulary.encoder_input(source, DE, FR))
        if self.model.config.is_encoder_decoder:
            written = torch.tensor([[*self.vocabulary.decoder_prefix(FR), *tokens]])
            output = self.model(torch.tensor([given]), decoder_input_ids=written)
        else:
            output = self.model(torch.tensor([given + tokens]))
        shares = output.logits[0, -1].softmax(0).detach().double().numpy()
        for end in getattr(self.vocabulary, "ends", [])[1:]:
            shares[self.vocabulary.end] += shares[end]
            shares[end] = 0
        return shares


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)


def plain_matrix(own, main):
    same = {t: u for t, p in own.pieces.items() for u, q in main.pieces.items() if p == q}
    x, z, ours, theirs = own.table, main.table, list(same), list(same.values())

    def whitening(rows):
        values, vectors = np.linalg.eigh(rows.T @ rows)
        return vectors @ np.diag(values**-0.5) @ vectors.T

    wx, wz = whitening(x[ours]), whitening(z[theirs])
    x, z = x @ wx, z @ wz
    u, s, vt = np.linalg.svd(x[ours].T @ z[theirs])
    x = unit(x @ u * s**0.5 @ u.T @ np.linalg.inv(wx) @ u)
    z = unit(z @ vt.T * s**0.5 @ vt @ np.linalg.inv(wz) @ vt.T)
    cosines = x[list(own.pieces)] @ z[list(main.pieces)].T
    near_own, near_main = np.sort(cosines, 1)[:, -10:].mean(1), np.sort(cosines, 0)[-10:].mean(0)
    matrix = np.zeros((len(x), len(z)))
    for token, row in zip(own.pieces, 2 * cosines - near_own[:, None] - near_main, strict=True):
        best = sorted(zip(row, main.pieces, strict=True))[-10:]
        best = {match: score for score, match in best if score >= 0.1}
        if token in same:
            matrix[token, same[token]] = 1
        elif best and not (len(best) > 5 and np.std(list(best.values())) <= 0.01):
            matrix[token, list(best)] = np.array(list(best.values())) / sum(best.values())
    matrix[own.vocabulary.end, main.vocabulary.end] = 1
    return matrix


def plain_eva(main, other, source, steps):
    matrix, tokens = plain_matrix(other, main), []
    for _ in range(steps):
        text = main.vocabulary.spelled(tokens).lstrip()
        votes = [
            main.next(source, tokens),
            other.next(source, other.vocabulary.text_tokens(text)) @ matrix,
        ]
        backed = [a for a, b in (votes, votes[::-1]) if a.argmax() in b.argsort()[-3:]]
        token = int(np.mean(backed or votes, 0).argmax())
        if token == main.vocabulary.end:
            break
        tokens.append(token)
    return main.vocabulary.text(tokens)


@pytest.mark.parametrize("main_is_llm", [False, True])
def test_unlike_vocabularies_agree_with_the_plain_implementation(main_is_llm, tiny, llm):
    (main, family), other = sorted(
        [(tiny, "nllb"), (llm, "llm")], key=lambda m: (m[1] == "llm") != main_is_llm
    )
    plain, swayed = (Plain(main, family), Plain(*other)), 0
    for text in TEXTS:
        expected = plain_eva(*plain, text, steps=20)
        found = run(text, main, strategy="eva", sample_models=str(other[0])).text
        assert expected and found.startswith(" ".join(expected.splitlines()))
        swayed += not run(text, main, strategy="direct", beam=1).text.startswith(expected)
    assert swayed


def test_the_mapping_is_computed_once(tiny, llm, tmp_path, monkeypatch):
    run("da", tiny, strategy="eva", sample_models=str(llm))
    assert len(list((tmp_path / "eva").glob("*.safetensors"))) == 1
    unload_all()
    monkeypatch.delattr("pivotmt.models.chunks.eva.map_tokens")
    assert run("ja", tiny, strategy="eva", sample_models=str(llm)).path == "eva"


def test_a_model_that_no_other_backs_has_no_vote():
    shares = torch.tensor([[0.5, 0.3, 0.2, 0, 0], [0.3, 0.4, 0.3, 0, 0], [0, 0, 0, 0, 1.0]])
    assert vote(shares).tolist() == pytest.approx([0.4, 0.35, 0.25, 0, 0])
    assert vote(shares[1:]).tolist() == pytest.approx([0.15, 0.2, 0.15, 0, 0.5])


@pytest.mark.parametrize(
    ("others", "message"),
    [(None, "needs a second model"), ("m@http://127.0.0.1:1/v1", "only text")],
)
def test_eva_refuses_what_it_cannot_read(others, message, tiny):
    with pytest.raises(InputError, match=message):
        run("da", tiny, strategy="eva", sample_models=others, dry_run=True)
