"""LoRA (Hu et al., 2022) on all of a model's linear layers but its output projection."""

import warnings
from typing import Any

from ...core.settings.training import TrainingSettings


def add_adapters(model: Any, settings: TrainingSettings) -> Any:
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
