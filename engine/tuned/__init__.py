"""The tuned stepper: our own forward pass for the architectures that most users run."""

from collections.abc import Callable
from pathlib import Path

import torch

from ...core.recipes import Precision
from ...core.records import Json
from ..checkpoint import Checkpoint, read_json
from .gpu import accelerated
from .m2m100 import build_m2m100
from .network import Network
from .parts import Parts
from .stepper import TunedStepper
from .t5 import build_t5


def architecture_for(config: Json) -> Callable[[Json, Parts], Network] | None:
    """None for a model that needs the general stepper."""
    kind = config.get("model_type")
    if kind == "t5" and config.get("feed_forward_proj", "relu") in ("relu", "gated-gelu"):
        return build_t5
    is_usual = config.get("activation_function", "relu") == "relu"
    if kind == "m2m_100" and is_usual and config.get("tie_word_embeddings", True):
        return build_m2m100
    return None


def load_tuned_stepper(folder: Path, precision: Precision, device: torch.device) -> TunedStepper:
    config = read_json(folder, "config.json")
    build = architecture_for(config)
    assert build is not None
    stepper = TunedStepper(build(config, Parts(Checkpoint(folder), precision, device)))
    return accelerated(stepper) if device.type == "cuda" else stepper
