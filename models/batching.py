"""Length-sorted batches for the models that rank and merge."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_TOKENS_PER_BATCH = 2048


def map_batches(
    function: Callable[[list[Item]], Sequence[Result]],
    items: Sequence[Item],
    tokens: Callable[[Item], int],
    batch_size: int | None = None,
) -> list[Result]:
    """`function`'s result for each item, in the items' order. `tokens` may be an estimate."""
    results: dict[int, Result] = {}
    for batch in _batches([tokens(item) for item in items], batch_size):
        results.update(zip(batch, function([items[index] for index in batch]), strict=True))
    return [results[index] for index in range(len(items))]


def estimate_tokens(text: str) -> int:
    """About four bytes make a token, in most scripts."""
    return len(text.encode()) // 4 + 1


def _batches(lengths: list[int], batch_size: int | None) -> Iterator[list[int]]:
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = (len(batch) + 1) * lengths[index]
        if batch and (padded > _TOKENS_PER_BATCH or len(batch) == batch_size):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
