"""Cutting work into batches that fit, and halving them when they turn out not to."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import torch

from ..core.records import Failure
from .devices import is_out_of_memory

Item = TypeVar("Item")
Result = TypeVar("Result")


class Cost(NamedTuple):
    """What an item adds to a batch, once everything is padded to its size."""

    rows: int
    bytes: int


class Batcher:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        # On a CPU, a larger batch is no faster, since it does not fit in the processor's caches.
        self.most_rows = 768 if device.type == "cpu" else 8192
        self.most_bytes = 800_000_000
        if device.type == "cuda":
            self.most_bytes = torch.cuda.mem_get_info(device)[0] // 3

    def map(
        self,
        work: Callable[[Sequence[Item]], Sequence[Result]],
        items: Sequence[Item],
        cost: Callable[[Item], Cost],
        most_items: int | None = None,
        sort_key: Callable[[Item], Any] = lambda item: 0,
    ) -> list[Result | Failure]:
        """`work`'s result for each item. Batches follow `sort_key`, to need little padding."""
        places = sorted(range(len(items)), key=lambda place: sort_key(items[place]))
        items = [items[place] for place in places]
        results: list[Result | Failure] = []
        costs = [cost(item) for item in items]
        while len(results) < len(items):
            start = len(results)
            size, dearest = self._batch_size(costs[start:], most_items)
            try:
                results += work(items[start : start + size])
                continue
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            # Outside the handler, whose traceback would keep the batch's tensors alive.
            if self._device.type == "cuda":
                torch.cuda.empty_cache()
            if size == 1:
                results.append(Failure("out of memory, even for this sentence alone"))
            else:
                self.most_bytes = size * dearest // 2
        by_place = dict(zip(places, results, strict=True))
        return [by_place[place] for place in range(len(items))]

    def refilling(
        self,
        work: Callable[..., Sequence[Result]],
        items: Sequence[Item],
        cost: Callable[[Item], Cost],
        most_items: int | None = None,
    ) -> Sequence[Result | Failure]:
        """As `map`, for work that takes all items, and the `shares` of a batch that they fill."""
        costs, least = [cost(item) for item in items], 1 / most_items if most_items else 0.0
        shares = [max(c.rows / self.most_rows, c.bytes / self.most_bytes, least) for c in costs]
        try:
            return work(items, shares=shares)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
        size, dearest = self._batch_size(costs, most_items)
        self.most_bytes = max(size * dearest // 2, 1)
        return self.map(work, items, cost, most_items)

    def _batch_size(self, costs: Sequence[Cost], most_items: int | None) -> tuple[int, int]:
        """How many of the first items to take, and the bytes that the largest of them needs."""
        size, dearest = 1, costs[0].bytes
        for cost in costs[1:most_items]:
            needed = max(dearest, cost.bytes)
            if (size + 1) * cost.rows > self.most_rows or (size + 1) * needed > self.most_bytes:
                break
            size, dearest = size + 1, needed
        if size < len(costs) < 2 * size:  # Avoid a tiny last batch: make two even ones.
            size = (len(costs) + 1) // 2
        return size, dearest
