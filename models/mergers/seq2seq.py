"""An encoder-decoder that reads one or more segments per sentence: the base of FiD and TRICE."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForSeq2SeqLM
from transformers.modeling_outputs import BaseModelOutput

from ...core.errors import InputError
from ...core.families import family_named
from ...core.merging_recipes import MergeRecipe
from ...core.records import Failure, Json, Row
from ...core.training import Example, read_card
from ...engine.batches import Batcher, Cost
from ...engine.general import GeneralDecoding
from ...engine.inspection import explaining_damage
from ...engine.model import MOST_TOKENS
from ...engine.rules import RULES
from ...engine.search import Hypothesis, Problem, beam_search
from ...engine.stepper import Tokens, pad
from ...engine.vocabulary import Vocabulary

Segments = tuple[Tokens, ...]


class Backbone(NamedTuple):
    model: Any
    vocabulary: Vocabulary


def load_backbone(
    folder: Path, family: str, device: torch.device, dropout: float | None = None
) -> Backbone:
    with explaining_damage(folder):
        config = AutoConfig.from_pretrained(folder)
        if dropout is not None:
            setattr(
                config, "dropout_rate" if hasattr(config, "dropout_rate") else "dropout", dropout
            )
        model = AutoModelForSeq2SeqLM.from_pretrained(folder, config=config, dtype=torch.float32)
        for parameter in model.parameters():  # A .bin file may hold transposed views.
            parameter.data = parameter.data.contiguous()
        return Backbone(model.to(device), Vocabulary(folder, family_named(family)))


def load_trained_backbone(folder: Path, device: torch.device) -> Backbone:
    card = read_card(folder)
    if card is None or card.family is None:
        raise InputError(f"{folder} holds no trained merger. `pivotmt train` makes one.")
    return load_backbone(folder, card.family, device)


class Seq2Seq(nn.Module):
    """This class translates the source alone. Subclasses also read candidates."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.model, self.vocabulary = backbone
        self.device: torch.device = self.model.device
        self.filler: int = self.model.config.pad_token_id

    def segments(self, item: Json) -> Segments:
        language, source = item["source"]
        return (self.vocabulary.encoder_input(source, language, item["target"]),)

    def encode(self, inputs: Sequence[Segments]) -> tuple[Tensor, Tensor]:
        """States [sentences, tokens, width], and which of them are real [sentences, tokens]."""
        return self.encode_each([segment for (segment,) in inputs])

    def encode_each(self, segments: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        tokens, real = pad(segments, self.filler, self.device)
        encoded = self.model.get_encoder()(input_ids=tokens, attention_mask=real.long())
        return encoded.last_hidden_state, real

    def begin(self, inputs: Sequence[Segments], beam: int) -> GeneralDecoding:
        states, real = self.encode(inputs)
        return GeneralDecoding(self.model, states, real.long())

    def token_losses(self, examples: Sequence[Example]) -> Tensor:
        """The loss of each reference token and end token. A forced language token has none."""
        vocabulary = self.vocabulary
        prefix = vocabulary.decoder_prefix(examples[0].item["target"])
        sequences = [
            (*prefix, *vocabulary.text_tokens(example.reference), vocabulary.end)
            for example in examples
        ]
        tokens, scored = pad(sequences, self.filler, self.device)
        scored[:, : len(prefix)] = False
        states, real = self.encode([_cut(self.segments(example.item)) for example in examples])
        logits = self.model(
            encoder_outputs=BaseModelOutput(last_hidden_state=states),  # type: ignore
            attention_mask=real.long(),
            decoder_input_ids=tokens[:, :-1],
            use_cache=False,
        ).logits  # [sentences, tokens - 1, vocabulary]
        losses = nn.functional.cross_entropy(
            logits.flatten(0, 1), tokens[:, 1:].flatten(), reduction="none"
        )
        return losses[scored[:, 1:].flatten()]

    def merge(self, recipe: MergeRecipe, inputs: list[Json], batch_size: int | None) -> list[Row]:
        self.eval()
        beam = recipe.beam or 1
        whole = [self.segments(item) for item in inputs]
        problems = list(map(self._problem, inputs, whole))
        search = partial(
            beam_search, self, rule=RULES["beam"], beam=beam, end_token=self.vocabulary.end
        )
        cost, batcher = partial(self._cost, beam), Batcher(self.device)
        found = batcher.map(search, problems, cost, batch_size, lambda problem: -problem.max_length)
        return list(map(self._row, inputs, whole, found))

    def _texts(self, item: Json) -> list[list[int]]:
        texts = [item["source"][1], *item.get("candidates", ())]
        return [self.vocabulary.text_tokens(text) for text in texts]

    def _problem(self, item: Json, segments: Segments) -> Problem:
        # The engine's cap, which counts a language token and an end token too.
        cap = self.vocabulary.family.length_ratio * (max(map(len, self._texts(item))) + 2) + 10
        prefix = self.vocabulary.decoder_prefix(item["target"])
        return Problem([_cut(segments)], [prefix], min(cap, MOST_TOKENS - 1))

    def _cost(self, beam: int, problem: Problem) -> Cost:
        config = self.model.config
        tokens = problem.max_length + sum(map(len, problem.inputs[0]))
        keys_and_values = 2 * tokens * config.num_hidden_layers * config.hidden_size
        return Cost(beam, 4 * beam * (keys_and_values + 2 * config.vocab_size))

    def _row(self, item: Json, segments: Segments, found: list[Hypothesis] | Failure) -> Row:
        if isinstance(found, Failure):
            return found
        if not found:
            return Failure("the merger's scores are not numbers")
        best, unknown = found[0], self.vocabulary.unknown
        faults = {
            "truncated": not best.ended or len(segments[0]) > MOST_TOKENS,
            "unknown_characters": unknown in best.tokens or unknown in self._texts(item)[0],
        }
        flags = [flag for flag, applies in faults.items() if applies]
        text = self.vocabulary.text(best.tokens)
        return {"text": text, "flags": flags, "tokens": len(best.tokens) + 1}


def _cut(segments: Segments) -> Segments:
    return tuple((*tokens[:-1][: MOST_TOKENS - 1], tokens[-1]) for tokens in segments)
