"""The training task: examples and a model in, the best weights out. It touches no database."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import InputError, RunFailed
from ...core.recipes import Runtime, Weights
from ...core.settings.training import TrainingSettings
from ...core.training import Example, Method, Monitor, TrainingSpec, Validation
from ...models.loaded import unload_all
from ...storage.weights import local_folder
from . import TRAINERS

if TYPE_CHECKING:
    from .base import Trainer


@dataclass(frozen=True)
class TrainingInputs:
    spec: TrainingSpec
    settings: TrainingSettings
    base: Weights
    train: list[Example]
    valid: list[Example]
    beam: int
    checkpoints: Path
    out: Path


def check_base(method: Method, base: Weights) -> None:
    """Refuse the wrong kind of model now, before any candidate is translated for it."""
    from ...engine.checkpoint import read_json

    config = read_json(local_folder(base), "config.json")
    if method == "llm" and (not config or config.get("is_encoder_decoder")):
        raise InputError(
            f"{base.location} is not a causal language model. Give `train llm` a --base such as "
            "HuggingFaceTB/SmolLM2-135M-Instruct."
        )
    kind = config.get("model_type")
    if method != "llm" and (kind in ("marian", "mbart") or not config.get("is_encoder_decoder")):
        raise InputError(
            f"`train {method}` cannot train {base.location}. Give NLLB, M2M100, SMaLL100 or a T5 "
            "as --base. A decoder-only model learns to translate with `train llm --task translate`."
        )
    if method == "trice" and kind != "m2m_100":
        raise InputError(
            f"TRICE needs the M2M100 architecture, which {base.location} does not have. Give NLLB, "
            "M2M100 or SMaLL100 as --base, or use `train fid`."
        )


def train(
    inputs: TrainingInputs, runtime: Runtime, monitor: Monitor
) -> tuple[Validation, list[Validation]]:
    """Save the best weights in `inputs.out`, and give their validation and all the others."""
    import torch

    from ...engine.devices import is_out_of_memory, using_threads
    from .checkpoints import Checkpoints
    from .loop import Loop

    unload_all()  # Training needs the memory of the models that gave the candidates.
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad(), using_threads(runtime.threads):
            trainer = _load_trainer(inputs, runtime)
            most = inputs.settings.max_pair_tokens
            train = _short_enough(inputs.train, "training", most, trainer, monitor)
            valid = _short_enough(inputs.valid, "validation", most, trainer, monitor)
            loop = Loop(inputs.settings, train, valid, Checkpoints(inputs.checkpoints), monitor)
            progress = loop.run(trainer)
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise RunFailed(
            "The training ran out of memory. Lower --train-batch-size or --max-pair-tokens, or use "
            "a smaller --base or another --device."
        ) from error
    _save(trainer, inputs.out)
    return progress.best(), progress.history


def _load_trainer(inputs: TrainingInputs, runtime: Runtime) -> "Trainer":
    from ...engine.devices import resolve_device
    from .base import Setup

    setup = Setup(
        base=local_folder(inputs.base),
        family=inputs.spec.family,
        prompt=inputs.spec.prompt,
        settings=inputs.settings,
        device=resolve_device(runtime.device),
        beam=inputs.beam,
        batch_size=runtime.batch_size,
    )
    return TRAINERS.load(inputs.spec.method)(setup)


def _short_enough(
    examples: list[Example], role: str, most: int, trainer: "Trainer", monitor: Monitor
) -> list[Example]:
    kept = [
        example
        for example in examples
        if max(map(trainer.count_tokens, (example.item["source"][1], example.reference))) <= most
    ]
    if not kept:
        raise InputError(
            f"Every {role} pair has over {most} tokens. Give one sentence a line, or raise "
            "--max-pair-tokens."
        )
    if left_out := len(examples) - len(kept):
        monitor.note(f"Left out {left_out:,} {role} pairs longer than --max-pair-tokens {most}.")
    return kept


def _save(trainer: "Trainer", folder: Path) -> None:
    from safetensors import SafetensorError

    try:
        trainer.save(folder)
    except (OSError, SafetensorError) as error:
        raise RunFailed(
            f"Cannot save the model in {folder}: {error}. Free some space and run the same command "
            "again; the checkpoint is kept."
        ) from error
