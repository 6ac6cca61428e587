"""An output projection that scores all tokens roughly, and only the likeliest exactly.

The rough scores come from a low-rank basis of the table. Each row gets a shortlist of its own,
so that a result never depends on its batch. The probability of all other tokens is estimated from
a fixed sample of the vocabulary.
"""

import math
from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn import functional

from ..logits import Logits
from .heads import PlainHead
from .int8 import Int8Matrix, is_postponed, smoothing_for
from .kernels import byte_kernel
from .network import Head

RANK = 320
SHORTLIST = 384
_GROUPS = 8192
"""Token t is in group t mod this. Only a group's best token can be shortlisted."""
_MOST_BLOCKS = 128
_SAMPLE = 512
_ROWS_FOR_BASIS = 32_768


class Screen:
    """Rough and exact scores from an fp16 table [vocabulary, width], calibrated on `states`."""

    def __init__(self, table: Tensor, states: Tensor) -> None:
        self.table = table
        some = table[:: math.ceil(len(table) / _ROWS_FOR_BASIS)].float()
        centre = some.mean(0)  # What all tokens share changes no probability.
        self._basis = _basis(some.sub_(centre), states.mean(0))  # [width, rank]
        shared = centre @ self._basis
        blocks = [(rows.float() @ self._basis).sub_(shared) for rows in table.split(_GROUPS)]
        # The filler scores 0, the lowest that a byte can, so it never wins its group.
        blocks[-1] = functional.pad(blocks[-1], (0, 0, 0, len(blocks[0]) - len(blocks[-1])))
        reduced = states @ self._basis
        smoothing = smoothing_for(blocks, reduced)
        # A byte holds a rough score, from the mean token's to well above the best token's.
        reduced = reduced[:: math.ceil(len(reduced) / 32)]
        reduced = reduced / (reduced * smoothing).abs().amax(1, keepdim=True)
        highest = max((reduced @ block.t()).max().item() for block in blocks)
        self._rough = Int8Matrix(blocks, smoothing, byte_kernel(highest / 200))
        self._stride = math.ceil(len(table) / _SAMPLE)
        self._sample = table[:: self._stride].float()

    def shortlist(self, states: Tensor, size: int) -> Tensor:
        """The tokens with the best rough scores, [rows, size], in no order."""
        activations, _ = self._rough.activations(states @ self._basis)
        blocks = [product(activations) for product in self._rough.products]  # [rows, groups] each
        maxima = blocks[0].clone()
        for block in blocks[1:]:
            torch.maximum(maxima, block, out=maxima)
        groups = _best_groups(maxima, size)
        # Which block holds each maximum, or the first such? This is `argmax`, only faster.
        scores = torch.stack([block.gather(1, groups) for block in blocks]).to(torch.int16)
        numbers = torch.arange(len(blocks), dtype=torch.int16)[:, None, None]
        best = scores.mul_(_MOST_BLOCKS).sub_(numbers).amax(0)
        return groups.add_(-best % _MOST_BLOCKS, alpha=_GROUPS)

    def exact(self, states: Tensor, tokens: Tensor) -> Tensor:
        """The logits of each row's own tokens, [rows, tokens]."""
        logits = torch.empty(tokens.shape, dtype=self.table.dtype)
        # A row at a time, so that the gathered weights stay in the processor's cache.
        weights = self.table.new_empty(tokens.shape[1], self.table.shape[1])
        for state, its_tokens, out in zip(states.to(logits.dtype), tokens, logits, strict=True):
            torch.mv(torch.index_select(self.table, 0, its_tokens, out=weights), state, out=out)
        return logits.float()

    def log_total(self, states: Tensor, tokens: Tensor, logits: Tensor) -> Tensor:
        """[rows, 1]: the log of the softmax's denominator, from a shortlist and its logits."""
        # One sampled token stands for hundreds, so a likely one must not count in full.
        sampled = (states @ self._sample.t()).clamp_max_(logits.mean(1, keepdim=True))
        rows, places = (tokens % self._stride == 0).nonzero(as_tuple=True)
        sampled[rows, tokens[rows, places] // self._stride] = -torch.inf
        return torch.cat([logits, sampled + math.log(self._stride)], 1).logsumexp(1, keepdim=True)


def _best_groups(maxima: Tensor, count: int) -> Tensor:
    """The columns of each row's highest bytes. NumPy finds them in a third of `topk`'s time."""
    groups = maxima.shape[1]
    keys = torch.add(torch.arange(groups, dtype=torch.int32), maxima, alpha=groups).numpy()
    keys.partition(first := max(groups - count, 0))
    return torch.from_numpy(keys[:, first:] % groups).long()


def _basis(weights: Tensor, mean_state: Tensor) -> Tensor:
    """The mean state's direction, then those at right angles to it in which tokens differ most."""
    first = functional.normalize(mean_state, dim=0)[:, None]
    weights = weights.addmm_(weights @ first, first.t(), alpha=-1)
    _, directions = torch.linalg.eigh(weights.t() @ weights)  # From least variance to most.
    return torch.cat([first, directions[:, 1:][:, -(RANK - 1) :]], 1)


@dataclass(frozen=True)
class ScreenedLogits(Logits):
    """Logits that are computed for a shortlist of tokens. Only `dense` computes them all."""

    screen: Screen = field(kw_only=True)

    def top(self, count: int) -> tuple[Tensor, Tensor]:
        tokens, logits, totals = self._screened(count)
        best, places = logits.topk(min(count, logits.shape[1]))
        return best - totals, tokens.gather(1, places)

    def of(self, rows: Tensor, tokens: Tensor) -> Tensor:
        listed, logits, totals = self._screened()
        is_listed, places = (listed[rows] == tokens[:, None]).max(1)
        # A token that is off the shortlist is scored apart, and joins the denominator.
        apart = torch.linalg.vecdot(self.states[rows], self.screen.table[tokens].float())
        totals = totals[rows, 0]
        return torch.where(
            is_listed, logits[rows, places] - totals, apart - totals.logaddexp(apart)
        )

    def comparable(self, sentences: int, views: int, count: int) -> tuple[Tensor, Tensor]:
        listed, logits, totals = self._screened(count)
        # A token that is best on average may be only fairly good in every view.
        listed = listed.gather(1, logits.topk(min(3 * count, logits.shape[1])).indices)
        by_view = (sentences, views, len(listed) // (sentences * views), -1)
        tokens = listed.view(by_view).transpose(1, 2).flatten(2).sort().values
        for_each_view = tokens[:, None].expand(-1, views, -1, -1).flatten(0, 2)
        scores = self.screen.exact(self.states, for_each_view).sub_(totals)
        scores[:, 1:].masked_fill_(for_each_view[:, 1:] == for_each_view[:, :-1], -torch.inf)
        others = (1 - scores.exp().sum(1, keepdim=True)).clamp_min_(0).log_()
        return torch.cat([scores, others], 1).view(by_view), tokens

    def shortlists(self, count: int = 0) -> Tensor:
        """Each row's tokens, [rows, tokens]: enough to hold its best `count`."""
        size = max(SHORTLIST, 4 * count)
        return torch.cat([self.screen.shortlist(tile, size) for tile in self._tiles(self.states)])

    def _screened(self, count: int = 0) -> tuple[Tensor, Tensor, Tensor]:
        """Each row's shortlist, its logits, and the log of the softmax's denominator."""
        tokens = self.shortlists(count)
        logits = self.screen.exact(self.states, tokens)
        return tokens, logits, self.screen.log_total(self.states, tokens, logits)


class ScreenedHead:
    """The screened projection. It builds its `Screen` from the first states that it gets."""

    def __init__(self, table: Tensor, whole: Head | None = None) -> None:
        """`whole` is what int8 would use without screening. It costs nothing until it is called."""
        self._table, self._plain = table, PlainHead(table)
        self._whole = whole or self._plain
        self._first_states = torch.empty(0)
        self.screen: Screen | None = None

    def __call__(self, states: Tensor) -> Logits:
        plain = self._plain(states)
        if not self.screen:
            if is_postponed.get():
                return plain
            self.screen, self._first_states = Screen(self._table, states), states
        return ScreenedLogits(states, plain.project, screen=self.screen)

    def unscreened(self) -> Head:
        """The head over the whole vocabulary, calibrated on the same states."""
        self._whole(self._first_states)
        return self._whole
