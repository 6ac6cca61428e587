"""Attention in two forms: over padded sequences, and over a list of keys for each query."""

import warnings
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from .network import Stack

SHORTEST_LIST = 16
"""Lists are padded to this, since torch sums a shorter row in another order. No table may have
fewer slots."""

with warnings.catch_warnings(action="ignore"):  # The first sparse tensor warns that they are new.
    torch.zeros(1, 1).to_sparse_csr()


class ListedKeys:
    """Attention in which each query lists its keys' slots in a table, [heads, slots, head width].

    Each score is one dot product, and each output one sum in the list's order. So a query's result
    is the same to the last bit in any batch, which a matrix product does not promise. int8 needs
    that, since its rounding turns a difference in the last bit into one in the second digit.
    It runs on a CPU, in fp32.
    """

    def __init__(
        self, stack: Stack, slots: Tensor, real: Tensor, table_size: int, positions: Tensor | None
    ) -> None:
        """`slots` and `real` are [queries, longest list], and each list starts at position 0.

        The queries' own `positions`, [queries], are given in self-attention alone.
        """
        if (short := SHORTEST_LIST - slots.shape[1]) > 0:
            slots, real = functional.pad(slots, (0, short)), functional.pad(real, (0, short))
        self._shape = heads, queries, keys = (stack.heads, *slots.shape)
        mask = blocked(real, torch.float32)
        if stack.position_bias and positions is not None:
            mask = mask + stack.position_bias(torch.arange(keys) - positions[:, None])
        firsts = torch.arange(heads, dtype=torch.int32)[:, None, None] * table_size
        self._rows = (firsts + slots.int()).flatten()  # In the table, flattened over its heads.
        self._starts = torch.arange(0, len(self._rows) + 1, keys, dtype=torch.int32)
        self._mask = torch.sparse_csr_tensor(
            self._starts,
            self._rows,
            mask.expand(self._shape).flatten().contiguous(),
            (heads * queries, heads * table_size),
            check_invariants=False,  # They would have each list sorted, and without padding.
        )

    def weights(self, queries: Tensor, keys: Tensor) -> Tensor:
        """[heads, queries, listed keys], from queries of [queries, heads × head width]."""
        by_head = heads_first(queries, len(keys)).flatten(0, 1).contiguous()
        scores = torch.sparse.sampled_addmm(self._mask, by_head, keys.flatten(0, 1).t())
        return scores.values().view(self._shape).softmax(2)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """[queries, heads × head width]"""
        sums = functional.embedding_bag(
            self._rows,
            values.flatten(0, 1),
            self._starts,
            mode="sum",
            per_sample_weights=self.weights(queries, keys).flatten(),
            include_last_offset=True,
        )
        return sums.view(len(keys), len(queries), -1).transpose(0, 1).flatten(1)


def heads_first(states: Tensor, heads: int) -> Tensor:
    """From [tokens, heads × head width] to a view of [heads, tokens, head width]."""
    return states.unflatten(1, (heads, -1)).transpose(0, 1)


def split_heads(states: Tensor, sequences: int, parts: int, heads: int) -> Sequence[Tensor]:
    """From [sequences × tokens, parts × heads × head width] to `parts` inputs of `attend`."""
    shape = (sequences, len(states) // sequences, parts, heads, -1)
    return states.view(shape).permute(2, 0, 3, 1, 4).unbind()


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    """From [sequences, heads, tokens, head width] to [sequences × queries, heads × head width].

    The mask is added to the scores.
    """
    attended = functional.scaled_dot_product_attention(queries, keys, values, mask, scale=1.0)
    return attended.transpose(1, 2).flatten(2).flatten(0, 1)


def blocked(allowed: Tensor, dtype: torch.dtype) -> Tensor:
    """An additive mask."""
    return torch.zeros_like(allowed, dtype=dtype).masked_fill_(~allowed, -torch.inf)
