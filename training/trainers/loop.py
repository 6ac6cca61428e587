"""The one training loop: steps, validation, early stopping and checkpoints."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from ...core.errors import RunFailed
from ...core.settings.training import TrainingSettings
from ...core.training import Example, Validation
from ...engine.devices import keeping_random_state, seed_device
from ..monitor import RunMonitor
from .base import Phase, Trainer
from .checkpoints import Checkpoints, Position, trainable
from .schedule import Schedule, in_batches

_MOST_GRADIENT_NORM = 1.0


@dataclass
class Loop:
    settings: TrainingSettings
    train: Sequence[Example]
    valid: Sequence[Example]
    checkpoints: Checkpoints
    monitor: RunMonitor

    def run(self, trainer: Trainer) -> Position:
        """Train or resume, and leave the trainer's model with its best weights."""
        position = self.checkpoints.position()
        device = trainer.setup.device
        with keeping_random_state(device):
            seed_device(device, self.settings.seed)
            for number, phase in enumerate(trainer.phases(), 1):
                if number > position.phase:
                    position = Position(phase=number, history=position.history)
                if number == position.phase:
                    self._run_phase(phase, position)
                seed_device(device, self.settings.seed)  # For the next phase's new weights.
        return position

    def _run_phase(self, phase: Phase, position: Position) -> None:
        schedule = Schedule(self.train, self.settings, position.phase)
        optimizer = self._optimizer(phase)
        if position.step:
            self.checkpoints.restore(phase.module, optimizer)
            self.monitor.resumed(position.phase, position.step)
        else:
            self._validate(phase, position)
        saved_at = time.monotonic()
        while position.step != schedule.last_step and not self._out_of_patience(position):
            due = schedule.next_validation(position.step)
            self._step(phase, optimizer, schedule, position.step)
            position.step += 1
            # Without a limit, the end is at least `patience` validations after the best one.
            guess = due + self.settings.patience * schedule.next_validation(0)
            self.monitor.stepped(position.phase, position.step, schedule.last_step or guess)
            if position.step == due:
                self._validate(phase, position)
            if (
                position.step == due
                or time.monotonic() - saved_at >= self.settings.checkpoint_seconds
            ):
                self.checkpoints.save(position, phase.module, optimizer)
                saved_at = time.monotonic()
        self.checkpoints.restore_best(position.best(), phase.module)

    def _optimizer(self, phase: Phase) -> torch.optim.Optimizer:
        by_factor = defaultdict(list)
        for name, parameter in trainable(phase.module).items():
            by_factor[phase.rate_factors.get(name.partition(".")[0], 1.0)].append(parameter)
        groups = [{"params": group, "factor": factor} for factor, group in by_factor.items()]
        return torch.optim.AdamW(groups, weight_decay=0.0, fused=True)

    def _step(
        self, phase: Phase, optimizer: torch.optim.Optimizer, schedule: Schedule, step: int
    ) -> None:
        assert self.settings.learning_rate
        for group in optimizer.param_groups:
            group["lr"] = self.settings.learning_rate * group["factor"] * schedule.rate_factor(step)
        parameters = [each for group in optimizer.param_groups for each in group["params"]]
        seed_device(parameters[0].device, schedule.seed(step))
        phase.module.train()
        _add_gradients(phase, schedule.batch(step), parameters)
        if not torch.nn.utils.clip_grad_norm_(parameters, _MOST_GRADIENT_NORM).isfinite():
            raise _diverged(step + 1)
        optimizer.step()
        optimizer.zero_grad()

    def _validate(self, phase: Phase, position: Position) -> None:
        phase.module.eval()
        with torch.no_grad():
            batches = in_batches(self.valid, self.settings.train_batch_size)
            parts = [part for batch in batches for part in phase.parts(batch)]
            loss = torch.cat([phase.token_losses(part) for part in parts]).mean()
        if not loss.isfinite():
            raise _diverged(position.step)
        translations = phase.translate([example.item for example in self.valid])
        bleu = self.monitor.bleu(translations, [example.reference for example in self.valid])
        validation = Validation(
            phase=position.phase,
            step=position.step,
            bleu=round(bleu, 4),
            loss=round(loss.item(), 4),
        )
        position.history.append(validation)
        if position.step and position.best() is validation:
            self.checkpoints.save_best(validation, phase.module)
        self.monitor.validated(validation)

    def _out_of_patience(self, position: Position) -> bool:
        recent = position.validations()[-self.settings.patience :]
        return bool(recent) and position.best() not in recent


def _add_gradients(phase: Phase, batch: list[Example], parameters: list[torch.Tensor]) -> None:
    """Add the gradients of the mean loss over the batch's tokens."""
    parts, tokens = phase.parts(batch), 0
    if len(parts) == 1:
        phase.token_losses(batch).mean().backward()
        return
    for part in parts:
        losses = phase.token_losses(part)
        losses.sum().backward()
        tokens += len(losses)
    for parameter in parameters:
        if parameter.grad is not None:
            parameter.grad /= tokens


def _diverged(step: int) -> RunFailed:
    return RunFailed(
        f"The training diverged at step {step:,}: its loss is no longer a number. "
        "Run again with a lower --learning-rate and --overwrite."
    )
