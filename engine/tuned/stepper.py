"""Running a network over whole sequences: encoding, and forced scoring."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import torch
from cachetools import FIFOCache
from torch import Tensor

from ..logits import Logits
from ..stepper import Tokens, distinct, pad
from .attention import attend, blocked, split_heads
from .decoding import STEPS_OF_ROOM, TunedDecoding
from .forest import plant
from .network import Attention, Network, Stack
from .screening import ScreenedHead

_ENCODED_BYTES = 200_000_000


class _Packed:
    """Sequences laid end to end, [tokens, width], and padded only for attention."""

    def __init__(self, stack: Stack, states: Tensor, real: Tensor) -> None:
        self.stack, self.states, self.real = stack, states, real
        self._real_places = self.real.flatten().nonzero()[:, 0]
        # Padding repeats the token before it. It is masked as a key, and dropped as a query.
        self._padded_places = self.real.flatten().cumsum(0) - 1
        self._is_ragged = len(self._real_places) < self.real.numel()

    @classmethod
    def embedding(cls, stack: Stack, tokens: Tensor, real: Tensor, positions: Tensor) -> "_Packed":
        """Each tensor is [sequences, longest]; `positions` may have one row for all."""
        return cls(stack, stack.embed(tokens[real], positions.expand_as(real)[real]), real)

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


class TunedStepper:
    def __init__(
        self, network: Network, decoding: Callable[..., TunedDecoding] = TunedDecoding
    ) -> None:
        self.network, self._decoding = network, decoding
        self.encoded = FIFOCache[Tokens, Tensor](_ENCODED_BYTES, lambda states: states.nbytes)
        """The encoder's states, [tokens, width], of the inputs that were decoded last."""
        self.device = network.device
        self.vocabulary_size = network.vocabulary_size
        width = network.decoder.heads * network.head_width
        self.cache_bytes_per_token = (
            2 * len(network.decoder.layers) * width * network.dtype.itemsize
        )

    @property
    def is_screened(self) -> bool:
        return isinstance(self.network.head, ScreenedHead)

    def begin(self, inputs: Sequence[Tokens], beam: int) -> TunedDecoding:
        sources, source_mask = self._encode(inputs, remember=True)
        return self._decoding(self.network, sources, source_mask, beam)

    def cached_tokens(self, beam: int, length: int) -> int:
        """About how many tokens a view caches: its beams' shared past, spare slots, the source."""
        return length + STEPS_OF_ROOM * beam + length // 2

    def force(self, inputs: Sequence[Tokens], outputs: Sequence[Tokens], prefix: int) -> Tensor:
        logits, rows = self.forced_logits(inputs, outputs, prefix)
        wanted = [token for output in outputs for token in output[prefix:]]
        return logits.of(rows, torch.tensor(wanted, device=self.device))

    def forced_logits(
        self, inputs: Sequence[Tokens], outputs: Sequence[Tokens], prefix: int
    ) -> tuple[Logits, Tensor]:
        """The logits, and their row for each output's tokens after its first `prefix`."""
        forest = plant(inputs, [output[:-1] for output in outputs], self.device)
        decoder = self.network.decoder
        text = _Packed.embedding(decoder, forest.tokens, forest.real, forest.depths)
        for _ in self._decode(forest.inputs, text, forest.ancestors, forest.depths):
            pass
        # Within the prefix nothing is predicted, so those nodes skip the output projection.
        predicts = forest.real & (forest.depths >= prefix - 1)
        rows = (predicts.flatten().cumsum(0) - 1).view_as(predicts)
        _, is_wanted = pad([output[prefix:] for output in outputs], 0, self.device)
        asked = rows[forest.trees[:, None], forest.paths[:, prefix - 1 :]]
        return self.network.head(decoder.norm(text.states[predicts[forest.real]])), asked[is_wanted]

    def cross_attention(
        self, inputs: Sequence[Tokens], outputs: Sequence[Tokens], depth: float
    ) -> Tensor:
        """[outputs, longest output, longest input]: the mean of one decoder layer's heads."""
        decoder = self.network.decoder
        tokens, real = pad(outputs, 0, self.device)
        positions = torch.arange(real.shape[1], device=self.device)
        text = _Packed.embedding(decoder, tokens, real, positions[None])
        layers = self._decode(
            inputs, text, (positions[:, None] >= positions)[None], positions[None]
        )
        queries, keys, mask = next(islice(layers, int(depth * len(decoder.layers)), None))
        return (queries @ keys.transpose(2, 3) + mask).float().softmax(-1).mean(1)

    def _decode(
        self, inputs: Sequence[Tokens], text: _Packed, sees: Tensor, positions: Tensor
    ) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Run the decoder over `text`. Yields each cross-attention's queries, keys and mask.

        `sees` says which tokens each may attend to, [sequences or 1, longest, longest].
        """
        sources, source_mask = self._encode(inputs)
        mask = _biased(text.stack, blocked(sees[:, None], self.network.dtype), positions)
        for layer, (keys, values) in zip(text.stack.layers, sources, strict=True):
            text.attend_to_itself(layer.attention, mask)
            cross = layer.cross_attention
            assert cross is not None
            (queries,) = text.heads(cross.project(cross.norm(text.states)), 1)
            yield queries, keys, source_mask
            text.add(cross, attend(queries, keys, values, source_mask))
            text.states += layer.feed_forward(text.states)

    def _encode(
        self, inputs: Sequence[Tokens], remember: bool = False
    ) -> tuple[Iterator[tuple[Tensor, Tensor]], Tensor]:
        """Each decoder layer's keys and values [inputs, heads, longest, head width]; their mask.

        Equal inputs, such as one sentence's first hops, are encoded and projected once.
        """
        unique, places = distinct(inputs, self.device)
        known = {one: states for one in unique if (states := self.encoded.get(one)) is not None}
        if new := [one for one in unique if one not in known]:
            for one, states in zip(new, self._encoder_states(new), strict=True):
                known[one] = states
                if remember:
                    self.encoded[one] = states.clone()  # A view would hold its whole batch.
        _, real = pad(unique, 0, self.device)
        text = _Packed(self.network.decoder, torch.cat([known[one] for one in unique]), real)

        def keys_and_values() -> Iterator[tuple[Tensor, Tensor]]:
            for layer in text.stack.layers:
                assert layer.cross_attention and layer.cross_attention.project_source
                keys, values = text.heads(layer.cross_attention.project_source(text.states), 2)
                yield (
                    (keys[places], values[places]) if len(unique) < len(inputs) else (keys, values)
                )

        return keys_and_values(), blocked(real[places, None, None], self.network.dtype)

    def _encoder_states(self, inputs: Sequence[Tokens]) -> tuple[Tensor, ...]:
        encoder = self.network.encoder
        tokens, real = pad(inputs, 0, self.device)
        positions = torch.arange(real.shape[1], device=self.device)[None]
        text = _Packed.embedding(encoder, tokens, real, positions)
        mask = _biased(encoder, blocked(real[:, None, None], self.network.dtype), positions)
        for layer in encoder.layers:
            text.attend_to_itself(layer.attention, mask)
            text.states += layer.feed_forward(text.states)
        return encoder.norm(text.states).split([len(one) for one in inputs])


def _biased(stack: Stack, mask: Tensor, positions: Tensor) -> Tensor:
    """The mask with any position bias. It broadcasts to [sequences, heads, longest, longest]."""
    if stack.position_bias is None:
        return mask
    return mask + stack.position_bias(positions[:, None] - positions[..., None])
