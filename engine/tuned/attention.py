"""Attention over tensors of [sequences, heads, tokens, head width]."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

# For a step's handful of queries, plain products beat the fused kernel's fixed costs.
_FEW_QUERIES = 8


def split_heads(states: Tensor, sequences: int, parts: int, heads: int) -> tuple[Tensor, ...]:
    """From [sequences × tokens, parts × heads × head width] to `parts` views of it."""
    shape = (sequences, len(states) // sequences, parts, heads, -1)
    return states.view(shape).permute(2, 0, 3, 1, 4).unbind()


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    """[sequences × queries, heads × head width]. The mask is added to the scores."""
    if _has_plain_products(queries) and queries.shape[2] <= _FEW_QUERIES:
        attended = (queries @ keys.transpose(2, 3)).add_(mask).softmax(-1) @ values
    else:
        attended = functional.scaled_dot_product_attention(queries, keys, values, mask, scale=1.0)
    return attended.transpose(1, 2).flatten(2).flatten(0, 1)


def empty_keys(like: Tensor, shape: Sequence[int]) -> Tensor:
    """For keys that every step reads. Plain products are up to twice as fast on transposed ones."""
    if not _has_plain_products(like):
        return like.new_empty(shape)
    return like.new_empty(*shape[:2], shape[3], shape[2]).transpose(2, 3)


def _has_plain_products(tensor: Tensor) -> bool:
    return tensor.is_cpu and tensor.dtype == torch.float32


def blocked(allowed: Tensor, dtype: torch.dtype) -> Tensor:
    """An additive mask."""
    return torch.zeros_like(allowed, dtype=dtype).masked_fill_(~allowed, -torch.inf)
