"""What the search needs of a model. A *view* here is one encoder input with its own beams."""

from collections.abc import Sequence
from typing import Any, Protocol

import torch
from torch import Tensor

from .logits import Logits

Tokens = tuple[int, ...]


class Decoding(Protocol):
    """The decoder's state for a batch of views. Each starts with a single beam."""

    def step(self, tokens: Tensor) -> Logits:
        """Feed a token to every beam, [views, beams]. Logits have a row for each, view by view."""
        ...

    def follow(self, parents: Tensor) -> None:
        """Let each new beam continue an old one of its view, [views, new beams]."""
        ...

    def keep(self, views: Tensor) -> None:
        """Go on with these views alone, in this order. It is cheapest if most keep their place."""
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


def pad(sequences: Sequence[Tokens], filler: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The tokens, and which of them are real; both [sequences, longest]."""
    lengths = [len(sequence) for sequence in sequences]
    longest = max(lengths)
    rows = [[*sequence, *[filler] * (longest - len(sequence))] for sequence in sequences]
    real = torch.arange(longest) < torch.tensor(lengths)[:, None]
    return torch.tensor(rows, device=device), real.to(device)


def pad_left(
    sequences: Sequence[Tokens], device: torch.device, filler: int = 0
) -> tuple[Tensor, Tensor]:
    tokens, real = pad([sequence[::-1] for sequence in sequences], filler, device)
    return tokens.flip(1), real.flip(1)


def distinct(inputs: Sequence[Tokens], device: torch.device) -> tuple[list[Tokens], Tensor]:
    """Each input once, and where each of the originals is among those."""
    places = {tokens: place for place, tokens in enumerate(dict.fromkeys(inputs))}
    return list(places), torch.tensor([places[tokens] for tokens in inputs], device=device)
