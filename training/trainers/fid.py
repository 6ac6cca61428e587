"""Training Fusion-in-Decoder, which adds no weights to its backbone."""

from collections.abc import Iterator

from ...models.mergers.fid import Fid
from .base import Phase, Seq2SeqTrainer


class FidTrainer(Seq2SeqTrainer):
    def phases(self) -> Iterator[Phase]:
        yield self.phase(Fid(self.backbone))
