"""MetricX on a tiny mT5 in the published layout, against its recipe worked by hand."""

import io

import pytest
import sentencepiece
import torch
from transformers import MT5Config, MT5Model

from pivotmt import InputError, combine, score
from pivotmt.models.judges import Sample
from pivotmt.models.metricx import MetricX

SOURCES = ["Ein Hund läuft über die große Wiese.", "Ja."]
OUTPUTS = ["A dog runs </s> across the big meadow.", "Yes."]
OTHERS = ["A cat sleeps.", "No, never."]


@pytest.fixture(scope="module")
def metricx(tmp_path_factory):
    """The folder, and a function that scores one input as the model's authors describe it."""
    folder, pieces = tmp_path_factory.mktemp("metricx"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*SOURCES, *OUTPUTS, *OTHERS, "source: candidate: reference:"]),
        model_writer=pieces, model_type="char", pad_id=0, eos_id=1, unk_id=2, bos_id=-1,
        hard_vocab_limit=False, minloglevel=2,
    )  # fmt: skip
    (folder / "spiece.model").write_bytes(pieces.getvalue())
    torch.manual_seed(0)
    config = MT5Config(vocab_size=250112, d_model=8, d_kv=4, d_ff=16, num_layers=1, num_heads=2)
    model = MT5Model(config).eval()
    config.save_pretrained(folder)
    text = (folder / "config.json").read_text()
    untied = text.replace('"tie_word_embeddings": true', '"tie_word_embeddings": false')
    (folder / "config.json").write_text(untied)
    tokenizer = sentencepiece.SentencePieceProcessor(model_proto=pieces.getvalue())

    @torch.no_grad()
    def state(text):
        tokens = torch.tensor([tokenizer.encode(text)])
        encoded = model.encoder(input_ids=tokens).last_hidden_state
        start = torch.zeros(1, 1, dtype=torch.long)
        return model.decoder(input_ids=start, encoder_hidden_states=encoded)[0][0, 0]

    head = torch.zeros(250112, 8)
    head[250089] = state("source:")  # Scores then fall inside the range, and are not clamped.
    torch.save(model.state_dict() | {"lm_head.weight": head}, folder / "pytorch_model.bin")

    def by_hand(source, output, reference=None):
        more = "" if reference is None else f" reference: {reference}"
        logit = float(head[250089] @ state(f"source: {source} candidate: {output}{more}"))
        assert 0 < logit < 25
        return logit

    return folder, by_hand


def test_a_batch_scores_as_each_input_does_by_hand(metricx):
    folder, by_hand = metricx
    samples = [*map(Sample, SOURCES, OUTPUTS), *map(Sample, SOURCES, OUTPUTS, OTHERS)]
    expected = [by_hand(*sample) for sample in samples]
    model = MetricX(folder, torch.device("cpu"))
    assert model.errors(samples, None) == pytest.approx(expected, abs=1e-4)
    assert len({round(value, 3) for value in expected}) == 4
    model.head *= 100
    assert model.errors(samples[:1], None) == [25]


@pytest.mark.parametrize("references", [[], [OTHERS], [OTHERS, OUTPUTS]])
def test_as_a_metric_it_takes_any_number_of_references(metricx, write, references):
    folder, by_hand = metricx
    result = score(
        write("out", OUTPUTS),
        reference=[write(f"ref{n}", lines) for n, lines in enumerate(references)] or None,
        source_file=write("source", SOURCES),
        target="en",
        metrics="metricx,metricx-qe",
        metricx_model=folder,
    )

    def mean(columns):
        values = [one for column in columns for one in map(by_hand, SOURCES, OUTPUTS, column)]
        return pytest.approx(sum(values) / len(values), abs=1e-3)

    full, free = result.scores
    assert (full.score, free.score) == (mean(references or [[None] * 2]), mean([[None] * 2]))
    assert full.lower_is_better and full.signature.startswith(f"nrefs:{len(references)}|")


def test_as_a_ranker_and_a_utility_it_prefers_the_lower_error(metricx, write):
    folder, by_hand = metricx
    files = write("source", SOURCES), [write("a", OUTPUTS), write("b", OTHERS)]
    shared = {"source": "de", "target": "en", "metricx_model": folder}
    pools = list(zip(SOURCES, zip(OUTPUTS, OTHERS, strict=True), strict=True))

    ranked = [min(pool, key=lambda text: by_hand(source, text)) for source, pool in pools]
    assert combine(*files, **shared, ranker="metricx").text.splitlines() == ranked
    voted = [
        min(pool, key=lambda text: sum(by_hand(source, text, other) for other in pool))
        for source, pool in pools
    ]
    assert combine(*files, **shared, utility="metricx").text.splitlines() == voted


def test_another_model_is_refused(tiny):
    with pytest.raises(InputError, match="not a MetricX model"):
        MetricX(tiny, torch.device("cpu"))
