"""Adapters on a causal language model.

With `--qlora` (Dettmers et al., 2023) the frozen weights are held in 4 bits.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch

from ...core.records import Failure, Json
from ...core.training import LocalLlmRecipe
from ...engine.devices import dtype_on
from ...models.llm.replies import read_reply
from ...models.mergers.local_llm import LocalLlm
from .adapters import add_adapters
from .base import Phase, Trainer, TrainingSetup
from .checkpoints import load_trainable, trainable


class LlmTrainer(Trainer):
    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup)
        assert setup.spec.prompt
        self.recipe = LocalLlmRecipe(prompt=setup.spec.prompt)
        load = _in_four_bits if setup.settings.qlora else LocalLlm
        self.llm = load(setup.base, setup.device)

    def count_tokens(self, text: str) -> int:
        return len(self.llm.text_tokens(text))

    def phases(self) -> Iterator[Phase]:
        self.adapted = add_adapters(self.llm.model, self.setup.settings)
        losses = partial(self.llm.token_losses, self.recipe.prompt)
        yield Phase(self.llm.model, losses, self._translate)

    def save(self, folder: Path) -> None:
        """With the adapters merged in, the folder needs no other, and any server can load it."""
        if self.setup.settings.qlora:
            self._move_adapters_to_full_weights()
        self.adapted.merge_and_unload().save_pretrained(folder)
        self.llm.tokenizer.save_pretrained(folder)

    def _move_adapters_to_full_weights(self) -> None:
        """Merging into 4-bit weights would round most of what was learnt away."""
        full = LocalLlm(self.setup.base, torch.device("cpu"), dtype=dtype_on(self.setup.device))
        self.adapted = add_adapters(full.model, self.setup.settings)
        load_trainable(full.model, trainable(self.llm.model))

    def _translate(self, items: list[Json]) -> list[str]:
        rows = self.llm.merge(self.recipe, items, self.setup.runtime.batch_size)
        return [
            "" if isinstance(row, Failure) else read_reply(row, item).text or ""
            for row, item in zip(rows, items, strict=True)
        ]


def _in_four_bits(folder: Path, device: torch.device) -> LocalLlm:
    from transformers import BitsAndBytesConfig

    config = BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=dtype_on(device),
    )
    llm = LocalLlm(folder, device, quantization_config=config, device_map={"": str(device)})
    for module in llm.model.modules():
        # On such a CPU a validation would repack the weights into a form that cannot be trained.
        if hasattr(module, "support_avx512bf16_for_cpu"):
            module.support_avx512bf16_for_cpu = False
    with warnings.catch_warnings(action="ignore"):  # transformers 4 lacks the newer name.
        llm.model.gradient_checkpointing_enable({"use_reentrant": False})
    return llm
