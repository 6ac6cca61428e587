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
from .stepper import Tokens, pad

_LEAST_WEIGHT = 0.02
# Generous for what one pair of tokens costs while all heads and layers are in memory.
_BYTES_PER_WEIGHT = 4096

_Places = dict[int, tuple[int, int]]


def align(
    model: LoadedModel, inputs: Sequence[Json], depth: float, batch_size: int | None = None
) -> list[Row]:
    """`AlignRecipe`'s output for each input."""
    pairs = model.forced_pairs(inputs)
    order = sorted(range(len(pairs)), key=lambda place: -len(pairs[place].input))

    def cost(pair: Forced) -> Cost:
        lengths = len(pair.input), len(pair.sequence)
        return Cost(max(sum(lengths) // 16, 1), max(lengths) ** 2 * _BYTES_PER_WEIGHT)

    work = partial(cross_attention, model.stepper, depth=depth)
    found = model.batcher.map(work, [pairs[place] for place in order], cost, batch_size)
    spell = cache(lambda token: model.vocabulary.text([token]))
    rows: dict[int, Row] = {}
    for place, attention in zip(order, found, strict=True):
        if isinstance(attention, Failure):
            rows[place] = attention
            continue
        item, pair = inputs[place], pairs[place]
        given = _places([spell(token) for token in pair.input], item["given"][1])
        written = _places([spell(token) for token in pair.sequence[1:]], item["text"][1])
        rows[place] = {"links": _links(attention, written, given)}
    return [rows[place] for place in range(len(pairs))]


@torch.inference_mode()
def cross_attention(stepper: Any, pairs: Sequence[Forced], depth: float) -> list[Tensor]:
    """Per pair, [steps, input tokens]: the heads' mean while each token after the first is due."""
    inputs, outputs = [pair.input for pair in pairs], [pair.sequence[:-1] for pair in pairs]
    if hasattr(stepper, "cross_attention"):
        weights = stepper.cross_attention(inputs, outputs, depth)
    else:
        weights = _from_transformers(stepper.model, inputs, outputs, depth)
    return list(weights.cpu())


def _from_transformers(
    model: Any, inputs: Sequence[Tokens], outputs: Sequence[Tokens], depth: float
) -> Tensor:
    tokens, real = pad(inputs, model.config.pad_token_id, model.device)
    written, _ = pad(outputs, model.config.pad_token_id, model.device)
    encoded = model.get_encoder()(input_ids=tokens, attention_mask=real.long())
    decoder = model.get_decoder()
    usual = decoder.config._attn_implementation
    decoder.config._attn_implementation = "eager"  # The fused kernels keep no weights.
    try:
        layers = decoder(
            input_ids=written,
            encoder_hidden_states=encoded.last_hidden_state,
            encoder_attention_mask=real.long(),
            use_cache=False,
            output_attentions=True,
        ).cross_attentions  # per layer [pairs, heads, steps, input tokens]
    finally:
        decoder.config._attn_implementation = usual
    return layers[int(depth * len(layers))].float().mean(1)


def _places(spellings: list[str], text: str) -> _Places:
    """Each token's start and end in the text. Language marks and a prompt's words have none."""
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
