"""The output projection over the whole vocabulary."""

from collections.abc import Iterator

from torch import Tensor

from ..logits import Logits
from .int8 import Int8Matrix, is_postponed, smoothing_for
from .kernels import fastest_kernel, float_linear

# Columns of the output projection at a time: the logits of a batch stay in the processor's last
# cache. Smaller blocks are slower, since each has its best tokens picked.
VOCABULARY_BLOCK = 16_384


class PlainHead:
    """The projection without quantising, in the precision of the states."""

    def __init__(self, table: Tensor) -> None:
        self.table = table  # [vocabulary, width]

    def __call__(self, states: Tensor) -> Logits:
        return Logits(states, self.project)

    def project(self, states: Tensor) -> Iterator[Tensor]:
        blocks = self.table.split(VOCABULARY_BLOCK) if states.is_cpu else [self.table]
        for block in blocks:  # The embedding shares the table, so a packed copy would double it.
            yield float_linear(block.to(states.dtype), packs=False)(states).float()


class Int8Head:
    """The projection in int8. It quantises its table to suit the first states that it gets."""

    def __init__(self, table: Tensor) -> None:
        self._weights: Int8Matrix | Tensor = table

    def __call__(self, states: Tensor) -> Logits:
        if not isinstance(self._weights, Int8Matrix):
            if is_postponed.get():
                return PlainHead(self._weights)(states)
            blocks = self._weights.split(VOCABULARY_BLOCK)
            self._weights = Int8Matrix(blocks, smoothing_for(blocks, states), fastest_kernel())
        return Logits(states, self._weights.blocks)
