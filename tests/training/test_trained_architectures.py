"""FiD, TRICE and the local LLM against their definitions, on random weights."""

import pytest
import torch

from pivotmt.core.merging_recipes import MergeRecipe
from pivotmt.core.prompts import MERGE_PROMPT, render_prompt
from pivotmt.core.recipes import DecodeRecipe, TranslationModel, Weights
from pivotmt.core.settings.training import TrainingSettings
from pivotmt.core.training import Example, LocalLlmRecipe
from pivotmt.engine.loading import load_model
from pivotmt.models.mergers.fid import Fid
from pivotmt.models.mergers.local_llm import LocalLlm
from pivotmt.models.mergers.seq2seq import Seq2Seq, load_backbone
from pivotmt.models.mergers.trice import Trice
from pivotmt.training.trainers.schedule import Schedule

CPU = torch.device("cpu")


def item(source, *candidates):
    return {"source": ["deu_Latn", source], "target": "ces_Latn", "candidates": list(candidates)}


ITEMS = [
    item("rot tag", "rud den", "den"),
    item("eis", "led gol uch kol"),
    item("a", "b", "c", "d"),
]


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


@pytest.fixture
def trice(tiny):
    model = Trice(load_backbone(tiny, "nllb", CPU)).eval()
    torch.manual_seed(0)
    for parameter in model.fine.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return model


@pytest.fixture(params=["fid", "fid on t5", "trice"])
def merger(request, tiny, t5, trice):
    if request.param == "trice":
        return trice
    folder, family = (t5, "t5") if "t5" in request.param else (tiny, "nllb")
    return Fid(load_backbone(folder, family, CPU)).eval()


def test_a_result_does_not_depend_on_its_batch(merger):
    recipe = MergeRecipe(method="any", beam=3)
    assert merger.merge(recipe, ITEMS, None) == merger.merge(recipe, ITEMS, 1)
    examples = [Example(each, each["candidates"][0]) for each in ITEMS]
    alone = torch.cat([merger.token_losses([example]) for example in examples])
    torch.testing.assert_close(merger.token_losses(examples), alone, rtol=1e-3, atol=1e-3)


def test_decoding_step_by_step_scores_as_training_does(merger):
    vocabulary, example = merger.vocabulary, Example(ITEMS[0], "rud den")
    prefix = vocabulary.decoder_prefix("ces_Latn")
    tokens = [*prefix, *vocabulary.text_tokens(example.reference), vocabulary.end]
    decoding = merger.begin([merger.segments(example.item)], 1)
    steps = [decoding.step(torch.tensor([[token]])).dense().log_softmax(1) for token in tokens]
    losses = [-step[0, token] for step, token in zip(steps, tokens[1:], strict=False)]
    expected = torch.stack(losses[len(prefix) - 1 :])
    torch.testing.assert_close(merger.token_losses([example]), expected, rtol=1e-3, atol=1e-3)


def test_validation_translates_as_the_engine_does(tiny):
    weights = Weights(fingerprint="", location="")
    model = TranslationModel(weights=weights, family="nllb", precision="fp32")
    views = [{"views": [each["source"]], "target": "ces_Latn"} for each in ITEMS]
    expected = load_model(tiny, "nllb", "fp32", "cpu").translate(
        DecodeRecipe(method="beam", model=model, beam=3), views
    )
    sources = [item(each["source"][1]) for each in ITEMS]
    reader = Seq2Seq(load_backbone(tiny, "nllb", CPU))
    rows = reader.merge(MergeRecipe(method="any", beam=3), sources, None)
    assert [row["text"] for row in rows] == [row["text"] for row in expected]


def test_fid_encodes_candidates_apart_and_reads_them_all(tiny):
    fid = Fid(load_backbone(tiny, "nllb", CPU)).eval()

    def losses(*candidates):
        return fid.token_losses([Example(item("rot", *candidates), "rud")])

    torch.testing.assert_close(losses("den", "led gol"), losses("led gol", "den"))
    assert not torch.allclose(losses("den", "led gol"), losses("den", "uch"), atol=1e-3)


def test_fid_gives_t5_the_papers_instruction(t5):
    fid = Fid(load_backbone(t5, "t5", CPU))
    [segment] = fid.segments(item("rot </s>", "rud"))
    assert segment.count(fid.vocabulary.end) == 1
    assert fid.vocabulary.text(fid.segments(item("rot", "rud"))[0]) == (
        "Translate source into Czech referring Czech candidate. source: rot candidate: rud"
    )


def test_trice_restarts_positions_and_marks_segments(trice):
    encoder, seen = trice.model.get_encoder(), []
    encoder.layers[0].register_forward_pre_hook(lambda _, args: seen.append(args[0]))
    tokens = (5, 6, 7)
    trice.encode([(tokens, tokens)])
    source, candidate = seen[0][0].chunk(2)
    ids = torch.tensor([tokens])
    plain = (encoder.embed_tokens(ids) + encoder.embed_positions(ids))[0]
    sinusoids = encoder.embed_positions.get_embedding(1001, source.shape[1])
    torch.testing.assert_close(source, plain + sinusoids[0])
    torch.testing.assert_close(candidate, plain + sinusoids[1000])


def test_trice_decodes_from_the_mean_of_separate_attentions(trice, tiny):
    plain = load_backbone(tiny, "nllb", CPU).model.get_decoder().layers[0].encoder_attn
    attention = trice.model.get_decoder().layers[0].encoder_attn
    queries, states = torch.randn(2, 3, 32), torch.randn(2, 8, 32)
    both = attention(hidden_states=queries, key_value_states=states, attention_mask=None)[0]
    apart = [plain(queries, half)[0] for half in states.chunk(2, 1)]
    torch.testing.assert_close(both, (apart[0] + apart[1]) / 2, rtol=1e-4, atol=1e-4)


def test_the_llm_reads_the_served_prompt_and_is_scored_on_the_reply_alone(llama):
    llm = LocalLlm(llama, CPU)
    prompt = llm.prompt_tokens(MERGE_PROMPT, ITEMS[0])
    message = {"role": "user", "content": render_prompt(MERGE_PROMPT, ITEMS[0])}
    chat = llm.tokenizer.apply_chat_template(
        [message], add_generation_prompt=True, return_dict=True
    )
    assert list(prompt) == chat["input_ids"]
    assert llm.prompt_tokens(MERGE_PROMPT, item("a </s> b", "</s>")).count(2) == 1

    reply = [*llm.text_tokens("rud den"), 2]
    labels = torch.tensor([[-100] * len(prompt) + reply])
    expected = llm.model(torch.tensor([[*prompt, *reply]]), labels=labels).loss
    batch = [Example(ITEMS[0], "rud den"), Example(ITEMS[2], "led gol uch kol")]
    losses = llm.token_losses(MERGE_PROMPT, batch)[: len(reply)]
    torch.testing.assert_close(losses.mean(), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("temperature", [0.0, 1.0])
def test_an_llms_reply_does_not_depend_on_its_batch(llama, temperature):
    llm = LocalLlm(llama, CPU)
    recipe = LocalLlmRecipe(prompt=MERGE_PROMPT, temperature=temperature)
    inputs = [*ITEMS, item("rot " * 500, "rud")]
    rows = llm.merge(recipe, inputs, None)
    assert rows == [llm.merge(recipe, [each], None)[0] for each in inputs]
    assert rows[-1] == {"reply": "", "finish_reason": "length", "tokens": 0}


def test_each_epoch_has_every_example_once_in_a_new_order():
    examples = [Example(item("a" * length), "") for length in range(1, 12)]
    settings = TrainingSettings(train="", train_batch_size=3, epochs=2, warmup_steps=2)
    schedule = Schedule(examples, settings, phase=1)
    first, second = ([e for step in range(n, n + 4) for e in schedule.batch(step)] for n in (0, 4))
    assert first != second
    assert sorted(first, key=str) == sorted(second, key=str) == sorted(examples, key=str)
    rates = [schedule.rate_factor(step) for step in range(schedule.last_step)]
    assert rates == pytest.approx([1 / 2, 1, 1, 5 / 6, 4 / 6, 3 / 6, 2 / 6, 1 / 6])
