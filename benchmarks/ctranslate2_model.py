"""A model in CTranslate2. The tokens of one with random weights are named by their ids."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
MAPPED_TOKENS = 32_000
"""The size of the vocabulary map, which stands for a list of one target language's tokens."""


def name_of(token: int) -> str:
    return SPECIAL[token] if token < len(SPECIAL) else str(token)


class Ctranslate2:
    """It runs in a process of its own.

    Beside torch, OpenMP would count more threads than cores and put them to sleep between
    operations. That can more than double the time of a sentence.
    """

    def __init__(self, converted: Path, device: str, threads: int) -> None:
        os.environ.pop("GOMP_SPINCOUNT", None)  # Our tuning; CTranslate2 keeps its own default.
        self._process = ProcessPoolExecutor(1, get_context("spawn"))
        self.compute_type = self._process.submit(_load, converted, device, threads).result()

    def translate(self, inputs: list[list[str]], **options: Any) -> list[list[str]]:
        """The best output for each input. The options are `translate_batch`'s."""
        return self._process.submit(_translate, inputs, **options).result()


_translator: Any = None  # Set in CTranslate2's process alone.


def _load(converted: Path, device: str, threads: int) -> str:
    import ctranslate2

    global _translator
    compute_type = "int8" if device == "cpu" else "float16"
    _translator = ctranslate2.Translator(
        str(converted), device, compute_type=compute_type, inter_threads=1, intra_threads=threads
    )
    return _translator.compute_type


def _translate(inputs: list[list[str]], **options: Any) -> list[list[str]]:
    return [result.hypotheses[0] for result in _translator.translate_batch(inputs, **options)]


def convert_real(model: str, converted: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(model).convert(str(converted), quantization="int8")


def convert_shape(folder: Path, converted: Path) -> None:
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
    # A line that starts with no source text gives the tokens that are always allowed.
    allowed = " ".join(map(name_of, range(MAPPED_TOKENS)))
    (converted / "vmap.txt").write_text(f"\t{allowed}\n")
