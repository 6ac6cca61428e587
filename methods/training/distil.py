"""Training a student: the whole model or adapters, and then part of the way back."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import torch

from ..mergers.seq2seq import Seq2Seq
from .adapters import add_adapters
from .base import Phase, Seq2SeqTrainer
from .checkpoints import trainable

# With NLLB's vocabulary, each token of a reference needs 3 MB for its logits and their gradient.
_CHARACTERS_AT_ONCE = 1500


class StudentTrainer(Seq2SeqTrainer):
    def phases(self) -> Iterator[Phase]:
        phase, model = self.phase(Seq2Seq(self.backbone)), self.backbone.model
        if self.setup.settings.adapters:
            self.adapted = add_adapters(model, self.setup.settings)
            phase = replace(phase, most_characters=_CHARACTERS_AT_ONCE)
        self._start = {
            name: w.detach().to("cpu", copy=True) for name, w in trainable(model).items()
        }
        yield phase

    @torch.no_grad()
    def save(self, folder: Path) -> None:
        """Going part of the way back (Wortsman et al., 2022) restores what the text never used."""
        for name, weight in trainable(self.backbone.model).items():
            weight.lerp_(self._start[name].to(weight.device), 1 - self.setup.settings.blend)
        if self.setup.settings.adapters:
            self.adapted.merge_and_unload()
        super().save(folder)
