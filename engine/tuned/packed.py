"""Attention between whole sequences, whose tokens are laid end to end: [tokens, width]."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn import functional

from ..stepper import Tokens
from .attention import SHORTEST_LIST, ListedKeys, attend, blocked, heads_first, split_heads
from .network import Stack


class Layout(NamedTuple):
    """Where the tokens of some sequences lie. Both are [sequences, longest]."""

    real: Tensor
    rows: Tensor
    """Each token's row among the states. Padding repeats the token before it."""

    @classmethod
    def end_to_end(cls, real: Tensor) -> "Layout":
        return cls(real, (real.flatten().cumsum(0) - 1).view_as(real))

    def of_sequences(self, sequences: Tensor) -> "Layout":
        return Layout(self.real[sequences], self.rows[sequences])

    def padded(self, states: Tensor, heads: int) -> Tensor:
        """From [tokens, heads × head width] to [sequences, heads, longest, head width]."""
        return split_heads(states.index_select(0, self.rows.flatten()), len(self.rows), 1, heads)[0]


Encode = Callable[[Sequence[Tokens]], tuple[Tensor, Layout]]
"""From inputs to the encoder's states, [tokens, width], and where each input's are."""


class Sight(NamedTuple):
    """Which keys each query attends to. A sequence of queries has one sequence of keys."""

    stack: Stack
    queries: Layout
    keys: Layout
    sees: Tensor | None = None
    """[sequences, queries, keys]. By default, each query sees all of its sequence's keys."""
    positions: Tensor | None = None
    """[sequences or 1, longest], in self-attention alone."""


class PackedAttention(Protocol):
    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """All are [tokens, heads × head width], like the result."""
        ...

    def mean_weights(self, queries: Tensor, keys: Tensor) -> Tensor:
        """[query tokens, longest keys]: the mean over the heads, where queries see all keys."""
        ...


class PaddedAttention:
    def __init__(self, sight: Sight, dtype: torch.dtype) -> None:
        stack, self._queries, self._keys, sees, positions = sight
        self._heads = stack.heads
        self._real_rows = self._queries.real.flatten().nonzero()[:, 0]
        sees = self._keys.real[:, None] if sees is None else sees
        self._mask = blocked(sees[:, None], dtype)  # [sequences, 1, queries or 1, keys]
        if stack.position_bias and positions is not None:
            self._mask = self._mask + stack.position_bias(positions[:, None] - positions[..., None])

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        keys, values = (self._keys.padded(states, self._heads) for states in (keys, values))
        attended = attend(self._queries.padded(queries, self._heads), keys, values, self._mask)
        return attended.index_select(0, self._real_rows)

    def mean_weights(self, queries: Tensor, keys: Tensor) -> Tensor:
        keys = self._keys.padded(keys, self._heads).transpose(2, 3)
        scores = self._queries.padded(queries, self._heads) @ keys + self._mask
        return scores.float().softmax(3).mean(1)[self._queries.real]


class ListedAttention:
    """It gives a token what `PooledDecoding` gives it, to the last bit."""

    def __init__(self, sight: Sight, dtype: torch.dtype) -> None:
        stack, queries, keys, sees, positions = sight
        real, slots = keys.of_sequences(queries.real.nonzero()[:, 0])  # [query tokens, keys]
        if sees is not None:  # The keys that a query sees move to the front, and keep their order.
            real, order = sees[queries.real].sort(descending=True, stable=True)
            longest = int(real.sum(1).max())
            real, slots = real[:, :longest], slots.gather(1, order[:, :longest])
        if positions is not None:
            positions = positions.expand_as(queries.real)[queries.real]
        self._heads, self._longest = stack.heads, keys.real.shape[1]
        self._table_size = max(int(keys.rows.max()) + 1, SHORTEST_LIST)
        self._listed = ListedKeys(stack, slots, real, self._table_size, positions)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return self._listed.attend(queries, self._table(keys), self._table(values))

    def mean_weights(self, queries: Tensor, keys: Tensor) -> Tensor:
        return self._listed.weights(queries, self._table(keys)).mean(0)[:, : self._longest]

    def _table(self, states: Tensor) -> Tensor:
        if len(states) < self._table_size:
            states = functional.pad(states, (0, 0, 0, self._table_size - len(states)))
        return heads_first(states, self._heads).contiguous()
