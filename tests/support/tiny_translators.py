"""Tiny seeded translation models, saved in the real ones' formats."""

import json

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import M2M100Config, M2M100ForConditionalGeneration, T5Config
from transformers import T5ForConditionalGeneration as T5

LANGUAGES = ["ces_Latn", "deu_Latn", "eng_Latn", "fra_Latn", "spa_Latn"]
LETTERS = "abcdefghijklmnopqrstuvwxyzäöüß"
PIECES = ["▁", *LETTERS, *LETTERS[:-1].upper(), *"0123456789.,:!?<>/_"]
PIECES += ["▁" + letter for letter in LETTERS]


def tiny_m2m100(vocabulary, seed=0, width=32):
    torch.manual_seed(seed)
    config = M2M100Config(
        vocab_size=vocabulary,
        d_model=width,
        encoder_layers=2,
        decoder_layers=2,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=2 * width,
        decoder_ffn_dim=2 * width,
        encoder_layerdrop=0.0,
        decoder_layerdrop=0.0,
        init_std=0.25,  # Large enough for the input to matter.
    )
    model = M2M100ForConditionalGeneration(config).eval()
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if name.endswith("bias") or "layer_norm" in name:
                parameter += 0.1 * torch.randn_like(parameter)
        # Tied embeddings make a random model repeat its last token, unless they are faint.
        model.model.shared.weight *= 0.3
        model.model.decoder.layer_norm.weight *= 4
    return model


def tiny_t5(vocabulary, seed=0, gated=False):
    """The original T5; or, `gated`, the later kind with an output layer of its own."""
    torch.manual_seed(seed)
    later = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False} if gated else {}
    config = T5Config(
        vocab_size=vocabulary, d_model=32, d_kv=8, d_ff=64, num_layers=2, num_heads=2, **later
    )
    config.decoder_start_token_id = 0
    model = T5(config).eval()
    with torch.no_grad():
        model.shared.weight *= 0.1
        if gated:
            model.lm_head.weight = torch.nn.Parameter(0.3 * torch.randn(vocabulary, 32))
        else:
            model.decoder.final_layer_norm.weight *= 20
    return model


def save_tokenizer(folder, first, last=(), ordinary=()):
    """A character tokenizer, with the special tokens `first` and `last` around the pieces."""
    pieces = [(piece, -1.0) for piece in [*first, *PIECES, *ordinary, *last]]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=first.index("<unk>")))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.add_special_tokens([*first, *last])
    tokenizer.save(str(folder / "tokenizer.json"))
    names = {"eos_token": "</s>", "pad_token": "<pad>", "unk_token": "<unk>"}
    config = {"tokenizer_class": "PreTrainedTokenizerFast", **names}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return len(pieces)


def save_tiny_nllb(folder, seed=0):
    folder.mkdir(exist_ok=True)
    size = save_tokenizer(folder, ["<s>", "<pad>", "</s>", "<unk>"], LANGUAGES)
    tiny_m2m100(size, seed).save_pretrained(folder)
    return folder


def save_tiny_t5(folder, languages=()):
    """Prompted T5; or MADLAD, given its `<2xx>` pieces."""
    folder.mkdir(exist_ok=True)
    size = save_tokenizer(folder, ["<pad>", "</s>", "<unk>"], ordinary=languages)
    tiny_t5(size).save_pretrained(folder)
    return folder
