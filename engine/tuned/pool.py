"""Step-by-step decoding on a CPU, where the keys and values of a whole batch lie in one pool.

Each token has a slot in the pool, and each beam lists the slots of its source and of its past.
So following a parent or dropping a view moves no keys, a step computes only the beams that it is
given, and a new view can join at any step. A slot that no beam lists any more is used again.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ..logits import Logits
from ..stepper import Tokens
from .attention import SHORTEST_LIST, ListedKeys, heads_first
from .network import Network
from .packed import Encode

_NO_SLOT = 0
"""It pads the lists. It is masked, yet still read, so it holds zeros."""


class PooledDecoding:
    def __init__(
        self, network: Network, encode: Encode, inputs: Sequence[Tokens], beam: int
    ) -> None:
        self._network, self._encode = network, encode
        shape = (2 * network.decoder.heads, 1, network.head_width)
        # For each layer, the heads of its keys and then those of its values.
        self._pools = [torch.zeros(shape, dtype=network.dtype) for _ in network.decoder.layers]
        self._free = torch.empty(0, dtype=torch.long)
        self._sources = self._free.new_empty(0, 0)  # [views, longest source]
        self._pasts = self._free.new_empty(0, 1, 0)  # [views, beams, longest past]
        self.join(inputs)

    def join(self, inputs: Sequence[Tokens]) -> None:
        states, layout = self._encode(inputs)
        slots = self._take_slots(len(states))
        for layer, pool in zip(self._network.decoder.layers, self._pools, strict=True):
            assert layer.cross_attention and layer.cross_attention.project_source
            _store(pool, slots, layer.cross_attention.project_source(states))
        both = self._sources, slots[layout.rows].where(layout.real, _NO_SLOT)
        longest = max(lists.shape[1] for lists in both)
        self._sources = torch.cat([functional.pad(s, (0, longest - s.shape[1])) for s in both])
        self._pasts = functional.pad(self._pasts, (0, 0, 0, 0, 0, len(inputs)))

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Logits:
        decoder = self._network.decoder
        rows = torch.arange(tokens.numel()) if rows is None else rows
        slots, positions = self._extend_pasts(rows)
        to_past = self._listed(self._pasts.flatten(0, 1)[rows], positions)
        to_source = self._listed(self._sources[rows // tokens.shape[1]], None)
        states = decoder.embed(tokens.flatten()[rows], positions)  # [rows, width]
        width = decoder.heads * self._network.head_width
        for layer, pool in zip(decoder.layers, self._pools, strict=True):
            own, cross, (keys, values) = layer.attention, layer.cross_attention, pool.chunk(2)
            assert cross is not None
            projected = own.project(own.norm(states))
            _store(pool, slots, projected[:, width:])
            states += own.output(to_past.attend(projected[:, :width], keys, values))
            queries = cross.project(cross.norm(states))
            states += cross.output(to_source.attend(queries, keys, values))
            states += layer.feed_forward(states)
        return self._network.head(decoder.norm(states))

    def follow(self, parents: Tensor) -> None:
        self._pasts = self._pasts[torch.arange(len(parents))[:, None], parents]

    def keep(self, views: Tensor) -> None:
        self._sources, self._pasts = self._sources[views], self._pasts[views]

    def _extend_pasts(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Give each of these beams a slot for its next token. The slots, and their positions."""
        slots = self._take_slots(len(rows))
        positions = self._pasts.flatten(0, 1)[rows].count_nonzero(1)
        if int(positions.max()) == self._pasts.shape[2]:
            self._pasts = functional.pad(self._pasts, (0, 1))
        beams = self._pasts.shape[1]
        self._pasts[rows // beams, rows % beams, positions] = slots
        return slots, positions

    def _listed(self, lists: Tensor, positions: Tensor | None) -> ListedKeys:
        real = lists != _NO_SLOT
        longest, size = int(real.any(0).sum()), self._pools[0].shape[1]
        return ListedKeys(
            self._network.decoder, lists[:, :longest], real[:, :longest], size, positions
        )

    def _take_slots(self, count: int) -> Tensor:
        if len(self._free) < count:
            self._make_room(count)
        slots, self._free = self._free[:count], self._free[count:]
        return slots

    def _make_room(self, count: int) -> None:
        """Free the slots that no beam lists, and enlarge the pools if that leaves few to spare."""
        parts, size, width = self._pools[0].shape
        is_free = torch.ones(size, dtype=torch.bool)
        is_free[_NO_SLOT] = is_free[self._sources] = is_free[self._pasts] = False
        self._free = is_free.nonzero()[:, 0]
        needed = size - len(self._free) + count
        if needed > 0.9 * size:
            # A translation is about as long as its source, so the first pool has room for both.
            larger = int(2.5 * needed if size == 1 else 1.5 * needed) + SHORTEST_LIST
            self._free = torch.cat([self._free, torch.arange(size, larger)])
            for place, pool in enumerate(self._pools):
                self._pools[place] = pool.new_empty(parts, larger, width)
                self._pools[place][:, :size] = pool


def _store(pool: Tensor, slots: Tensor, keys_and_values: Tensor) -> None:
    pool.index_copy_(1, slots, heads_first(keys_and_values, len(pool)))
