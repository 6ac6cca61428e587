"""Running a network over whole sequences: encoding, and forced scoring."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import torch
from cachetools import FIFOCache
from torch import Tensor

from ..logits import Logits
from ..search import Problem
from ..stepper import Decoding, Tokens, distinct, pad
from .decoding import STEPS_OF_ROOM, PaddedDecoding
from .forest import plant
from .network import Attention, Network
from .packed import Layout, ListedAttention, PackedAttention, PaddedAttention, Sight
from .pool import PooledDecoding
from .screening import ScreenedHead

_ENCODED_BYTES = 200_000_000
# A CPU encodes about this many tokens at a time, so that their states stay in its caches.
# The text that int8 is calibrated on must fit into one such part.
_CPU_ENCODED_TOKENS = 1024


class TunedStepper:
    def __init__(self, network: Network, decoding: Callable[..., Decoding] | None = None) -> None:
        """By default, attention is listed where it can be, which is on a CPU in fp32 and int8."""
        can_list = network.device.type == "cpu" and network.dtype == torch.float32
        self.refills = can_list and decoding is None
        """Whether its decodings are `Refillable`."""
        self._decoding = decoding or (PooledDecoding if can_list else PaddedDecoding)
        self._attention = ListedAttention if self.refills else PaddedAttention
        self.network = network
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

    def begin(self, inputs: Sequence[Tokens], beam: int) -> Decoding:
        return self._decoding(self.network, self._encode, inputs, beam)

    def cached_tokens(self, beam: int, problem: Problem) -> int:
        """About how many tokens a view caches: its beams' shared past, spare slots, the source."""
        source = max(map(len, problem.inputs))
        if self.refills:  # In a pool, a sentence takes what it needs, and not what its cap allows.
            return 2 * source + STEPS_OF_ROOM * beam // 2
        return problem.max_length + STEPS_OF_ROOM * beam + source

    def force(self, inputs: Sequence[Tokens], outputs: Sequence[Tokens], prefix: int) -> Tensor:
        logits, rows = self.forced_logits(inputs, outputs, prefix)
        wanted = [token for output in outputs for token in output[prefix:]]
        return logits.of(rows, torch.tensor(wanted, device=self.device))

    def forced_logits(
        self, inputs: Sequence[Tokens], outputs: Sequence[Tokens], prefix: int
    ) -> tuple[Logits, Tensor]:
        """The logits, and their row for each output's tokens after its first `prefix`."""
        forest = plant(inputs, [output[:-1] for output in outputs], self.device)
        decoder, text = self.network.decoder, Layout.end_to_end(forest.real)
        states = decoder.embed(forest.tokens[text.real], forest.depths[text.real])
        sight = Sight(decoder, text, text, forest.ancestors, forest.depths)
        for _ in self._decode(forest.inputs, states, sight):
            pass
        # Within the prefix nothing is predicted, so those nodes skip the output projection.
        predicts = forest.real & (forest.depths >= prefix - 1)
        rows = Layout.end_to_end(predicts).rows
        _, is_wanted = pad([output[prefix:] for output in outputs], 0, self.device)
        asked = rows[forest.trees[:, None], forest.paths[:, prefix - 1 :]]
        return self.network.head(decoder.norm(states[predicts[forest.real]])), asked[is_wanted]

    def cross_attention(
        self, inputs: Sequence[Tokens], outputs: Sequence[Tokens], depth: float
    ) -> Tensor:
        """[outputs, longest output, longest input]: the mean of one decoder layer's heads."""
        decoder = self.network.decoder
        tokens, real = pad(outputs, 0, self.device)
        text, positions = Layout.end_to_end(real), torch.arange(real.shape[1], device=self.device)
        states = decoder.embed(tokens[real], positions.expand_as(real)[real])
        sees = (positions[:, None] >= positions).expand(len(real), -1, -1)
        layers = self._decode(inputs, states, Sight(decoder, text, text, sees, positions[None]))
        attention, queries, keys = next(islice(layers, int(depth * len(decoder.layers)), None))
        return attention.mean_weights(queries, keys)[text.rows]

    def _decode(
        self, inputs: Sequence[Tokens], states: Tensor, sight: Sight
    ) -> Iterator[tuple[PackedAttention, Tensor, Tensor]]:
        """Run the decoder on `states`, in place. Yields each cross-attention, queries and keys."""
        encoded, source = self._encode(inputs, remember=False)
        to_itself = self._attention(sight, states.dtype)
        to_source = self._attention(Sight(sight.stack, sight.queries, source), states.dtype)
        for layer in sight.stack.layers:
            states += _self_attention(layer.attention, to_itself, states)
            cross = layer.cross_attention
            assert cross and cross.project_source
            queries = cross.project(cross.norm(states))
            keys, values = cross.project_source(encoded).chunk(2, 1)
            yield to_source, queries, keys
            states += cross.output(to_source.attend(queries, keys, values))
            states += layer.feed_forward(states)

    def _encode(self, inputs: Sequence[Tokens], remember: bool = True) -> tuple[Tensor, Layout]:
        """The encoder's states, [tokens, width], and where each input's are among them.

        Equal inputs, such as one sentence's first hops, share theirs.
        """
        unique, places = distinct(inputs, self.device)
        known = {one: states for one in unique if (states := self.encoded.get(one)) is not None}
        new = [one for one in unique if one not in known]
        parts = math.ceil(sum(map(len, new)) / _CPU_ENCODED_TOKENS) if self.refills else 1
        size = max(math.ceil(len(new) / max(parts, 1)), 1)
        for part in (new[start : start + size] for start in range(0, len(new), size)):
            for one, states in zip(part, self._encoder_states(part), strict=True):
                known[one] = states
                if remember:
                    self.encoded[one] = states.clone()  # A view would hold its whole batch.
        layout = Layout.end_to_end(pad(unique, 0, self.device)[1])
        return torch.cat([known[one] for one in unique]), layout.of_sequences(places)

    def _encoder_states(self, inputs: Sequence[Tokens]) -> tuple[Tensor, ...]:
        encoder = self.network.encoder
        tokens, real = pad(inputs, 0, self.device)
        text, positions = Layout.end_to_end(real), torch.arange(real.shape[1], device=self.device)
        states = encoder.embed(tokens[real], positions.expand_as(real)[real])
        to_itself = self._attention(Sight(encoder, text, text, None, positions[None]), states.dtype)
        for layer in encoder.layers:
            states += _self_attention(layer.attention, to_itself, states)
            states += layer.feed_forward(states)
        return encoder.norm(states).split([len(one) for one in inputs])


def _self_attention(layer: Attention, attention: PackedAttention, states: Tensor) -> Tensor:
    return layer.output(attention.attend(*layer.project(layer.norm(states)).chunk(3, 1)))
