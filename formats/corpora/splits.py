"""Seeded train, dev and test splits of a corpus that comes without any."""

from collections.abc import Iterable
from typing import TypeAlias

from ...core.recipes import digest

Pair: TypeAlias = tuple[str, str]

SPLITS = ("train", "dev", "test")
HELD_OUT = 2000


def split_pairs(pairs: Iterable[Pair], seed: int) -> dict[str, list[Pair]]:
    """Dev and test get 2,000 pairs each, or a tenth of a smaller corpus.

    No sentence of theirs, in either language, occurs in another split. The order comes from a
    hash, so it depends neither on the file's order nor on a library's random numbers.
    """
    whole = {pair for pair in pairs if all(side.strip() for side in pair)}
    shuffled = sorted(whole, key=lambda pair: digest(f"{seed}\n{pair[0]}\n{pair[1]}"))
    size = min(HELD_OUT, len(shuffled) // 10)
    held_out: list[Pair] = []
    train: list[Pair] = []
    taken: set[str] = set()
    for pair in shuffled:
        sides = [side.strip() for side in pair]
        if not taken.isdisjoint(sides):
            continue
        if len(held_out) < 2 * size:
            held_out.append(pair)
            taken.update(sides)
        else:
            train.append(pair)
    return {"train": train, "dev": held_out[size:], "test": held_out[:size]}
