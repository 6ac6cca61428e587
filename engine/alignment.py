"""Which words of a source each word of its translation renders, read from cross-attention."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

from ..core.records import Failure, Json, Row
from .batches import Cost
from .model import Forced, LoadedModel

_LEAST_WEIGHT = 0.02
# An upper bound on the memory for one pair of tokens, over all heads and layers.
_BYTES_PER_WEIGHT = 4096

_Places = dict[int, tuple[int, int]]


def align(
    model: LoadedModel, inputs: Sequence[Json], depth: float, batch_size: int | None = None
) -> list[Row]:
    """`AlignRecipe`'s output for each input."""
    pairs = model.forced_pairs(inputs)

    def cost(pair: Forced) -> Cost:
        lengths = len(pair.input), len(pair.sequence)
        return Cost(max(sum(lengths) // 16, 1), max(lengths) ** 2 * _BYTES_PER_WEIGHT)

    work = partial(cross_attention, model.stepper, depth=depth)
    found = model.batcher.map(work, pairs, cost, batch_size, lambda pair: -len(pair.input))
    spell = cache(lambda token: model.vocabulary.text([token]))

    def row(item: Json, pair: Forced, attention: Tensor | Failure) -> Row:
        if isinstance(attention, Failure):
            return attention
        given = _places([spell(token) for token in pair.input], item["given"][1])
        written = _places([spell(token) for token in pair.sequence[1:]], item["text"][1])
        return {"links": _links(attention, written, given)}

    return list(map(row, inputs, pairs, found))


@torch.inference_mode()
def cross_attention(stepper: Any, pairs: Sequence[Forced], depth: float) -> list[Tensor]:
    """Per pair, [steps, input tokens]: where the decoder looks as it writes each token."""
    inputs, outputs = [pair.input for pair in pairs], [pair.sequence[:-1] for pair in pairs]
    return list(stepper.cross_attention(inputs, outputs, depth).cpu())


def _places(spellings: list[str], text: str) -> _Places:
    """Each token's start and end in the text. Language and prompt tokens are left out."""
    spellings = ["".join(spelling.split()) for spelling in spellings]
    offsets = [offset for offset, character in enumerate(text) if not character.isspace()]
    owners = [token for token, spelling in enumerate(spellings) for _ in spelling]
    spelled, typed = "".join(spellings), "".join(text.split())
    if spelled.endswith(typed):
        blocks = [(len(spelled) - len(typed), 0, len(typed))]
    else:  # The tokenizer changed or lacks some characters.
        blocks = SequenceMatcher(None, spelled, typed, autojunk=False).get_matching_blocks()
    places: _Places = {}
    for in_spelled, in_typed, size in blocks:
        for step in range(size):
            token, offset = owners[in_spelled + step], offsets[in_typed + step]
            places[token] = (places.get(token, (offset,))[0], offset + 1)
    return places


def _links(attention: Tensor, written: _Places, given: _Places) -> list[list[float]]:
    # Much attention rests on the end token and the language's mark, which say nothing.
    weights = attention[list(written)][:, list(given)]  # [written tokens, given tokens]
    weights = weights / weights.sum(1, keepdim=True)
    rows, columns = list(written.values()), list(given.values())
    strong = weights >= _LEAST_WEIGHT
    return [
        [*rows[row], *columns[column], round(weight, 2)]
        for (row, column), weight in zip(
            strong.nonzero().tolist(), weights[strong].tolist(), strict=True
        )
    ]
