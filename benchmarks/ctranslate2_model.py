"""Converting an M2M100-architecture folder for CTranslate2, whose tokens are then their ids."""

from pathlib import Path
from typing import Any

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
MAPPED_TOKENS = 32_000
"""The size of the vocabulary map, which stands for a list of one target language's tokens."""


def name_of(token: int) -> str:
    return SPECIAL[token] if token < len(SPECIAL) else str(token)


def load_ctranslate2(model: Path, converted: Path, device: str, threads: int) -> Any:
    import ctranslate2

    if not (converted / "model.bin").exists():
        _convert(model, converted)
    # A line that starts with no source text gives the tokens that are always allowed.
    (converted / "vmap.txt").write_text("\t" + " ".join(map(name_of, range(MAPPED_TOKENS))) + "\n")
    compute_type = "int8" if device == "cpu" else "float16"
    return ctranslate2.Translator(
        str(converted), device, compute_type=compute_type, inter_threads=1, intra_threads=threads
    )


def _convert(folder: Path, converted: Path) -> None:
    import torch
    from ctranslate2.converters.transformers import M2M100Loader
    from transformers import M2M100ForConditionalGeneration

    model = M2M100ForConditionalGeneration.from_pretrained(folder, dtype=torch.float32)
    spec = M2M100Loader().get_model_spec(model)
    names = [name_of(token) for token in range(model.config.vocab_size)]
    spec.register_source_vocabulary(names)
    spec.register_target_vocabulary(names)
    spec.config.decoder_start_token = "</s>"
    spec.validate()
    spec.optimize(quantization="int8")
    converted.mkdir(parents=True, exist_ok=True)
    spec.save(str(converted))
