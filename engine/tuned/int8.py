"""A linear layer in int8, with a scale per output channel and per row of activations.

Large models have a few input channels far larger than the rest, which would leave the others no
bits. So each layer watches its first input, and moves half of each channel's magnitude into the
weights (SmoothQuant; Xiao et al., 2023).
"""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from torch.nn import functional

from .kernels import WEIGHT_LIMIT, Product, fastest_kernel

_TINY = 1e-12


class Int8Linear:
    """Its first call computes in fp32 and calibrates. Only then are the weights read."""

    def __init__(
        self, load_weight: Callable[[], Tensor], bias: Tensor | None, block: int | None = None
    ) -> None:
        self._load_weight: Callable[[], Tensor] | None = load_weight
        self._bias = bias
        self._block = block
        self._smoothing = torch.empty(0)  # [inputs]
        self._products: list[Product] = []

    def __call__(self, states: Tensor) -> Tensor:
        (output,) = self.blocks(states)
        return output

    def blocks(self, states: Tensor) -> Iterator[Tensor]:
        """The output, `block` columns at a time. A layer with a bias has a single block."""
        if self._load_weight:
            weight, self._load_weight = self._load_weight(), None
            yield from self._calibrate(states, weight)
            return
        states = states * self._smoothing
        peaks = states.abs().amax(1, keepdim=True).clamp_min_(_TINY)  # [rows, 1]
        states /= peaks
        for product in self._products:
            output = product(states)
            if self._bias is None:
                yield output.mul_(peaks)
            else:
                yield torch.addcmul(self._bias, output, peaks, out=output)

    def _calibrate(self, states: Tensor, weight: Tensor) -> Iterator[Tensor]:
        blocks = weight.split(self._block or len(weight))
        weight_peaks = torch.stack([block.abs().amax(0).float() for block in blocks]).amax(0)
        state_peaks = states.abs().amax(0)
        # A channel that was zero on the probe (common after ReLU) may be large on other text.
        state_peaks = state_peaks.clamp_min(state_peaks[state_peaks > 0].median().nan_to_num(1.0))
        weight_peaks = weight_peaks.clamp_min(weight_peaks.max() * 1e-4 + _TINY)
        self._smoothing = (weight_peaks / state_peaks).sqrt()
        for block in blocks:
            smoothed = block.float() / self._smoothing
            scales = smoothed.abs().amax(1).clamp_min(_TINY) / WEIGHT_LIMIT  # [outputs]
            quantised = smoothed.div_(scales[:, None]).round_().to(torch.int8)
            self._products.append(fastest_kernel()(quantised, scales))
            yield functional.linear(states, block.float(), self._bias)
