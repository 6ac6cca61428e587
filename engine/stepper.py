"""What the search needs of a model. A *view* here is one encoder input with its own beams."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from .logits import Logits

Tokens = tuple[int, ...]


class Decoding(Protocol):
    """The decoder's state for a batch of views. Each starts with a single beam."""

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Logits:
        """Feed a token to every beam, [views, beams]. Logits have a row for each, view by view.

        With `rows`, which are places in the flattened tokens, only those beams are computed, in
        that order. No beam that is computed later may descend from any other.
        """
        ...

    def follow(self, parents: Tensor) -> None:
        """Let each new beam continue an old one of its view, [views, new beams]."""
        ...

    def keep(self, views: Tensor) -> None:
        """Go on with these views alone, in this order. It is cheapest if most keep their place."""
        ...


class Refillable(Decoding, Protocol):
    """A decoding whose views need not be equally far. A beam that a step leaves out can wait."""

    def join(self, inputs: Sequence[Any]) -> None:
        """Encode more views, and put them last. Only the first beam of each may be fed."""
        ...


class Searchable(Protocol):
    device: torch.device

    def begin(self, inputs: Sequence[Any], beam: int) -> Decoding:
        """Encode the views, each of which will have at most `beam` beams."""
        ...


class Stepper(Searchable, Protocol):
    vocabulary_size: int
    cache_bytes_per_token: int

    def force(self, inputs: Sequence[Tokens], outputs: Sequence[Tokens], prefix: int) -> Tensor:
        """The log-probability of each output's tokens after its first `prefix`, end to end."""
        ...


class CacheRows:
    """Which row of a `transformers` cache holds each beam's past. The cache is sorted at a step."""

    def __init__(self, rows: Tensor) -> None:
        self._rows = rows[:, None]  # [views, beams]

    def follow(self, parents: Tensor) -> None:
        self._rows = self._rows.gather(1, parents)

    def keep(self, views: Tensor) -> None:
        self._rows = self._rows[views]

    def for_step(self, tokens: Tensor, rows: Tensor | None) -> tuple[Tensor, Tensor]:
        """The tokens to feed, [rows, 1], and the cache's rows that they continue."""
        rows = torch.arange(tokens.numel(), device=tokens.device) if rows is None else rows
        pasts, after = self._rows.flatten()[rows], tokens.new_zeros(tokens.numel())
        after[rows] = torch.arange(len(rows), device=rows.device)
        self._rows = after.view_as(tokens)
        return tokens.flatten()[rows, None], pasts


def is_unmoved(rows: Tensor) -> bool:
    return rows.equal(torch.arange(len(rows), device=rows.device))


def pad(sequences: Sequence[Tokens], filler: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The tokens, and which of them are real; both [sequences, longest]."""
    # By way of NumPy, which reads Python's numbers several times faster than torch does.
    lengths = np.fromiter(map(len, sequences), np.int64)
    real = np.arange(lengths.max()) < lengths[:, None]
    tokens = np.full(real.shape, filler, np.int64)
    tokens[real] = np.fromiter(chain.from_iterable(sequences), np.int64)
    return torch.from_numpy(tokens).to(device), torch.from_numpy(real).to(device)


def pad_left(
    sequences: Sequence[Tokens], device: torch.device, filler: int = 0
) -> tuple[Tensor, Tensor]:
    tokens, real = pad([sequence[::-1] for sequence in sequences], filler, device)
    return tokens.flip(1), real.flip(1)


def distinct(inputs: Sequence[Tokens], device: torch.device) -> tuple[list[Tokens], Tensor]:
    """Each input once, and where each of the originals is among those."""
    places = {tokens: place for place, tokens in enumerate(dict.fromkeys(inputs))}
    return list(places), torch.tensor([places[tokens] for tokens in inputs], device=device)
