"""The matrix products that torch ships, and which is fastest here.

Those in int8 differ by up to 40 times between CPUs. All get the same integers, and one is used only
if its results are right to the last bit. So the choice changes no translation, and is in no recipe.
"""

import contextlib
import time
import warnings
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

# Without VNNI, a CPU adds pairs of products in 16 bits. 2 × 255 × 63 still fits; 127 would not.
WEIGHT_LIMIT = 63
STEPS = 127
_ZERO = 128
# A float this large has no bits for a fraction. Adding it rounds, and leaves the sum with _ZERO
# in the lowest byte.
_ROUNDER = 1.5 * 2**23 + _ZERO

Product = Callable[[Tensor], Tensor]
"""From a kernel's own activations, [rows, inputs], to fp32 outputs, [rows, outputs]."""


class Kernel(NamedTuple):
    name: str
    activations: Callable[[Tensor, Tensor], Tensor]
    """From fp32 states, which it overwrites, and their peaks [rows, 1], which become ±STEPS."""
    prepare: Callable[[Tensor, Tensor], Product]
    """From int8 weights, [outputs, inputs], and their scales, [outputs]."""


def _rounded(states: Tensor, peaks: Tensor) -> Tensor:
    """The steps plus `_ROUNDER`, in one pass. Every kernel starts here, so all round alike."""
    return torch.addcdiv(_rounders(states.shape[1]), states, peaks, value=STEPS, out=states)


def _as_floats(states: Tensor, peaks: Tensor) -> Tensor:
    return _rounded(states, peaks).sub_(_ROUNDER)


def _as_signed(states: Tensor, peaks: Tensor) -> Tensor:
    return _as_unsigned(states, peaks).sub_(_ZERO).view(torch.int8)


def _as_unsigned(states: Tensor, peaks: Tensor) -> Tensor:
    """Two fast passes. Rounding, shifting and casting a float to uint8 take four times as long."""
    return _rounded(states, peaks).view(torch.int32).to(torch.uint8)


@cache
def _rounders(inputs: int) -> Tensor:
    return torch.full((inputs,), _ROUNDER, dtype=torch.float32)


def _fbgemm(weight: Tensor, scales: Tensor) -> Product:
    steps, zeros = scales.double(), torch.zeros(len(weight), dtype=torch.long)
    with warnings.catch_warnings(action="ignore"):  # Deprecated; without it, another kernel wins.
        quantised = torch._make_per_channel_quantized_tensor(weight, steps, zeros, 0)
    packed = torch.ops.quantized.linear_prepack(quantised, None)
    linear = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.default
    return lambda floats: linear(floats, 1.0, _ZERO, packed)


def _onednn(weight: Tensor, scales: Tensor, dtype: torch.dtype | None = torch.float32) -> Product:
    packed = torch.ops.onednn.qlinear_prepack(weight.contiguous(), None)  # It ignores strides.
    zeros = torch.zeros(len(weight), dtype=torch.long)
    linear = torch.ops.onednn.qlinear_pointwise.default
    return _in_few_shapes(
        lambda unsigned: linear(
            unsigned, 1.0, _ZERO, packed, scales, zeros, None, 1.0, 0, dtype, "none", [], ""
        )
    )


def _in_few_shapes(product: Product) -> Product:
    """oneDNN compiles and keeps code for each number of rows, so that is rounded up a little."""

    def padded(inputs: Tensor) -> Tensor:
        rows = inputs.shape[0]
        spare = -rows % max(4, 1 << max(rows.bit_length() - 4, 0))
        if rows <= 8 or not spare:
            return product(inputs)
        return product(functional.pad(inputs, (0, 0, 0, spare)))[:rows]

    return padded


def _int_mm(weight: Tensor, scales: Tensor) -> Product:
    columns = weight.t()
    return lambda signed: torch._int_mm(signed, columns) * scales


def _widened(weight: Tensor, scales: Tensor) -> Product:
    return lambda signed: (signed.float() @ weight.float().t()).mul_(scales)


WIDENED = Kernel("widened", _as_signed, _widened)
"""The fallback: it works on any CPU and saves memory, but no time."""
_ONEDNN = Kernel("onednn", _as_unsigned, _onednn)
KERNELS = (
    Kernel("fbgemm", _as_floats, _fbgemm),
    _ONEDNN,
    Kernel("int_mm", _as_signed, _int_mm),
    WIDENED,
)

# The rows of two steps for one sentence, and of one for a batch. Batches are most of the work, but
# without VNNI, kernels that tie on a batch differ threefold on a sentence.
_TIMED_ROWS = (5, 5, 320)
_TIMED_ROUNDS = 5


@cache
def kernel_seconds() -> dict[Kernel, float]:
    """The time of a step's products, for each kernel that gives the exact result here."""
    generator = torch.Generator().manual_seed(0)
    weight = torch.randint(-WEIGHT_LIMIT, WEIGHT_LIMIT + 1, (2048, 1024), generator=generator)
    states = torch.randint(-STEPS, STEPS + 1, (max(_TIMED_ROWS), 1024), generator=generator).float()
    weight, scales = weight.to(torch.int8), torch.rand(len(weight), generator=generator)
    peaks = torch.full((len(states), 1), float(STEPS))

    def run(kernel: Kernel, product: Product, rows: int) -> Tensor:
        return product(kernel.activations(states[:rows].clone(), peaks[:rows]))

    expected, products = (states[:64] @ weight.float().t()) * scales, {}
    for kernel in KERNELS:
        with contextlib.suppress(RuntimeError, AttributeError):  # Not in this build of torch.
            product = kernel.prepare(weight, scales)
            if all(run(kernel, product, rows).equal(expected[:rows]) for rows in (1, 64)):
                products[kernel] = product
    # In turn, so that a change in the machine's load affects all alike.
    seconds = dict.fromkeys(products, torch.inf)
    for turn in range(_TIMED_ROUNDS):
        for kernel, product in products.items():
            if turn < 2 or seconds[kernel] < 2 * min(seconds.values()):
                start = time.perf_counter()
                for rows in _TIMED_ROWS:
                    run(kernel, product, rows)
                seconds[kernel] = min(seconds[kernel], time.perf_counter() - start)
    return seconds


@cache
def fastest_kernel() -> Kernel:
    seconds = kernel_seconds()
    return min(seconds, key=seconds.__getitem__)


def byte_kernel(unit: float) -> Kernel:
    """A kernel whose outputs are bytes that count `unit`s. They take a quarter of the memory."""
    kernel = fastest_kernel()

    def prepare(weight: Tensor, scales: Tensor) -> Product:
        if kernel is _ONEDNN:
            return _onednn(weight, scales / unit, dtype=None)
        product = kernel.prepare(weight, scales / unit)
        # By way of int32, since torch casts floats to bytes slowly.
        return lambda activations: product(activations).round_().clamp_(0, 255).int().byte()

    return kernel._replace(prepare=prepare)


def has_fast_int8() -> bool:
    return fastest_kernel() is not WIDENED


def float_linear(weight: Tensor, bias: Tensor | None = None, *, packs: bool = True) -> Product:
    """A linear layer without quantising. If it `packs`, it keeps the weights in a faster order.

    For fp32 on x86, torch would call MKL, which on AMD's CPUs is half as fast as oneDNN.
    """
    is_x86 = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
    if not (is_x86 and weight.is_cpu and weight.dtype == torch.float32):
        return lambda states: functional.linear(states, weight, bias)
    kept = torch.ops.mkldnn._reorder_linear_weight(weight, None) if packs else weight
    linear = torch.ops.mkldnn._linear_pointwise.default
    return _in_few_shapes(lambda states: linear(states, kept, bias, "none", [], ""))
