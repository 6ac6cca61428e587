"""TRICE's two phases: from either input alone to the target, then from both."""

from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors.torch import save_file

from ...core.recipes import digest
from ...core.records import Json
from ...models.mergers.seq2seq import Segments, Seq2Seq
from ...models.mergers.trice import FINE_LAYER_FILE, Trice
from .base import Phase, Seq2SeqTrainer

_NEW_LAYER_RATE_FACTOR = 10


class EitherInput(Seq2Seq):
    """Reads the source or the candidate: at random, but in validation always the same one."""

    def segments(self, item: Json) -> Segments:
        coin = int(torch.randint(2, ())) if self.training else digest(item["source"][1])[0] % 2
        candidate = [item["target"], item["candidates"][0]]
        return super().segments(item | {"source": candidate} if coin else item)


class TriceTrainer(Seq2SeqTrainer):
    def phases(self) -> Iterator[Phase]:
        yield self.phase(EitherInput(self.backbone))
        self.trice = Trice(self.backbone)
        yield self.phase(self.trice, fine=_NEW_LAYER_RATE_FACTOR)

    def save(self, folder: Path) -> None:
        super().save(folder)
        save_file(self.trice.fine.state_dict(), folder / FINE_LAYER_FILE)
