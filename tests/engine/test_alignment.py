import pytest
import tiny_translators as tiny
import torch
from transformers import AutoModelForSeq2SeqLM

from pivotmt.engine.alignment import align, cross_attention
from pivotmt.engine.general import GeneralStepper
from pivotmt.engine.loading import load_model

SAVERS = {
    "nllb": tiny.save_tiny_nllb,
    "t5": tiny.save_tiny_t5,
    "marian": tiny.save_tiny_marian,
    "mbart50": tiny.save_tiny_mbart,
}
INPUTS = [
    {"given": ["deu_Latn", "ein Hund ☃ im Garten"], "text": ["eng_Latn", "a dog in a garden"]},
    {"given": ["deu_Latn", "ein Mann"], "text": ["eng_Latn", "a man"]},
]


@pytest.mark.parametrize("family", SAVERS)
def test_links_are_the_cross_attention_of_transformers(family, tmp_path):
    folder = SAVERS[family](tmp_path / "model")
    translator = load_model(folder, family, "fp32", "cpu")
    pairs = translator.forced_pairs(INPUTS)
    model = AutoModelForSeq2SeqLM.from_pretrained(folder, attn_implementation="eager").eval()
    general = GeneralStepper(AutoModelForSeq2SeqLM.from_pretrained(folder))
    for stepper in (translator.stepper, general):
        for pair, found in zip(pairs, cross_attention(stepper, pairs, 2 / 3), strict=True):
            layers = model(
                input_ids=torch.tensor([pair.input]),
                decoder_input_ids=torch.tensor([pair.sequence[:-1]]),
                output_attentions=True,
            ).cross_attentions
            expected = layers[2 * len(layers) // 3][0].mean(0)
            assert torch.allclose(found[: len(expected), : len(pair.input)], expected, atol=1e-4)

    for item, row in zip(INPUTS, align(translator, INPUTS, 2 / 3), strict=True):
        text, given = item["text"][1], item["given"][1]
        assert {at for link in row["links"] for at in range(*link[:2])} >= {0, len(text) - 1}
        assert all(given[link[2] : link[3]].strip(" ☃") for link in row["links"])
