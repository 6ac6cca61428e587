"""Building a network's pieces from a checkpoint, in one precision on one device."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ...core.recipes import Precision
from ..checkpoint import Checkpoint
from ..devices import dtype_of
from .heads import Int8Head, PlainHead
from .int8 import Int8Linear
from .kernels import float_linear
from .network import Function, Head
from .screening import ScreenedHead


class Parts:
    def __init__(self, checkpoint: Checkpoint, precision: Precision, device: torch.device) -> None:
        self.checkpoint = checkpoint
        self.device = device
        self.dtype = dtype_of(precision)
        self._int8 = precision.startswith("int8")
        self._is_screened = precision == "int8-screened"
        self._tables: dict[str, Tensor] = {}

    def tensor(self, name: str) -> Tensor:
        return self.checkpoint[name].to(self.device, self.dtype, copy=True)

    def linear(
        self, names: Sequence[str], *, bias: bool, first_scale: float = 1.0, rectified: bool = False
    ) -> Function:
        """The named layers fused into one product, the first one's output scaled."""

        def fused(suffix: str) -> Tensor:
            first, *rest = (self.checkpoint[f"{name}.{suffix}"].float() for name in names)
            return torch.cat([first * first_scale, *rest]).to(self.device, self.dtype)

        offsets = fused("bias") if bias else None
        if self._int8:
            return Int8Linear(lambda: fused("weight"), offsets, rectified)
        return float_linear(fused("weight"), offsets)

    def embedding(self, name: str) -> Function:
        """From tokens to their rows of the table."""
        table = self._table(name)
        return lambda tokens: table.index_select(0, tokens).to(self.dtype)

    def head(self, name: str) -> Head:
        if not self._int8:
            return PlainHead(self._table(name))
        # A tied table is in memory already. Reading it again would raise peak memory.
        whole = Int8Head(self._tables[name] if name in self._tables else self.checkpoint[name])
        return ScreenedHead(self._table(name), whole) if self._is_screened else whole

    def _table(self, name: str) -> Tensor:
        if name not in self._tables:
            # Beside int8 layers the table is only looked up, and half the bits are plenty.
            dtype = torch.float16 if self._int8 else self.dtype
            self._tables[name] = self.checkpoint[name].to(self.device, dtype, copy=True)
        return self._tables[name]
