"""A training's state on disk. A kill at any moment leaves the last complete checkpoint."""

from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from ...core.errors import InputError, RunFailed
from ...core.training import STATE_FILE, PhaseNumber, Validation
from ...storage.atomic import atomic_write


class Position(BaseModel):
    phase: PhaseNumber = 1
    step: int = 0
    history: list[Validation] = []

    def validations(self) -> list[Validation]:
        """The current phase's validations, without step 0, whose weights are never kept."""
        return [each for each in self.history if each.phase == self.phase and each.step]

    def best(self) -> Validation:
        # A model that has yet to learn the language scores 0 BLEU for a while.
        return max(self.validations(), key=lambda each: (each.bleu, -each.loss))


def trainable(module: nn.Module) -> dict[str, Tensor]:
    return {name: each for name, each in module.named_parameters() if each.requires_grad}


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def position(self) -> Position:
        if not (self._folder / STATE_FILE).exists():
            return Position()
        return Position.model_validate(self._read(STATE_FILE)["progress"])

    def save(self, position: Position, module: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        state = {"weights": trainable(module), "optimizer": optimizer.state_dict()}
        self._write(STATE_FILE, state | {"progress": position.model_dump()})
        # Delete older best weights only now: the previous checkpoint may have needed them.
        needed = _best_file(position.best()) if position.validations() else None
        for path in self._folder.glob("best-*"):
            if path.name != needed:
                path.unlink()

    def restore(self, module: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        state = self._read(STATE_FILE)
        load_trainable(module, state["weights"])
        optimizer.load_state_dict(state["optimizer"])

    def save_best(self, best: Validation, module: nn.Module) -> None:
        self._write(_best_file(best), trainable(module))

    def restore_best(self, best: Validation, module: nn.Module) -> None:
        load_trainable(module, self._read(_best_file(best)))

    def _write(self, name: str, content: object) -> None:
        try:
            with atomic_write(self._folder / name) as file:
                torch.save(content, file)
        except (OSError, RuntimeError, RunFailed) as error:
            raise RunFailed(
                f"Cannot write a checkpoint in {self._folder}. Free some space, and run the same "
                "command again to go on from the last one."
            ) from error

    def _read(self, name: str) -> Any:
        try:
            return torch.load(self._folder / name, "cpu", weights_only=True)
        except Exception as error:  # Damage shows as any of zip's, pickle's or torch's errors.
            raise InputError(
                f"The checkpoint in {self._folder} is damaged. Delete it to train from the start."
            ) from error


def _best_file(best: Validation) -> str:
    return f"best-{best.phase}-{best.step}.pt"


@torch.no_grad()
def load_trainable(module: nn.Module, weights: dict[str, Tensor]) -> None:
    for name, parameter in trainable(module).items():
        parameter.copy_(weights[name])
