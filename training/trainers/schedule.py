"""Each step's batch, seed and learning rate. They follow from its number, so resuming is exact."""

import math
import random
from collections.abc import Sequence

from ...core.settings.training import TrainingSettings
from ...core.training import Example

_PAPER_VALIDATION_STEPS = 30_000
# Sorting this many batches' examples by length saves most padding, and keeps the order random.
_BATCHES_SORTED_TOGETHER = 50


def length_of(example: Example) -> int:
    return len(example.item["source"][1]) + len(example.reference)


def in_batches(examples: Sequence[Example], size: int) -> list[list[Example]]:
    """Batches of similar length."""
    ordered = sorted(examples, key=length_of)
    return [ordered[start : start + size] for start in range(0, len(ordered), size)]


class Schedule:
    """The schedule of one phase. In each method, `step` is the number of steps already taken."""

    def __init__(self, examples: Sequence[Example], settings: TrainingSettings, phase: int) -> None:
        self._examples, self._settings = examples, settings
        self._seed = f"{settings.seed} {phase}"
        self._epoch_steps = math.ceil(len(examples) / settings.train_batch_size)
        self._interval = settings.validate_every or min(self._epoch_steps, _PAPER_VALIDATION_STEPS)
        limits = [settings.max_steps, settings.epochs and settings.epochs * self._epoch_steps]
        self.last_step = min(filter(None, limits), default=None)
        self._epoch, self._batches = -1, []

    def batch(self, step: int) -> list[Example]:
        epoch, place = divmod(step, self._epoch_steps)
        if epoch != self._epoch:
            self._epoch, self._batches = epoch, self._shuffled(epoch)
        return self._batches[place]

    def seed(self, step: int) -> int:
        return random.Random(f"{self._seed} step {step}").getrandbits(63)

    def rate_factor(self, step: int) -> float:
        warmup = self._settings.warmup_steps
        if step < warmup:
            return (step + 1) / warmup
        return (self.last_step - step) / (self.last_step - warmup) if self.last_step else 1.0

    def next_validation(self, step: int) -> int:
        due = (step // self._interval + 1) * self._interval
        return min(due, self.last_step or due)

    def _shuffled(self, epoch: int) -> list[list[Example]]:
        chance, size = random.Random(f"{self._seed} epoch {epoch}"), self._settings.train_batch_size
        examples = chance.sample(self._examples, len(self._examples))
        pool = size * _BATCHES_SORTED_TOGETHER
        batches = [
            batch
            for start in range(0, len(examples), pool)
            for batch in in_batches(examples[start : start + pool], size)
        ]
        return chance.sample(batches, len(batches))
