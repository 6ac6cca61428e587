"""EVA (Xu, Lu and Zhang, 2024): greedy decoding over models with unlike vocabularies."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..core.records import Json, Row
from .causal import CausalStepper
from .logits import Logits
from .model import LoadedModel
from .rules import RULES
from .search import beam_search
from .token_mapping import Mapping

TOP_TOKENS = 320
TOP_TO_AGREE = 3


class Member(NamedTuple):
    model: LoadedModel
    mapping: Mapping | None = None
    """None if the model has the main model's vocabulary, and so can read its tokens directly."""


def translate_together(members: Sequence[Member], item: Json) -> Row:
    """The first member is the main one, in whose vocabulary the output is written."""
    main = members[0].model
    problem, flags = main.problem(item)
    voting: Any = _Voting(members, item, len(problem.prefixes[0]))
    [found] = beam_search(voting, [problem], RULES["beam"], 1, main.vocabulary.end)
    return main.output(found, flags)


class _Voting:
    """A stepper, and its decoding, for one sentence and a beam of one."""

    device = torch.device("cpu")

    def __init__(self, members: Sequence[Member], item: Json, prefix: int) -> None:
        self._main, self._prefix = members[0].model, prefix
        size = self._main.stepper.vocabulary_size
        self._readers = [_Reader(member, item, size) for member in members]
        self._fed: list[int] = []

    def begin(self, inputs: Sequence[Any], beam: int) -> "_Voting":
        return self

    def step(self, tokens: Tensor) -> Logits:
        self._fed.append(int(tokens))
        written = self._fed[self._prefix :]
        text = self._main.vocabulary.spelled(written).lstrip()
        shares = torch.stack([reader.probabilities(written, text) for reader in self._readers])
        return Logits(vote(shares).log()[None])

    def follow(self, parents: Tensor) -> None:
        """The one beam continues itself."""


def vote(probabilities: Tensor) -> Tensor:
    """Average [models, vocabulary] over the models whose best token is in another's top 3."""
    top = probabilities.topk(TOP_TO_AGREE)
    tokens = top.indices.masked_fill(top.values == 0, -1)
    is_backed = (top.indices[:, None, :1] == tokens[None]).any(2)  # [whose best, by whom]
    is_kept = is_backed.fill_diagonal_(False).any(1)
    return (probabilities[is_kept] if is_kept.any() else probabilities).mean(0)


class _Reader:
    """Feeds the text so far to one model, from the start if its earlier tokens have changed."""

    def __init__(self, member: Member, item: Json, size: int) -> None:
        self._model, self._mapping, self._size = member.model, member.mapping, size
        problem, _ = member.model.problem(item)
        self._input, self._prefix = problem.inputs[0], problem.prefixes[0]
        self._read: list[int] | None = None

    def probabilities(self, main_tokens: list[int], text: str) -> Tensor:
        """This model's probabilities for the next token, over the main model's vocabulary."""
        mapping = self._mapping
        tokens = main_tokens if mapping is None else self._model.vocabulary.text_tokens(text)
        if tokens != self._read:
            self._advance(list(tokens))
        shares, own = self._top
        result = torch.zeros(self._size)
        if mapping is None:
            return result.index_add_(0, own.clamp_max(self._size - 1), shares * (own < self._size))
        weights = shares[:, None] * mapping.weights[own]
        return result.index_add_(0, mapping.tokens[own].flatten(), weights.flatten())

    def _advance(self, tokens: list[int]) -> None:
        stepper, read = self._model.stepper, self._read
        if read is not None and tokens[: len(read)] == read:
            unread = tokens[len(read) :]
        elif isinstance(stepper, CausalStepper):  # It can read them all at once, as its prompt.
            self._decoding, unread = stepper.begin([(*self._input, *tokens)], 1), [*self._prefix]
        else:
            self._decoding, unread = stepper.begin([self._input], 1), [*self._prefix, *tokens]
        for token in unread[:-1]:
            self._decoding.step(torch.tensor([[token]], device=stepper.device))
        logits = self._decoding.step(torch.tensor([unread[-1:]], device=stepper.device))
        scores, best = logits.top(min(TOP_TOKENS, stepper.vocabulary_size))
        self._top, self._read = (scores[0].softmax(0).cpu(), best[0].cpu()), tokens
