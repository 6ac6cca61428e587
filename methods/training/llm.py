"""LoRA (Hu et al., 2022) on all linear layers of a causal language model."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ...core.records import Failure, Json
from ...core.settings.training import TrainingSettings
from ...core.training import LocalLlmRecipe
from ..llm.replies import read_reply
from ..mergers.local_llm import LocalLlm
from .base import Phase, Setup, Trainer


class LlmTrainer(Trainer):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        assert setup.prompt
        self.recipe = LocalLlmRecipe(prompt=setup.prompt)
        self.llm = LocalLlm(setup.base, setup.device)

    def count_tokens(self, text: str) -> int:
        return len(self.llm.text_tokens(text))

    def phases(self) -> Iterator[Phase]:
        self.adapted = _add_adapters(self.llm.model, self.setup.settings)
        losses = partial(self.llm.token_losses, self.recipe.prompt)
        yield Phase(self.llm.model, losses, self._translate)

    def save(self, folder: Path) -> None:
        """With the adapters merged in, the folder needs no other, and any server can load it."""
        self.adapted.merge_and_unload().save_pretrained(folder)
        self.llm.tokenizer.save_pretrained(folder)

    def _translate(self, items: list[Json]) -> list[str]:
        rows = self.llm.merge(self.recipe, items, self.setup.batch_size)
        return [
            "" if isinstance(row, Failure) else read_reply(row, item).text or ""
            for row, item in zip(rows, items, strict=True)
        ]


def _add_adapters(model: Any, settings: TrainingSettings) -> Any:
    """Changes `model` in place, and gives the wrapper that can merge the adapters into it."""
    # peft warns of its own next release, and of weight layouts that it handles by itself.
    with warnings.catch_warnings(action="ignore"):
        from peft import LoraConfig, get_peft_model

        config = LoraConfig(
            r=settings.lora_rank,
            lora_alpha=settings.lora_alpha,
            lora_dropout=settings.dropout,
            target_modules="all-linear",
        )
        return get_peft_model(model, config)
