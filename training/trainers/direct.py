"""Fine-tuning the translation model on one direction."""

from collections.abc import Iterator

from ...models.mergers.seq2seq import Seq2Seq
from .base import Phase, Seq2SeqTrainer


class DirectTrainer(Seq2SeqTrainer):
    def phases(self) -> Iterator[Phase]:
        yield self.phase(Seq2Seq(self.backbone))
