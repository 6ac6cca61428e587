"""The training task: examples and a model in, the best weights out. It touches no database."""

from pathlib import Path

import torch
from safetensors import SafetensorError

from ...core.errors import InputError, RunFailed
from ...core.training import Example, Method, Validation
from ...engine.devices import is_out_of_memory, using_threads
from ...models.loaded import unload_all
from ..monitor import RunMonitor
from .base import FidTrainer, Seq2SeqTrainer, Trainer, TrainingSetup
from .checkpoints import Checkpoints
from .distil import StudentTrainer
from .llm import LlmTrainer
from .loop import Loop
from .trice import TriceTrainer

_TRAINERS: dict[Method, type[Trainer]] = {
    "direct": Seq2SeqTrainer,
    "distil": StudentTrainer,
    "fid": FidTrainer,
    "trice": TriceTrainer,
    "llm": LlmTrainer,
}


def train(
    setup: TrainingSetup,
    examples: tuple[list[Example], list[Example]],
    checkpoints: Path,
    out: Path,
    monitor: RunMonitor,
) -> tuple[Validation, list[Validation]]:
    """Save the best weights in `out`. Returns their validation, and every validation in order."""
    unload_all()  # Training needs the memory of the models that gave the candidates.
    settings, threads = setup.settings, setup.runtime.threads
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad(), using_threads(threads):
            trainer = _TRAINERS[setup.spec.method](setup)
            train = _short_enough(examples[0], "training", trainer, monitor)
            valid = _short_enough(examples[1], "validation", trainer, monitor)
            position = Loop(settings, train, valid, Checkpoints(checkpoints), monitor).run(trainer)
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise RunFailed(
            "The training ran out of memory. Lower --train-batch-size or --max-pair-tokens, or use "
            "a smaller --base or another --device."
        ) from error
    try:
        trainer.save(out)
    except (OSError, SafetensorError) as error:
        raise RunFailed(
            f"Cannot save the model in {out}: {error}. Free some space and run the same command "
            "again; the checkpoint is kept."
        ) from error
    return position.best(), position.history


def _short_enough(
    examples: list[Example], role: str, trainer: Trainer, monitor: RunMonitor
) -> list[Example]:
    most = trainer.setup.settings.max_pair_tokens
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
