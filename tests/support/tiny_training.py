"""A toy corpus and a tiny causal language model, for trainings that take a second."""

import random

import torch
from tiny_translators import save_tokenizer
from transformers import LlamaConfig, LlamaForCausalLM

WORDS = {"rot": "rud", "tag": "den", "eis": "led", "tor": "gol", "ohr": "uch", "rad": "kol"}
CHAT = (
    "{% for message in messages %}<s>{{ message.role }}:{{ message.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant:{% endif %}"
)


def toy_pairs():
    """Every sequence of three words, translated word for word."""
    sentences = [(a, b, c) for a in WORDS for b in WORDS for c in WORDS]
    random.Random(0).shuffle(sentences)
    return [(" ".join(words), " ".join(map(WORDS.get, words))) for words in sentences]


def write_corpus(stem, pairs):
    for side, language in enumerate(["deu_Latn", "ces_Latn"]):
        lines = "".join(pair[side] + "\n" for pair in pairs)
        stem.with_suffix(f".{language}").write_text(lines, encoding="utf-8")
    return f"{stem}.{{lang}}"


def save_tiny_llama(folder):
    """The class of SmolLM2 and Llama 3, with a chat template."""
    size = save_tokenizer(folder, ["<s>", "<pad>", "</s>", "<unk>"])
    (folder / "chat_template.jinja").write_text(CHAT)
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=size,
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=512,
        initializer_range=0.2,
        bos_token_id=0,
        eos_token_id=2,
    )
    LlamaForCausalLM(config).save_pretrained(folder)
    return folder
