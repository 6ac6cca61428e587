"""Tiny random checkpoints of the real ranking and merging classes, built without a download."""

import string

import pytest

WIDTH = 16
_ALPHABET = string.ascii_letters + string.digits + string.punctuation + "▁äöüßéèàçěščřžýáíůúňťď"
_ENCODER_SHAPE = {
    "hidden_size": WIDTH,
    "intermediate_size": 2 * WIDTH,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    # Wide enough for different texts to get clearly different scores.
    "initializer_range": 0.5,
}


def character_tokenizer(specials, template, unknown):
    """A `tokenizers` model with a token per character; the special tokens take the first ids."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

    pieces = [(piece, 0.0) for piece in specials] + [(piece, -1.0) for piece in _ALPHABET]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=specials.index(unknown)))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.add_special_tokens(specials)
    used = [(piece, index) for index, piece in enumerate(specials) if piece in template]
    tokenizer.post_processor = processors.TemplateProcessing(single=template, special_tokens=used)
    return tokenizer


def save_comet(folder, kind):
    """`kind` is "kiwi" (wmt22-cometkiwi-da's class and settings) or "comet22". Gives `folder`."""
    pytest.importorskip("comet", reason="needs the comet extra")
    import pytorch_lightning
    import torch
    import yaml
    from comet.models import RegressionMetric, UnifiedMetric
    from transformers import XLMRobertaConfig, XLMRobertaTokenizerFast

    encoder = folder / "encoder"
    tokenizer = character_tokenizer(
        ["<s>", "<pad>", "</s>", "<unk>", "<mask>"], "<s> $A </s>", "<unk>"
    )
    XLMRobertaTokenizerFast(tokenizer_object=tokenizer).save_pretrained(encoder)
    XLMRobertaConfig(
        vocab_size=tokenizer.get_vocab_size(), max_position_embeddings=514, **_ENCODER_SHAPE
    ).save_pretrained(encoder)

    torch.manual_seed(0)
    common = {
        "pretrained_model": str(encoder),
        "load_pretrained_weights": False,
        "layer_norm": False,
        "hidden_sizes": [24, 8],
    }
    if kind == "kiwi":
        model = UnifiedMetric(input_segments=["mt", "src"], **common)
    else:
        model = RegressionMetric(layer_transformation="sparsemax", **common)
    hparams = dict(model.hparams)
    if kind == "kiwi":
        hparams["layer_transformation"] = "sparsemax_patch"
    (folder / "checkpoints").mkdir()
    checkpoint = {
        "state_dict": model.state_dict(),
        "hyper_parameters": hparams,
        "pytorch-lightning_version": pytorch_lightning.__version__,
    }
    torch.save(checkpoint, folder / "checkpoints" / "model.ckpt")
    (folder / "hparams.yaml").write_text(yaml.safe_dump(hparams))
    return folder


def save_pairranker(folder):
    """A DeBERTa-v3 with a head, saved under the weight names of llm-blender/PairRM-hf."""
    import torch
    from safetensors.torch import save_file
    from transformers import DebertaV2Config, DebertaV2Model, PreTrainedTokenizerFast

    markers = ["<|source|>", "<|candidate1|>", "<|candidate2|>"]
    specials = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", *markers]
    tokenizer = character_tokenizer(specials, "[CLS] $A [SEP]", "[UNK]")
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(folder)
    config = DebertaV2Config(
        vocab_size=tokenizer.get_vocab_size(),
        relative_attention=True,
        position_buckets=16,
        position_biased_input=False,
        pos_att_type=["p2c", "c2p"],
        n_tasks=1,
        source_prefix_id=4,
        cand1_prefix_id=5,
        cand2_prefix_id=6,
        **_ENCODER_SHAPE,
    )
    config.save_pretrained(folder)
    torch.manual_seed(0)
    parts = {
        "pretrained_model": DebertaV2Model(config),
        "head_layer.1": torch.nn.Linear(2 * WIDTH, WIDTH),
        "head_layer.4": torch.nn.Linear(WIDTH, 1),
    }
    weights = {
        f"{prefix}.{name}": tensor
        for prefix, part in parts.items()
        for name, tensor in part.state_dict().items()
    }
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return folder


def save_genfuser(folder):
    """A Flan-T5, the class of llm-blender/gen_fuser_3b, that writes `abc` whatever it reads."""
    import torch
    from transformers import PreTrainedTokenizerFast, T5Config, T5ForConditionalGeneration

    specials = ["<pad>", "</s>", "<unk>", *(f"<extra_id_{index}>" for index in range(4))]
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=character_tokenizer(specials, "$A </s>", "<unk>"),
        pad_token="<pad>",
        eos_token="</s>",
        unk_token="<unk>",
    )
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"d_model": WIDTH, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
    model = T5ForConditionalGeneration(
        T5Config(
            vocab_size=len(tokenizer),
            feed_forward_proj="gated-gelu",
            decoder_start_token_id=0,
            **shape,
        )
    )
    # Random weights never end a sentence, so teach it one.
    labels = torch.tensor([tokenizer.encode("abc")] * 8)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.03)
    for _ in range(40):
        optimizer.zero_grad()
        model(torch.randint(len(tokenizer), (8, 12)), labels=labels).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    return folder


def save_sentence_encoder(folder, pooling):
    """A BERT in LaBSE's layout, with `pooling` (cls_token or mean_tokens) and a dense layer."""
    import json

    import torch
    from safetensors.torch import save_file
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    tokenizer = character_tokenizer(["[PAD]", "[CLS]", "[SEP]", "[UNK]"], "[CLS] $A [SEP]", "[UNK]")
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(folder)
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=tokenizer.get_vocab_size(), **_ENCODER_SHAPE)).save_pretrained(
        folder
    )
    dense = {"in_features": WIDTH, "out_features": 4, "bias": True}
    modules = {"Transformer": "", "Pooling": "1_Pooling", "Dense": "2_Dense", "Normalize": "3"}
    files = {
        "modules.json": [
            {"type": f"sentence_transformers.models.{kind}", "path": path}
            for kind, path in modules.items()
        ],
        "1_Pooling/config.json": {f"pooling_mode_{pooling}": True},
        "2_Dense/config.json": {**dense, "activation_function": "torch.nn.modules.activation.Tanh"},
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    weights = torch.nn.Linear(**dense).state_dict(prefix="linear.")
    save_file(weights, folder / "2_Dense" / "model.safetensors")
    return folder
