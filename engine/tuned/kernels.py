"""The int8 products that torch ships, and which is fastest here.

They differ by up to 40 times between CPUs. All compute the same integers, so the choice is no
part of a recipe.
"""

import contextlib
import time
import warnings
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

# Without VNNI, a CPU adds pairs of products in 16 bits. 2 × 255 × 63 still fits; 127 would not.
WEIGHT_LIMIT = 63
_STEPS = 127

Product = Callable[[Tensor], Tensor]
"""From fp32 activations within ±1, [rows, inputs], to fp32 outputs, [rows, outputs]."""
Kernel = Callable[[Tensor, Tensor], Product]
"""Prepares int8 weights, [outputs, inputs], with their scales, [outputs]."""


def fbgemm(weight: Tensor, scales: Tensor) -> Product:
    zeros = torch.zeros(len(weight), dtype=torch.long)
    with warnings.catch_warnings(action="ignore"):  # Deprecated; without it, another kernel wins.
        quantised = torch._make_per_channel_quantized_tensor(weight, scales.double(), zeros, 0)
    packed = torch.ops.quantized.linear_prepack(quantised, None)
    linear = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
    return lambda states: linear(states, 1 / _STEPS, 128, packed)


def onednn(weight: Tensor, scales: Tensor) -> Product:
    packed = torch.ops.onednn.qlinear_prepack(weight, None)
    zeros = torch.zeros(len(weight), dtype=torch.long)

    def product(states: Tensor) -> Tensor:
        integers = (states * _STEPS).round_().add_(128).to(torch.uint8)
        return torch.ops.onednn.qlinear_pointwise(
            integers, 1 / _STEPS, 128, packed, scales, zeros, None, 1.0, 0, torch.float32,
            "none", [], "",
        )  # fmt: skip

    return product


def int_mm(weight: Tensor, scales: Tensor) -> Product:
    columns, scales = weight.t(), scales / _STEPS
    return lambda states: torch._int_mm((states * _STEPS).round_().to(torch.int8), columns) * scales


def widened(weight: Tensor, scales: Tensor) -> Product:
    """The fallback: it works on any CPU and saves memory, but no time."""
    scales = scales / _STEPS
    return lambda states: ((states * _STEPS).round_() @ weight.float().t()).mul_(scales)


@cache
def kernel_seconds() -> dict[Kernel, float]:
    """The time of one typical product, for each kernel that gives the right result here."""
    generator = torch.Generator().manual_seed(0)
    weight = torch.randint(-WEIGHT_LIMIT, WEIGHT_LIMIT + 1, (1024, 1024), generator=generator)
    states = torch.randint(-_STEPS, _STEPS + 1, (96, 1024), generator=generator) / _STEPS
    weight, scales = weight.to(torch.int8), torch.full((1024,), 0.01)
    expected = widened(weight, scales)(states)
    seconds = {}
    for kernel in (fbgemm, onednn, int_mm, widened):
        with contextlib.suppress(RuntimeError, AttributeError):  # Not in this build of torch.
            product = kernel(weight, scales)
            if torch.allclose(product(states), expected, atol=1e-3):
                seconds[kernel] = min(_time(product, states) for _ in range(5))
    return seconds


@cache
def fastest_kernel() -> Kernel:
    # fbgemm is also fast on small batches, so another kernel must be clearly faster to win.
    seconds = kernel_seconds()
    return min(seconds, key=lambda kernel: seconds[kernel] * (0.7 if kernel is fbgemm else 1))


def has_fast_int8() -> bool:
    return fastest_kernel() is not widened


def _time(product: Product, states: Tensor) -> float:
    start = time.perf_counter()
    product(states)
    return time.perf_counter() - start
