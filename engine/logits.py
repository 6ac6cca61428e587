"""Next-token logits, computed on demand and a block of the vocabulary at a time.

NLLB's logits take 1 MB a row. Reducing each block while it is still in the CPU's cache keeps them
from ever travelling through memory.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

_GROUP = 32
_LOG2_E = math.log2(math.e)
_CPU_TILE_ROWS = 384


@dataclass(frozen=True)
class Logits:
    """One step's logits. Call only one method, once, since reading overwrites the blocks."""

    states: Tensor
    """[rows, width]"""
    project: Callable[[Tensor], Iterable[Tensor]] = lambda logits: [logits.float()]
    """From states to consecutive blocks of the vocabulary, [rows, block] each, in fp32 or bf16."""

    def dense(self) -> Tensor:
        """[rows, vocabulary], in fp32 like all results here."""
        blocks = list(self.project(self.states))
        return (blocks[0] if len(blocks) == 1 else torch.cat(blocks, 1)).float()

    def comparable(self, sentences: int, views: int, count: int) -> tuple[Tensor, Tensor | None]:
        """Logits whose columns mean the same in all views, [sentences, views, beams, columns].

        The second result is None if the columns are the whole vocabulary. Otherwise it lists their
        tokens, [sentences, beams, tokens], which include each view's best `count`. One more column
        then stands for all other tokens.
        """
        dense = self.dense()
        return dense.view(sentences, views, -1, dense.shape[1]), None

    def top(self, count: int) -> tuple[Tensor, Tensor]:
        """Each row's best log-probabilities and their tokens, [rows, at most count]."""
        tiles = [self._top(states, count) for states in self._tiles(self.states)]
        return torch.cat([tile[0] for tile in tiles]), torch.cat([tile[1] for tile in tiles])

    def of(self, rows: Tensor, tokens: Tensor) -> Tensor:
        """The log-probability of each token in its row. A row may be asked more than once."""
        scores, start = torch.empty_like(rows, dtype=torch.float32), 0
        for states in self._tiles(self.states):
            here = (rows >= start) & (rows < start + len(states))
            scores[here] = self._of(states, rows[here] - start, tokens[here])
            start += len(states)
        return scores

    def _tiles(self, rows: Tensor) -> tuple[Tensor, ...]:
        most = _CPU_TILE_ROWS if rows.is_cpu else 4096
        return rows.tensor_split(math.ceil(len(rows) / most))

    def _blocks(self, states: Tensor) -> Iterator[tuple[int, Tensor]]:
        offset = 0
        for block in self.project(states):
            yield offset, block
            offset += block.shape[1]

    def _top(self, states: Tensor, count: int) -> tuple[Tensor, Tensor]:
        values, tokens, totals = [], [], []
        for offset, block in self._blocks(states):
            best, places = top_of_rows(block, count)
            values.append(best)
            tokens.append(places + offset)
            totals.append(_consume_logsumexp(block, best[:, :1]))
        if len(values) == 1:
            return values[0] - totals[0], tokens[0]
        best, places = torch.cat(values, 1).topk(count)  # from [rows, blocks × count]
        total = torch.cat(totals, 1).logsumexp(1, keepdim=True)
        return best - total, torch.cat(tokens, 1).gather(1, places)

    def _of(self, states: Tensor, rows: Tensor, tokens: Tensor) -> Tensor:
        chosen, totals = torch.empty_like(rows, dtype=torch.float32), []
        for offset, block in self._blocks(states):
            places = (tokens - offset).clamp(0, block.shape[1] - 1)
            # The last block that starts at or before a token is the one that holds it.
            chosen = torch.where(tokens >= offset, block[rows, places], chosen)
            totals.append(_consume_logsumexp(block, block.amax(1, keepdim=True)))
        return chosen - torch.cat(totals, 1).logsumexp(1)[rows]


def top_of_rows(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`values.topk(count)`, several times faster on a CPU, where `topk` is not vectorised.

    The best `count` columns lie in the `count` groups with the highest maxima, so only those
    groups, and the columns left over, are sorted.
    """
    rows, columns = values.shape
    groups = columns // _GROUP
    if groups <= 2 * count or not values.is_cpu:
        return values.topk(min(count, columns))
    # Group g holds the columns g, g + groups, g + 2·groups, ...
    maxima = values[:, : groups * _GROUP].unflatten(1, (_GROUP, groups)).amax(1)  # [rows, groups]
    best_groups = top_of_rows(maxima, count)[1]
    places = (best_groups[:, :, None] + torch.arange(0, groups * _GROUP, groups)).flatten(1)
    if columns % _GROUP:
        places = torch.cat([places, torch.arange(groups * _GROUP, columns).expand(rows, -1)], 1)
    best, order = values.gather(1, places).topk(count)
    return best, places.gather(1, order)


def _consume_logsumexp(block: Tensor, peak: Tensor) -> Tensor:
    """[rows, 1]. `peak` is each row's maximum. It overwrites `block`, and uses the faster exp2."""
    if block.dtype != torch.float32:  # Too few bits to scale first. Only the sum is in fp32.
        return block.sub_(peak).exp_().sum(1, keepdim=True, dtype=torch.float32).log_().add_(peak)
    torch.add(peak * -_LOG2_E, block, alpha=_LOG2_E, out=block)
    return block.exp2_().sum(1, keepdim=True).log_().add_(peak)
