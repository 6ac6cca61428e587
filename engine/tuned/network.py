"""A pre-norm encoder-decoder, as plain functions. M2M100 and T5 both have this form."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from ..logits import Logits

Function = Callable[[Tensor], Tensor]
"""From [tokens, width] to [tokens, width]."""
Head = Callable[[Tensor], Logits]
"""From the decoder's last states, [rows, width], to the next token's logits."""


@dataclass(frozen=True)
class Attention:
    norm: Function
    project: Function
    """To queries, keys and values side by side; in cross-attention, to queries alone."""
    output: Function
    project_source: Function | None = None
    """In cross-attention: from the encoder's states to keys and values side by side."""


@dataclass(frozen=True)
class Layer:
    attention: Attention
    feed_forward: Function
    """Includes the layer norm, but not the residual connection."""
    cross_attention: Attention | None = None


@dataclass(frozen=True)
class Stack:
    heads: int
    embed: Callable[[Tensor, Tensor], Tensor]
    """From tokens and their positions, both [tokens], to [tokens, width]."""
    layers: list[Layer]
    norm: Function
    position_bias: Function | None = None
    """From key minus query position, [..., queries, keys], to [..., heads, queries, keys]."""


@dataclass(frozen=True)
class Network:
    """Any scaling of attention scores is already folded into the queries' weights."""

    encoder: Stack
    decoder: Stack
    head: Head
    head_width: int
    """The width of one of the decoder's attention heads."""
    vocabulary_size: int
    dtype: torch.dtype
    device: torch.device
