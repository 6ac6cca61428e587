"""Step-by-step decoding on a GPU or in bf16, with a cache that is not reordered at each step.

A view's beams share one store of keys and values. Each step appends a slot per beam, and a mask
says which slots are a beam's ancestors. So following a parent copies a row of the mask, not every
layer's cache, and a view's beams attend in one product, to the source as well. When the store is
full, the slots that no beam descends from are dropped.
"""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from ..logits import Logits
from ..stepper import Tokens
from .attention import attend, blocked, split_heads
from .network import Network
from .packed import Encode

# Making room copies every slot still in use, so it is done only every so many steps.
STEPS_OF_ROOM = 16


class PaddedDecoding:
    def __init__(
        self, network: Network, encode: Encode, inputs: Sequence[Tokens], beam: int
    ) -> None:
        self._network = network
        states, layout = encode(inputs)
        # Like the caches: each layer's keys, then its values, [views, heads, tokens, head width].
        self._sources: list[Tensor] = []
        for layer in network.decoder.layers:
            assert layer.cross_attention and layer.cross_attention.project_source
            for part in layer.cross_attention.project_source(states).chunk(2, 1):
                self._sources.append(layout.padded(part, network.decoder.heads).contiguous())
        self._source_mask = blocked(layout.real[:, None, None], network.dtype)
        self._room = STEPS_OF_ROOM * beam
        self._caches = list(self._new_caches(self._room))
        self._ancestry = states.new_empty(len(inputs), 1, 0)  # [views, beams, used slots]
        self._slot_positions = states.new_empty(len(inputs), 0, dtype=torch.long)
        self._position = 0

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Logits:
        views, beams = tokens.shape
        if self._ancestry.shape[2] + beams > self._caches[0].shape[2]:
            self._make_room()
        states = self._states(tokens, self._open_slots(views, beams), rows)
        self._position += 1
        return self._network.head(states)

    def follow(self, parents: Tensor) -> None:
        self._ancestry = self._ancestry.take_along_dim(parents[:, :, None], 1)

    def keep(self, views: Tensor) -> None:
        (gaps,) = (views != torch.arange(len(views), device=views.device)).nonzero(as_tuple=True)
        movers, used = views[gaps], self._ancestry.shape[2]
        for tensor in [*self._sources, *(cache[:, :, :used] for cache in self._caches)]:
            tensor.index_copy_(0, gaps, tensor.index_select(0, movers))
        self._sources = [source[: len(views)] for source in self._sources]
        self._caches = [cache[: len(views)] for cache in self._caches]
        self._source_mask, self._ancestry = self._source_mask[views], self._ancestry[views]
        self._slot_positions = self._slot_positions[views]

    def _states(self, tokens: Tensor, mask: Tensor, rows: Tensor | None) -> Tensor:
        """The decoder's last states, [rows, width]."""
        beams, used = tokens.shape[1], mask.shape[-1]

        def store(cache: Tensor, new: Tensor) -> Tensor:
            cache.narrow(2, used - beams, beams).copy_(new)
            return cache.narrow(2, 0, used)

        positions = torch.full_like(tokens, self._position)
        return self._run(tokens, positions, mask, self._source_mask, store, rows)

    def _run(
        self,
        tokens: Tensor,
        positions: Tensor,
        mask: Tensor,
        source_mask: Tensor,
        store: Callable[[Tensor, Tensor], Tensor],
        rows: Tensor | None = None,
    ) -> Tensor:
        """`store` puts new keys or values into a cache, and gives the slots that `mask` covers.

        Only attention runs for all beams. The products with the weights run for `rows` alone.
        """
        decoder = self._network.decoder

        def picked(all_beams: Tensor) -> Tensor:
            return all_beams if rows is None else all_beams[rows]

        def heads(states: Tensor, parts: int) -> Sequence[Tensor]:
            if rows is not None:
                zeros = states.new_zeros(tokens.numel(), states.shape[1])
                states = zeros.index_copy_(0, rows, states)
            return split_heads(states, len(tokens), parts, decoder.heads)

        states = decoder.embed(picked(tokens.flatten()), picked(positions.flatten()))
        caches, sources = iter(self._caches), iter(self._sources)
        for layer in decoder.layers:
            own, cross = layer.attention, layer.cross_attention
            assert cross is not None
            queries, keys, values = heads(own.project(own.norm(states)), 3)
            keys, values = store(next(caches), keys), store(next(caches), values)
            states += own.output(picked(attend(queries, keys, values, mask)))
            (queries,) = heads(cross.project(cross.norm(states)), 1)
            attended = attend(queries, next(sources), next(sources), source_mask)
            states += cross.output(picked(attended))
            states += layer.feed_forward(states)
        return decoder.norm(states)

    def _new_caches(self, slots: int) -> Iterator[Tensor]:
        """Empty caches, made one at a time, so that each can reuse an old one's freed memory."""
        like, decoder = self._source_mask, self._network.decoder
        shape = (len(like), decoder.heads, slots, self._network.head_width)
        for _ in decoder.layers:
            yield like.new_empty(shape)  # Its keys,
            yield like.new_empty(shape)  # and its values.

    def _make_room(self) -> None:
        """Move each view's slots in use to the front of the store, or of a larger one."""
        _, heads, slots, width = self._caches[0].shape
        is_dead = self._ancestry.amax(1).isinf()  # [views, used slots]
        most_alive = int((~is_dead).sum(1).max())
        # A view with fewer slots in use is padded with unused ones, which stay masked.
        order = is_dead.to(torch.uint8).argsort(dim=1, stable=True)[:, :most_alive]
        self._ancestry = self._ancestry.take_along_dim(order[:, None], 2)
        self._slot_positions = self._slot_positions.gather(1, order)
        is_full = slots - most_alive < self._room // 2
        caches = self._new_caches(most_alive + self._room) if is_full else self._caches
        order = order[:, None, :, None].expand(-1, heads, -1, width)
        for place, cache in enumerate(caches):
            cache[:, :, :most_alive] = self._caches[place].gather(2, order)
            self._caches[place] = cache

    def _open_slots(self, views: int, beams: int) -> Tensor:
        """Give each beam a new slot. The mask broadcasts to [views, heads, beams, used slots]."""
        device, bias = self._network.device, self._network.decoder.position_bias
        own = blocked(torch.eye(beams, dtype=torch.bool, device=device), self._network.dtype)
        self._ancestry = torch.cat([self._ancestry, own.expand(views, beams, beams)], 2)
        new_slots = self._slot_positions.new_full((views, beams), self._position)
        self._slot_positions = torch.cat([self._slot_positions, new_slots], 1)
        mask = self._ancestry[:, None]
        return mask if bias is None else mask + bias(self._slot_positions[:, None] - self._position)
