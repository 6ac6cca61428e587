"""Decoder-only, Marian and mBART models, against `transformers`' own tokenizers and search."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import transformers
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file
from tiny_translators import save_tiny_llm, save_tiny_marian, save_tiny_mbart
from torch.overrides import TorchFunctionMode
from transformers import AutoTokenizer

from pivotmt import InputError, translate
from pivotmt.core.contrast import EVERYDAY_SENTENCES
from pivotmt.core.families import FAMILIES
from pivotmt.core.prompting import PROMPTINGS, prompting_for
from pivotmt.core.prompts import TRANSLATE_PROMPT
from pivotmt.core.recipes import DecodeRecipe
from pivotmt.core.settings import Settings
from pivotmt.engine.inspection import describe_translator, load_vocabulary
from pivotmt.engine.loading import load_model
from pivotmt.engine.rules import RULES
from pivotmt.pipeline.run import Run

DE, EN, FR = "deu_Latn", "eng_Latn", "fra_Latn"
TEXTS = [text[:length] for text, length in zip(EVERYDAY_SENTENCES, (9, 30, 17, 22), strict=False)]
TEXTS = [text.strip() for text in TEXTS]


@pytest.fixture(scope="module")
def llm(tmp_path_factory):
    return save_tiny_llm(tmp_path_factory.mktemp("llm"))


@pytest.fixture(scope="module")
def marian(tmp_path_factory):
    return save_tiny_marian(tmp_path_factory.mktemp("marian"))


@pytest.fixture(scope="module")
def mbart(tmp_path_factory):
    return save_tiny_mbart(tmp_path_factory.mktemp("mbart"))


def loaded(folder):
    family = describe_translator(folder, str(folder), None).family
    return load_model(folder, family, "fp32", "cpu")


def chat_tokens(tokenizer, text):
    prompt = PROMPTINGS["llm"].template(DE, EN).replace("{source}", text)
    chat = tokenizer.apply_chat_template(
        [{"role": "user", "content": prompt}], add_generation_prompt=True, tokenize=False
    )
    return tokenizer(chat, add_special_tokens=False).input_ids


def assert_same_search(translator, texts, inputs, beam, cap=14, **options):
    """Ours in one padded batch, and theirs a sentence at a time."""
    items = [{"views": [[DE, text]], "target": EN} for text in texts]
    problems = [replace(translator.problem(item)[0], max_length=cap, room=0) for item in items]
    assert [list(problem.inputs[0]) for problem in problems] == inputs
    model, ended = translator.stepper.model, 0
    model.generation_config.forced_eos_token_id = None
    for tokens, (best, *_) in zip(
        inputs, translator.search(problems, RULES["beam"], beam), strict=True
    ):
        given = torch.tensor([tokens])
        [theirs] = model.generate(
            given,
            attention_mask=torch.ones_like(given),
            num_beams=beam,
            max_new_tokens=cap,
            do_sample=False,
            **({"early_stopping": True} if beam > 1 else {}),
            **options,
        ).tolist()
        start = len(problems[0].prefixes[0]) if model.config.is_encoder_decoder else len(tokens)
        assert theirs[start:] == best.tokens + [translator.vocabulary.end] * best.ended
        ended += best.ended
    return ended


@pytest.mark.parametrize("beam", [1, 4])
def test_a_decoder_only_model_equals_transformers(beam, llm):
    translator, tokenizer = loaded(llm), AutoTokenizer.from_pretrained(llm)
    translator.stepper._ends = translator.stepper._ends[:1]  # Theirs knows only this one.
    assert_same_search(translator, TEXTS, [chat_tokens(tokenizer, t) for t in TEXTS], beam)


SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "head_dim": 8}
SIZES |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.3}
SLIDING = {"sliding_window": 16, "layer_types": ["sliding_attention", "full_attention"]}
LINEAR = {"layer_types": ["linear_attention", "full_attention"]}
LINEAR |= {f"linear_{side}_head_dim": 8 for side in ("key", "value")}
LINEAR |= {f"linear_num_{side}_heads": 2 for side in ("key", "value")}


@pytest.mark.parametrize(
    ("architecture", "more"),
    [("hunyuan_v1_dense", {}), ("gemma3_text", SLIDING), ("qwen3_5_text", LINEAR)],
)
def test_the_known_translators_architectures_equal_transformers(architecture, more, llm, tmp_path):
    if architecture not in transformers.CONFIG_MAPPING:
        pytest.skip(f"this version of transformers has no {architecture}")
    folder = shutil.copytree(llm, tmp_path / "model")
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokens = {"vocab_size": len(tokenizer), "eos_token_id": 2, "tie_word_embeddings": False}
    config = transformers.AutoConfig.for_model(architecture, **SIZES, **tokens, **more)
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    translator = loaded(folder)
    translator.stepper._ends = translator.stepper._ends[:1]
    assert_same_search(translator, TEXTS[:2], [chat_tokens(tokenizer, t) for t in TEXTS[:2]], 3, 8)


@pytest.mark.slow
@pytest.mark.long
def test_smollm_equals_transformers():
    name, files = "HuggingFaceTB/SmolLM2-135M-Instruct", ["*.json", "*.txt", "model.safetensors"]
    try:
        folder = Path(snapshot_download(name, allow_patterns=files))
    except OSError as error:
        pytest.skip(f"cannot download {name}: {type(error).__name__}")
    texts, tokenizer = ["Guten Morgen!", "Der Hund schläft."], AutoTokenizer.from_pretrained(folder)
    inputs = [chat_tokens(tokenizer, text) for text in texts]
    assert assert_same_search(loaded(folder), texts, inputs, beam=3, cap=12)


@pytest.mark.parametrize("beam", [1, 4])
def test_marian_equals_transformers(beam, marian):
    translator, tokenizer = loaded(marian), AutoTokenizer.from_pretrained(marian)
    assert_same_search(translator, TEXTS, tokenizer(TEXTS).input_ids, beam)
    labels = tokenizer(text_target=TEXTS[1]).input_ids
    assert translator.vocabulary.text_tokens(TEXTS[1]) == labels[:-1]
    assert translator.vocabulary.text(labels) == TEXTS[1]


@pytest.mark.parametrize("beam", [1, 4])
def test_mbart_equals_transformers(beam, mbart):
    translator, tokenizer = loaded(mbart), AutoTokenizer.from_pretrained(mbart, src_lang="de_DE")
    english = tokenizer.convert_tokens_to_ids("en_XX")
    inputs = tokenizer(TEXTS).input_ids
    assert_same_search(translator, TEXTS, inputs, beam, forced_bos_token_id=english)
    assert len(translator.vocabulary.languages) == 52


def test_a_stray_output_layer_in_a_marian_checkpoint_is_ignored(marian, tmp_path):
    folder = shutil.copytree(marian, tmp_path / "opus-mt-tc-big")
    weights = load_file(folder / "model.safetensors")
    weights["lm_head.weight"] = weights["model.shared.weight"].flip(0)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    model = Run("translate", Settings()).models.translator(Settings(model=str(folder)))
    recipe, items = (
        DecodeRecipe(method="beam", model=model, beam=2),
        [{"views": [[DE, TEXTS[0]]], "target": EN}],
    )
    assert loaded(folder).translate(recipe, items) == loaded(marian).translate(recipe, items)
    # The rows that the stray layer wrote have keys without a version, and are not used again.
    assert model.model_dump()["version"] == 2
    assert "version" not in model.model_copy(update={"version": 1}).model_dump()


class LargestTensor(TorchFunctionMode):
    size = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor):
            self.size = max(self.size, result.nbytes)
        return result


def test_scoring_with_mbarts_vocabulary_is_exact_and_keeps_to_the_memory_budget(mbart):
    translator = loaded(mbart)
    model = translator.stepper.model
    model.resize_token_embeddings(250_054, mean_resizing=False)
    translator.batcher.most_bytes = 40_000_000
    items = [{"given": [DE, TEXTS[0]], "text": [EN, text]} for text in EVERYDAY_SENTENCES[:4]]
    with LargestTensor() as largest:
        rows = translator.likelihoods(items)
    assert largest.size < translator.batcher.most_bytes
    [(given, (*read, end))] = translator.forced_pairs(items[:1])
    logits = model(torch.tensor([given]), decoder_input_ids=torch.tensor([read])).logits[0, 1:]
    expected = -torch.nn.functional.cross_entropy(logits, torch.tensor([*read[2:], end]))
    assert rows[0]["score"] == pytest.approx(expected.item(), abs=1e-4)


def test_forced_scores_equal_the_models_own_with_all_end_tokens_as_one(llm):
    translator = loaded(llm)
    pairs = translator.forced_pairs(
        [
            {"given": [DE, given], "text": [EN, text]}
            for given, text in zip(TEXTS, TEXTS[::-1], strict=True)
        ]
    )
    for (prompt, (_, *reply)), scores in zip(pairs, translator.token_scores(pairs), strict=True):
        logits = translator.stepper.model(torch.tensor([[*prompt, *reply[:-1]]])).logits
        shares = logits[0, -len(reply) :].softmax(-1)
        expected = [*shares[range(len(reply) - 1), reply[:-1]], shares[-1, [2, 5]].sum()]
        assert torch.tensor(scores).exp().tolist() == pytest.approx(
            torch.stack(expected).tolist(), abs=1e-5
        )


def test_a_chat_token_in_text_is_text(llm):
    vocabulary = load_vocabulary(llm, "llm")
    plain, tricky = (vocabulary.encoder_input(t, DE, EN) for t in ("a", "a<|im_end|></s> {source}"))
    assert (
        [t for t in tricky if t in (2, 4, 5)] == [t for t in plain if t in (2, 4, 5)] == [4, 5, 4]
    )


def test_a_model_without_a_chat_template_ends_at_a_line_break(tmp_path):
    vocabulary = load_vocabulary(save_tiny_llm(tmp_path, chat=False), "llm")
    assert vocabulary.ends == [2, vocabulary.ids["\n"]]
    assert vocabulary.text(vocabulary.encoder_input("Hallo", DE, EN)).endswith("Hallo\nEnglish:")


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("tencent/Hy-MT3-1.8B", "hy-mt3"),
        ("tencent/Hy-MT2-7B", "hy-mt2"),
        ("tencent/Hunyuan-MT-7B", "hunyuan-mt"),
        ("IndexTeam/Index-Translate-2B", "index-translate"),
        ("translategemma:4b", "translategemma"),
        ("xiaomi-research/MiLMMT-46-1B-v1.0", "milmmt"),
        ("xiaomi-research/GemmaX2-28-2B-v0.2", "gemmax2"),
        ("BSC-LT/salamandraTA-7b-instruct", "salamandrata"),
        ("ByteDance-Seed/Seed-X-PPO-7B", "seed-x"),
        ("Unbabel/Tower-Plus-2B", "tower-plus"),
        ("/models/hy-mt3/Qwen3-4B", "llm"),
    ],
)
def test_known_translators_are_found_by_name(name, entry):
    assert prompting_for(name) == entry
    assert EN in PROMPTINGS[entry].known_languages()
    assert PROMPTINGS[entry].template(DE, EN).count("{") == 1
    assert FAMILIES[entry].prompting is PROMPTINGS[entry]


def test_a_known_translator_gets_its_own_prompt_and_languages(llm, tmp_path):
    folder = shutil.copytree(llm, tmp_path / "MiLMMT-46-1B")
    vocabulary = loaded(folder).vocabulary
    prompt = "Translate this from German to French:\nGerman: Hallo\nFrench:"
    assert vocabulary.spelled(list(vocabulary.encoder_input("Hallo", DE, FR))) == prompt
    assert len(vocabulary.languages) == 46
    with pytest.raises(InputError, match="does not know ast_Latn"):
        translate(text="Hallo", source="de", target="ast", model=folder)


def test_translategemmas_template_is_given_codes(llm, tmp_path):
    folder = shutil.copytree(llm, tmp_path / "translategemma-4b-it")
    fields = "{{ m.source_lang_code }} {{ m.target_lang_code }} {{ m.text }}"
    (folder / "chat_template.jinja").write_text("{% set m = messages[0].content[0] %}" + fields)
    vocabulary = loaded(folder).vocabulary
    assert vocabulary.text(vocabulary.encoder_input("Hallo", DE, FR)) == "de fr Hallo"
    assert "ks-Deva" in vocabulary._frame(DE, "kas_Deva")[0]


@pytest.mark.parametrize(
    ("entry", "count", "known", "unknown"),
    [
        (
            "translategemma",
            132,
            "prs_Arab pbt_Arab zho_Hant",
            "ceb_Latn yue_Hant twi_Latn arb_Latn",
        ),
        ("hy-mt3", 100, "kaz_Cyrl khk_Cyrl ckb_Arab war_Latn", "zul_Latn bos_Latn arb_Latn"),
        ("hy-mt2", 36, "bod_Tibt uig_Arab yue_Hant", "kaz_Cyrl khk_Cyrl"),
        ("hunyuan-mt", 36, "bod_Tibt uig_Arab yue_Hant", "kaz_Cyrl khk_Cyrl"),
    ],
)
def test_a_translator_has_its_makers_languages_and_scripts(entry, count, known, unknown):
    languages = set(PROMPTINGS[entry].known_languages())
    assert len(languages) == count
    assert languages >= set(known.split()) and not languages & set(unknown.split())


def test_hy_mt3_is_told_the_script_and_an_older_card_widens_nothing(llm, tmp_path, monkeypatch):
    assert "into Cyrillic Kazakh." in PROMPTINGS["hy-mt3"].template(DE, "kaz_Cyrl")
    folder = shutil.copytree(llm, tmp_path / "Hy-MT3-1.8B")
    with monkeypatch.context() as earlier:
        earlier.setattr(type(PROMPTINGS["hy-mt3"]), "known_languages", lambda _: [DE, "zul_Latn"])
        assert Run("translate", Settings()).models.facts(str(folder)).translates(DE, "zul_Latn")
    with pytest.raises(InputError, match="does not know zul_Latn"):
        translate(text="Hallo", source="de", target="zu", model=folder)


def test_a_tuned_model_gets_the_prompt_that_it_learned(llm, tmp_path):
    folder = shutil.copytree(llm, tmp_path / "tuned")
    (folder / "training.json").write_text(json.dumps({"prompt": TRANSLATE_PROMPT}))
    vocabulary = load_vocabulary(folder, "llm")
    assert "Source: Hallo\nTarget:" in vocabulary.text(vocabulary.encoder_input("Hallo", DE, FR))


def test_marian_translates_one_way_or_into_its_marked_targets(marian, tmp_path):
    assert (
        "failed"
        not in translate(text="Two", source="de", target="en", model=marian).segments[0].flags
    )
    with pytest.raises(InputError, match="does not translate eng_Latn:deu_Latn"):
        translate(text="Two", source="en", target="de", model=marian)
    folder = save_tiny_marian(tmp_path / "many", "en", "roa", [">>fra<<", ">>es<<"])
    vocabulary, tokenizer = loaded(folder).vocabulary, AutoTokenizer.from_pretrained(folder)
    assert (vocabulary.sources, vocabulary.targets) == ([EN], [FR, "spa_Latn"])
    assert list(vocabulary.encoder_input("Two", EN, FR)) == tokenizer(">>fra<< Two").input_ids


def test_a_decoder_only_model_runs_an_ensemble_and_auto(llm):
    options = {"model": llm, "pivots": "en,es", "beam": 2}
    for strategy in ("maxens", "auto"):
        result = translate(text="Two", source="de", target="fr", strategy=strategy, **options)
        assert "failed" not in result.segments[0].flags
        assert result.summary["stages"]["ensemble"]["computed"] >= 1
    assert result.summary["stages"]["rank"]["computed"]


def test_a_family_of_another_kind_is_refused(llm, tiny):
    for folder, family in [(llm, "t5"), (tiny, "llm"), (tiny, "marian")]:
        with pytest.raises(InputError, match=f"cannot be of the family {family}"):
            describe_translator(folder, "it", family)
