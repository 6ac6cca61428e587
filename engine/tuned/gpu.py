"""What only a GPU needs: a padded vocabulary, and steps replayed as a CUDA graph.

None of this has run on a GPU. So it is compared with the plain step at each load, and is left out
if it fails or differs.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from ..logits import Logits
from ..stepper import Tokens
from .decoding import PaddedDecoding
from .heads import PlainHead
from .network import Head, Network
from .packed import Encode
from .stepper import TunedStepper

Step = Callable[[], Tensor]
Record = Callable[[Step], Step]
"""Gives a function that repeats the work's operations, on the same memory."""

# Tensor cores need a product's sizes to be multiples of this.
_ALIGNMENT = 64
# With more rows, the arithmetic takes longer than launching its kernels.
_MOST_REPLAYED_ROWS = 1024


def accelerated(plain: TunedStepper, record: Record | None = None) -> TunedStepper:
    """A faster stepper over the same weights; or `plain`, if the two do not agree here."""
    assert isinstance(plain.network.head, PlainHead)
    try:
        network = replace(plain.network, head=_padded(plain.network.head.table))
        record = record or _CudaGraphs(plain.device)
        fast = TunedStepper(network, partial(ReplayedDecoding, record=record))
        difference = (_exercise(fast) - _exercise(plain)).abs().mean().item()
        if difference <= (1e-3 if network.dtype == torch.float32 else 0.1):
            return fast
        reason = f"log-probabilities differ by {difference:.3f}"
    except RuntimeError as error:
        reason = str(error).strip().partition("\n")[0]
    warnings.warn(f"The fast GPU step failed its check ({reason}). Using the plain one.", None, 1)
    return plain


@dataclass(frozen=True)
class _PaddedLogits(Logits):
    """The padding scores minus infinity. Cutting it off would make `topk` copy all the logits."""

    tokens: int = field(kw_only=True)

    def dense(self) -> Tensor:
        return super().dense()[:, : self.tokens]


def _padded(table: Tensor) -> Head:
    """An output projection over a padded table. Its logits stay in the table's precision."""
    tokens = len(table)
    padded = functional.pad(table, (0, 0, 0, -tokens % _ALIGNMENT))
    table.data = padded[:tokens]  # So that the embedding and the head still share one table.

    def project(states: Tensor) -> list[Tensor]:
        logits = functional.linear(states, padded)
        logits[:, tokens:] = -torch.inf
        return [logits]

    return partial(_PaddedLogits, project=project, tokens=tokens)


@torch.inference_mode()
def _exercise(stepper: TunedStepper) -> Tensor:
    """Log-probabilities from a fixed search, long enough to make room and to lose views."""
    device, beam = stepper.device, 2
    generator = torch.Generator().manual_seed(0)

    def below(limit: int, *shape: int) -> Tensor:
        return torch.randint(limit, shape, generator=generator).to(device)

    inputs = [tuple(below(stepper.vocabulary_size, size).tolist()) for size in (9, 7, 5, 3)]
    decoding, views, beams, scores = stepper.begin(inputs, beam), len(inputs), 1, []
    for step in range(24):
        scores.append(decoding.step(below(stepper.vocabulary_size, views, beams)).top(2)[0])
        decoding.follow(below(beams, views, beam))
        beams = beam
        if step in (4, 20):
            views -= 1
            decoding.keep(torch.tensor([views, *range(1, views)], device=device))
    return torch.cat(scores)


class ReplayedDecoding(PaddedDecoding):
    """A graph needs fixed shapes, so a step computes every beam, and reads the whole store."""

    def __init__(
        self, network: Network, encode: Encode, inputs: Sequence[Tokens], beam: int, record: Record
    ) -> None:
        super().__init__(network, encode, inputs, beam)
        self._record, self._beam = record, beam
        self._replay: Step | None = None

    def _new_caches(self, slots: int) -> Iterator[Tensor]:
        self._replay = None
        # Unused slots must be zero, since adding a mask to NaN still gives NaN.
        return (cache.zero_() for cache in super()._new_caches(slots))

    def _states(self, tokens: Tensor, mask: Tensor, rows: Tensor | None) -> Tensor:
        views, beams = tokens.shape
        if beams < self._beam or views * beams > _MOST_REPLAYED_ROWS:
            return super()._states(tokens, mask, rows)
        used, slots = mask.shape[-1], self._caches[0].shape[2]
        mask = functional.pad(mask, (0, slots - used), value=-torch.inf)
        positions = torch.full_like(tokens, self._position)
        new_slots = torch.arange(used - beams, used, device=tokens.device)
        arguments = (tokens, positions, mask, self._source_mask, new_slots)
        if self._replay is None or 2 * views <= len(self._arguments[0]):
            self._arguments = [argument.clone() for argument in arguments]
            self._replay = self._record(partial(self._fixed_step, *self._arguments))
        for fixed, argument in zip(self._arguments, arguments, strict=True):
            fixed[: len(argument)] = argument
        return self._replay()[: views * beams].clone() if rows is None else self._replay()[rows]

    def _fixed_step(
        self, tokens: Tensor, positions: Tensor, mask: Tensor, source_mask: Tensor, slots: Tensor
    ) -> Tensor:
        return self._run(
            tokens,
            positions,
            mask,
            source_mask,
            lambda cache, new: cache.index_copy_(2, slots, new),
        )


class _CudaGraphs:
    """Records on a stream of its own, and keeps only the latest recording for replaying.

    Freeing a graph also frees its stream's cuBLAS workspace, which the stream's other graphs point
    into (pytorch issue 193402). So the old graph is freed before a new one is prepared, and work
    whose graph is gone is recorded again.
    """

    def __init__(self, device: torch.device) -> None:
        self._device, self._stream = device, torch.cuda.Stream(device)
        self._first: torch.cuda.CUDAGraph | None = None
        """It is never freed, so that its pool of memory lasts for all later graphs."""
        self._latest: tuple[object, torch.cuda.CUDAGraph, Tensor] | None = None
        """Whose it is, the graph, and its output."""

    def __call__(self, work: Step) -> Step:
        owner = object()

        def replay() -> Tensor:
            with torch.cuda.device(self._device):
                if not (self._latest and self._latest[0] is owner):
                    torch.cuda.synchronize()  # The old graph may still be running.
                    self._latest = None
                    self._latest = (owner, *self._record(work))
                _, graph, output = self._latest
                graph.replay()
            return output

        return replay

    def _record(self, work: Step) -> tuple[torch.cuda.CUDAGraph, Tensor]:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(self._stream):
            work()  # Libraries set themselves up at their first call, which cannot be recorded.
            pool = self._first.pool() if self._first else None
            graph.capture_begin(pool=pool, capture_error_mode="thread_local")
            try:
                output = work()
            finally:
                graph.capture_end()
        torch.cuda.current_stream().wait_stream(self._stream)
        self._first = self._first or graph
        return graph, output
