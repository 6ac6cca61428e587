"""A linear layer in int8, with a scale per output channel and per row of activations.

Large models have a few input channels far larger than the rest, which would leave the others no
bits. So each layer watches its first input, and moves half of each channel's magnitude into the
weights (SmoothQuant; Xiao et al., 2023).
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor
from torch.nn import functional

from .kernels import STEPS, WEIGHT_LIMIT, Kernel, Product, fastest_kernel

_TINY = 1e-12

is_postponed = ContextVar("is_postponed", default=False)


@contextmanager
def postponing_calibration() -> Iterator[None]:
    """In the block, layers that have seen no input yet compute in fp32, and learn nothing."""
    before = is_postponed.set(True)
    try:
        yield
    finally:
        is_postponed.reset(before)


def smoothing_for(blocks: Sequence[Tensor], states: Tensor) -> Tensor:
    """[inputs]: what to multiply such states by, and to divide the blocks of weights by."""
    weight_peaks = torch.stack([block.abs().amax(0).float() for block in blocks]).amax(0)
    state_peaks = states.abs().amax(0)
    # A channel that was zero on the probe (common after ReLU) may be large on other text.
    state_peaks = state_peaks.clamp_min(state_peaks[state_peaks > 0].median().nan_to_num(1.0))
    weight_peaks = weight_peaks.clamp_min(weight_peaks.max() * 1e-4 + _TINY)
    return (weight_peaks / state_peaks).sqrt()


class Int8Matrix:
    """A matrix in blocks of [outputs, inputs], quantised."""

    def __init__(self, blocks: Sequence[Tensor], smoothing: Tensor, kernel: Kernel) -> None:
        self._smoothing, self._kernel = smoothing, kernel
        self.products: list[Product] = []
        """For each block, from activations to outputs that are still to be scaled by the peaks."""
        for rows in blocks:
            smoothed = rows.float() / self._smoothing
            scales = smoothed.abs().amax(1).clamp_min(_TINY) / WEIGHT_LIMIT  # [outputs]
            quantised = smoothed.div_(scales[:, None]).round_().to(torch.int8)
            self.products.append(self._kernel.prepare(quantised, scales / STEPS))

    def activations(self, states: Tensor, rectified: bool = False) -> tuple[Tensor, Tensor]:
        """The products' input, and each row's peak, [rows, 1].

        A row of zeros becomes arbitrary integers, whose output its peak turns to zero again.
        """
        if rectified:
            peaks = states.mul_(self._smoothing).amax(1, keepdim=True)
        else:
            states = states * self._smoothing
            peaks = states.amax(1, keepdim=True).maximum(states.amin(1, keepdim=True).neg_())
        return self._kernel.activations(states, peaks), peaks

    def blocks(self, states: Tensor) -> Iterator[Tensor]:
        activations, peaks = self.activations(states)
        return (product(activations).mul_(peaks) for product in self.products)


class Int8Linear:
    """Its first call calibrates it, and only then are the weights kept.

    That call computes in int8 too. The last bits of an fp32 product vary with the number of
    threads, and the next layer would be quantised differently.
    """

    def __init__(
        self, load_weight: Callable[[], Tensor], bias: Tensor | None, rectified: bool = False
    ) -> None:
        """`rectified` inputs come fresh from a ReLU: none is negative, and they are overwritten."""
        self._weights: Int8Matrix | Callable[[], Tensor] = load_weight
        self._bias, self._rectified = bias, rectified

    def __call__(self, states: Tensor) -> Tensor:
        if not isinstance(self._weights, Int8Matrix):
            weight = self._weights()
            if is_postponed.get():
                return functional.linear(states, weight, self._bias)
            self._weights = Int8Matrix([weight], smoothing_for([weight], states), fastest_kernel())
        activations, peaks = self._weights.activations(states, self._rectified)
        output = self._weights.products[0](activations)
        if self._bias is None:
            return output.mul_(peaks)
        return torch.addcmul(self._bias, output, peaks, out=output)
