"""Running a network over whole sequences: encoding, and forced scoring."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from ..logits import Logits
from ..stepper import Tokens, distinct, pad
from .attention import attend, blocked, split_heads
from .decoding import TunedDecoding
from .forest import plant
from .network import Attention, Network, Stack


class _Packed:
    """Sequences laid end to end, [tokens, width], and padded only for attention."""

    def __init__(self, stack: Stack, tokens: Tensor, real: Tensor, positions: Tensor) -> None:
        """Each tensor is [sequences, longest]; `positions` may have one row for all."""
        self.stack, self.real, self._positions = stack, real, positions
        self.states = stack.embed(tokens[real], positions.expand_as(real)[real])
        self._real_places = self.real.flatten().nonzero()[:, 0]
        # Padding repeats the token before it. It is masked as a key, and dropped as a query.
        self._padded_places = self.real.flatten().cumsum(0) - 1
        self._is_ragged = len(self._real_places) < self.real.numel()

    def heads(self, states: Tensor, parts: int) -> tuple[Tensor, ...]:
        """From [tokens, parts × heads × head width] to `parts` padded tensors."""
        padded = states.index_select(0, self._padded_places) if self._is_ragged else states
        return split_heads(padded, len(self.real), parts, self.stack.heads)

    def add(self, attention: Attention, attended: Tensor) -> None:
        packed = attended.index_select(0, self._real_places) if self._is_ragged else attended
        self.states += attention.output(packed)

    def attend_to_itself(self, attention: Attention, mask: Tensor) -> None:
        queries, keys, values = self.heads(attention.project(attention.norm(self.states)), 3)
        self.add(attention, attend(queries, keys, values, mask))

    def with_position_bias(self, mask: Tensor) -> Tensor:
        """Broadcasts to [sequences, heads, longest, longest]."""
        if self.stack.position_bias is None:
            return mask
        return mask + self.stack.position_bias(
            self._positions[:, None] - self._positions[..., None]
        )


class TunedStepper:
    def __init__(self, network: Network) -> None:
        self._network = network
        self.device = network.device
        self.vocabulary_size = network.vocabulary_size
        width = network.decoder.heads * network.head_width
        self.cache_bytes_per_token = (
            2 * len(network.decoder.layers) * width * network.dtype.itemsize
        )

    def begin(self, inputs: Sequence[Tokens], beam: int) -> TunedDecoding:
        sources, source_mask = self._encode(inputs)
        return TunedDecoding(self._network, list(sources), source_mask, beam)

    def force(self, inputs: Sequence[Tokens], outputs: Sequence[Tokens], prefix: int) -> Tensor:
        forest = plant(inputs, [output[:-1] for output in outputs], self.device)
        sources, source_mask = self._encode(forest.inputs)
        decoder = self._network.decoder
        text = _Packed(decoder, forest.tokens, forest.real, forest.depths)
        mask = text.with_position_bias(blocked(forest.ancestors[:, None], self._network.dtype))
        for layer, (keys, values) in zip(decoder.layers, sources, strict=True):
            text.attend_to_itself(layer.attention, mask)
            cross = layer.cross_attention
            assert cross is not None
            (queries,) = text.heads(cross.project(cross.norm(text.states)), 1)
            text.add(cross, attend(queries, keys, values, source_mask))
            text.states += layer.feed_forward(text.states)
        # Within the prefix nothing is predicted, so those nodes skip the output projection.
        predicts = forest.real & (forest.depths >= prefix - 1)
        rows = (predicts.flatten().cumsum(0) - 1).view_as(predicts)
        logits = Logits(decoder.norm(text.states[predicts[forest.real]]), self._network.head)
        wanted, is_wanted = pad([output[prefix:] for output in outputs], 0, self.device)
        asked = rows[forest.trees[:, None], forest.paths[:, prefix - 1 :]]
        return logits.of(asked[is_wanted], wanted[is_wanted])

    def _encode(self, inputs: Sequence[Tokens]) -> tuple[Iterator[Tensor], Tensor]:
        """Each decoder layer's keys and values [2, inputs, heads, longest, head width]; their mask.

        Equal inputs, such as one sentence's first hops, are encoded and projected once.
        """
        encoder, decoder = self._network.encoder, self._network.decoder
        unique, places = distinct(inputs, self.device)
        tokens, real = pad(unique, 0, self.device)
        text = _Packed(encoder, tokens, real, torch.arange(real.shape[1], device=self.device)[None])
        key_mask = blocked(real[:, None, None], self._network.dtype)  # [inputs, 1, 1, longest]
        mask = text.with_position_bias(key_mask)
        for layer in encoder.layers:
            text.attend_to_itself(layer.attention, mask)
            text.states += layer.feed_forward(text.states)
        states = encoder.norm(text.states)
        text.stack = decoder  # The keys are split into the decoder's heads.

        def keys_and_values() -> Iterator[Tensor]:
            for layer in decoder.layers:
                assert layer.cross_attention and layer.cross_attention.project_source
                pair = torch.stack(text.heads(layer.cross_attention.project_source(states), 2))
                yield pair.index_select(1, places) if len(unique) < len(inputs) else pair

        return keys_and_values(), key_mask[places]
