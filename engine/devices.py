"""Devices, threads, random state and running out of memory."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch

from ..core.errors import InputError
from ..core.recipes import Precision


def resolve_device(name: str) -> torch.device:
    """`auto`, or a device that this machine has."""
    has = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        return torch.device(next(kind for kind, present in has.items() if present))
    try:
        device = torch.device(name)
    except RuntimeError:
        device = None
    if device is None or device.type not in has:
        raise InputError(f"Unknown device {name!r}. Use auto, cpu, cuda, cuda:N or mps.")
    if not has[device.type] or (
        device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()
    ):
        raise InputError(f"torch finds no device {name} on this machine. Use --device cpu.")
    return device


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Set torch's thread count for the block, then give the caller theirs back."""
    before = torch.get_num_threads()
    if threads:
        torch.set_num_threads(threads)
    try:
        yield
    finally:
        if threads:
            torch.set_num_threads(before)


@contextmanager
def without_cudnn_attention() -> Iterator[None]:
    """torch prefers it on an H100, but it plans anew for each shape, and ours seldom repeat."""
    before = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(before)


def keeping_random_state(device: torch.device) -> AbstractContextManager[None]:
    """Restore the caller's random state after the block, on the CPU and on `device`."""
    if device.type == "cpu":
        return torch.random.fork_rng([])
    return torch.random.fork_rng([device], device_type=device.type)


def seed_device(device: torch.device, seed: int) -> None:
    """Seed the CPU and `device`. `torch.manual_seed` would seed the caller's other GPUs too."""
    torch.default_generator.manual_seed(seed)
    if device.type != "cpu":
        state = torch.Generator(device).manual_seed(seed).get_state()
        torch.get_device_module(device).set_rng_state(state, device)


def has_fast_bf16(device: torch.device) -> bool:
    """Without instructions for it, bf16 is several times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def has_fast_fp16(device: torch.device) -> bool:
    """Such as a T4 or a V100, whose tensor cores take fp16 and not bf16."""
    return device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 7


def dtype_of(precision: Precision) -> torch.dtype:
    """The type of a model's states. int8 rounds them only on their way into a product."""
    return {"bf16": torch.bfloat16, "fp16": torch.float16}.get(precision, torch.float32)


def dtype_on(device: torch.device) -> torch.dtype:
    """The type for a large scorer or merger, which in fp32 would not fit most GPUs."""
    return torch.bfloat16 if device.type == "cuda" and has_fast_bf16(device) else torch.float32


def is_out_of_memory(error: BaseException) -> bool:
    signs = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError) and any(sign in str(error) for sign in signs)
    )
