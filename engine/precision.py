"""What `--precision auto` means for a model on this machine."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from ..core.recipes import Precision
from ..core.records import Json
from .checkpoint import read_json
from .devices import has_fast_bf16, has_fast_fp16, resolve_device
from .inspection import explaining_damage, load_vocabulary
from .model import LoadedModel
from .probe import checking_pairs, probe_scores
from .tuned import architecture_for, load_tuned_stepper
from .tuned.int8 import postponing_calibration
from .tuned.kernels import has_fast_int8
from .tuned.screening import ScreenedHead, ScreenedLogits

MOST_DRIFT = 0.02
"""The mean change in the best token's probability that still counts as safe."""
MOST_MISSED = 0.005
"""The share of best tokens that screening may leave off its shortlists."""

# In much narrower layers, quantising the activations costs more than the product saves.
_LEAST_INT8_WIDTH = 192
# In narrower layers, most of the time goes on other work than the products, which bf16 speeds up.
_LEAST_CPU_BF16_WIDTH = 768
# T5 and many language models were trained in bf16, and their states overflow fp16.
_FIT_FP16 = ("m2m_100", "marian", "mbart")
# With fewer tokens, screening costs about as much as it saves.
_LEAST_SCREENED_VOCABULARY = 100_000


def fastest_safe_precision(
    folder: Path,
    family: str,
    device_name: str,
    keep: Callable[[Precision, LoadedModel], None] = lambda precision, model: None,
) -> Precision:
    """`keep` is given the model if it was loaded in that precision, to save loading it again."""
    device = resolve_device(device_name)
    config = read_json(folder, "config.json")
    if (
        device.type == "cpu"
        and architecture_for(config)
        and config["d_model"] >= _LEAST_INT8_WIDTH
        and has_fast_int8()
    ):
        is_large = config["vocab_size"] >= _LEAST_SCREENED_VOCABULARY
        with explaining_damage(folder):
            trial = Int8Trial(folder, family, "int8-screened" if is_large else "int8")
            is_safe = trial.is_safe()
            if is_large and not is_safe:
                trial.stop_screening()
                is_safe = trial.is_safe()
        if is_safe:
            keep(trial.precision, trial.model)
            return trial.precision
    return _fastest_float(config, device)


def _fastest_float(config: Json, device: torch.device) -> Precision:
    """In 16 bits, a close call depends on the batch. So they are taken only for much gain."""
    width = config.get("d_model") or config.get("hidden_size") or math.inf
    if device.type == "cpu" and width < _LEAST_CPU_BF16_WIDTH:
        return "fp32"
    if has_fast_bf16(device):
        return "bf16"
    return "fp16" if has_fast_fp16(device) and config.get("model_type") in _FIT_FP16 else "fp32"


class Int8Trial:
    """A model in int8, and what it predicts in fp32 on text that it was not calibrated on."""

    @torch.inference_mode()
    def __init__(self, folder: Path, family: str, precision: Precision) -> None:
        self.precision: Precision = precision
        self._stepper = load_tuned_stepper(folder, precision, torch.device("cpu"))
        self.model = LoadedModel(self._stepper, load_vocabulary(folder, family))
        prefix = 1 + self.model.vocabulary.family.forces_target
        directions = checking_pairs(self.model)
        inputs, outputs = zip(*(pair for pairs in directions for pair in pairs), strict=True)
        self._text = (inputs, outputs, prefix)
        self._sizes = [sum(len(pair.sequence) - prefix for pair in pairs) for pairs in directions]
        with postponing_calibration():
            logits, rows = self._stepper.forced_logits(*self._text)
            self._scores, self._best = (tensor[rows, 0] for tensor in logits.top(1))
        probe_scores(self.model)

    def is_safe(self) -> bool:
        drift, missed = self.losses()
        return drift <= MOST_DRIFT and missed <= MOST_MISSED

    @torch.inference_mode()
    def losses(self) -> tuple[float, float]:
        """The drift, and the share of best tokens that screening misses.

        The drift is the mean, or half the worst direction's if that is more, so that one badly
        served script cannot hide in the mean.
        """
        logits, rows = self._stepper.forced_logits(*self._text)
        drifts = (logits.of(rows, self._best).exp() - self._scores.exp()).abs()
        worst = torch.stack([part.mean() for part in drifts.split(self._sizes)]).max()
        missed = 0.0
        if isinstance(logits, ScreenedLogits):
            is_listed = (logits.shortlists()[rows] == self._best[:, None]).any(1)
            missed = 1 - is_listed.float().mean().item()
        return torch.maximum(drifts.mean(), worst / 2).item(), missed

    @torch.inference_mode()
    def stop_screening(self) -> None:
        network = self._stepper.network
        assert isinstance(network.head, ScreenedHead)
        self._stepper.network = replace(network, head=network.head.unscreened())
        self.precision = "int8"
