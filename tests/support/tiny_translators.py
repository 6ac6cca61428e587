"""Tiny seeded translation models, saved in the real ones' formats."""

import json

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import M2M100Config, M2M100ForConditionalGeneration, T5Config
from transformers import T5ForConditionalGeneration as T5

from pivotmt.core.contrast import EVERYDAY_SENTENCES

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


def save_tiny_llm(folder, seed=0, chat=True, ordinary=(), end_weight=2):
    """A Llama with a ChatML template. `ordinary` pieces give it a vocabulary of its own."""
    from transformers import LlamaConfig, LlamaForCausalLM

    folder.mkdir(exist_ok=True)
    first = ["<s>", "<pad>", "</s>", "<unk>", "<|im_start|>", "<|im_end|>"]
    size = save_tokenizer(folder, first, ordinary=["\n", *ordinary])
    if chat:
        turn = "<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n"
        template = "{% for m in messages %}" + turn + "{% endfor %}<|im_start|>assistant\n"
        (folder / "chat_template.jinja").write_text(template)
    torch.manual_seed(seed)
    config = LlamaConfig(
        vocab_size=size,
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        initializer_range=0.3,
        eos_token_id=2,
    )
    model = LlamaForCausalLM(config)
    with torch.no_grad():
        model.lm_head.weight[2] *= end_weight  # The higher, the sooner it ends.
    model.save_pretrained(folder)
    return folder


def _sentencepiece(path, sentences, size):
    import sentencepiece

    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sentences),
            model_writer=file,
            vocab_size=size,
            character_coverage=1.0,
            minloglevel=2,
        )
    processor = sentencepiece.SentencePieceProcessor(str(path))
    return [processor.id_to_piece(token) for token in range(3, size)]


def _bart_like(model_class, config_class, **config):
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 64}
    sides = {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()}
    torch.manual_seed(0)
    model = model_class(config_class(d_model=32, init_std=0.3, **sides, **config))
    with torch.no_grad():
        model.get_input_embeddings().weight *= 0.5
        model.final_logits_bias[0, config["eos_token_id"]] = 1.5
    return model


def save_tiny_marian(folder, source="de", target="en", marks=()):
    """As OPUS-MT is published: a sentencepiece model for each side, and one vocab.json."""
    from transformers import MarianConfig, MarianMTModel, MarianTokenizer

    folder.mkdir(exist_ok=True)
    pieces = _sentencepiece(folder / "source.spm", EVERYDAY_SENTENCES, 70)
    pieces += _sentencepiece(folder / "target.spm", EVERYDAY_SENTENCES, 55)
    tokens = dict.fromkeys(["</s>", "<unk>", *marks, *pieces, "<pad>"])
    (folder / "vocab.json").write_text(json.dumps({piece: i for i, piece in enumerate(tokens)}))
    files = [str(folder / name) for name in ("source.spm", "target.spm", "vocab.json")]
    MarianTokenizer(*files, source_lang=source, target_lang=target).save_pretrained(folder)
    pad = len(tokens) - 1
    ids = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0}
    model = _bart_like(
        MarianMTModel, MarianConfig, vocab_size=len(tokens), max_position_embeddings=512, **ids
    )
    model.generation_config.update(bad_words_ids=[[pad]], renormalize_logits=True)
    model.save_pretrained(folder)
    return folder


def save_tiny_mbart(folder):
    """As mBART-50 is published: sentencepiece.bpe.model, from which transformers makes the rest."""
    from transformers import MBartConfig, MBartForConditionalGeneration

    folder.mkdir(exist_ok=True)
    _sentencepiece(folder / "sentencepiece.bpe.model", EVERYDAY_SENTENCES, 70)
    config = {"tokenizer_class": "MBart50Tokenizer"}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    ids = {"decoder_start_token_id": 2, "eos_token_id": 2}
    model = _bart_like(MBartForConditionalGeneration, MBartConfig, vocab_size=70 + 54, **ids)
    model.save_pretrained(folder)
    return folder
