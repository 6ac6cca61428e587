"""Training a student, either whole or through adapters."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import torch

from ...core.training import Example
from ...models.mergers.seq2seq import Seq2Seq
from .adapters import add_adapters
from .base import Phase, Seq2SeqTrainer
from .checkpoints import trainable
from .schedule import in_batches

# With NLLB's vocabulary, each token of a reference needs 3 MB for its logits and their gradient.
_TOKENS_AT_ONCE = 512


class StudentTrainer(Seq2SeqTrainer):
    def phases(self) -> Iterator[Phase]:
        phase, model = self.phase(Seq2Seq(self.backbone)), self.backbone.model
        if self.setup.settings.adapters:
            self.adapted = add_adapters(model, self.setup.settings)
            phase = replace(phase, parts=self._parts)
        self._start = {
            name: w.detach().to("cpu", copy=True) for name, w in trainable(model).items()
        }
        yield phase

    def _parts(self, batch: list[Example]) -> list[list[Example]]:
        texts = (f"{example.item['source'][1]} {example.reference}" for example in batch)
        return in_batches(batch, max(_TOKENS_AT_ONCE // max(map(self.count_tokens, texts)), 1))

    @torch.no_grad()
    def save(self, folder: Path) -> None:
        """Blend in the starting weights, so that less is forgotten (Wortsman et al., 2022)."""
        for name, weight in trainable(self.backbone.model).items():
            weight.lerp_(self._start[name].to(weight.device), 1 - self.setup.settings.blend)
        if self.setup.settings.adapters:
            self.adapted.merge_and_unload()
        super().save(folder)
