"""Epsilon sampling (Hewitt, Manning and Liang, 2022), as a beam of one over drawn tokens."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

import torch
from torch import Tensor

from ..core.hop_recipes import SampleRecipe
from ..core.recipes import canonical_json, digest
from ..core.records import Failure, Json, Row
from .batches import Cost
from .model import LoadedModel
from .rules import RULES
from .search import Problem, beam_search
from .stepper import Stepper, Tokens


def sample(
    model: LoadedModel, recipe: SampleRecipe, inputs: Sequence[Json], batch_size: int | None
) -> list[Row]:
    """Each sample draws from its own stream, seeded by its sentence and its number."""
    stepper, count = model.stepper, recipe.samples
    problems, flags = zip(*map(model.problem, inputs), strict=True)
    seeded = [
        replace(problem, inputs=[(problem.inputs[0], digest(canonical_json([item, number])))])
        for item, problem in zip(inputs, problems, strict=True)
        for number in range(count)
    ]

    def cost(problem: Problem) -> Cost:
        return Cost(1, problem.max_length * stepper.cache_bytes_per_token)

    drawing, end = _Drawing(stepper, recipe), model.vocabulary.end
    work = partial(beam_search, drawing, rule=RULES["beam"], beam=1, end_token=end)
    most = batch_size and batch_size * count
    found = iter(model.batcher.map(work, seeded, cost, most, lambda problem: -problem.max_length))
    return [_joined([model.output(next(found), own) for _ in range(count)]) for own in flags]


def _joined(rows: list[Row]) -> Row:
    samples = [row for row in rows if not isinstance(row, Failure)]
    if len(samples) < len(rows):
        return next(row for row in rows if isinstance(row, Failure))
    first, *others = ({key: row[key] for key in ("text", "score", "flags")} for row in samples)
    return first | {"tokens": sum(row["tokens"] for row in samples), "runners_up": others}


class _Drawing:
    """A stepper whose inputs come with a seed, and whose only next token is a drawn one."""

    def __init__(self, stepper: Stepper, recipe: SampleRecipe) -> None:
        self._stepper, self._recipe, self.device = stepper, recipe, stepper.device

    def begin(self, inputs: Sequence[tuple[Tokens, bytes]], beam: int) -> Any:
        """This object is also the batch's decoding, and the logits of each of its steps."""
        self._decoding = self._stepper.begin([tokens for tokens, _ in inputs], beam)
        self._streams = [Random(seed) for _, seed in inputs]
        return self

    def step(self, tokens: Tensor) -> "_Drawing":
        self._logits = self._decoding.step(tokens)
        return self

    def top(self, count: int) -> tuple[Tensor, Tensor]:
        """Each row's drawn token with its log-probability, [rows, 1]."""
        epsilon = self._recipe.epsilon
        scores, tokens = self._logits.top(math.ceil(1 / epsilon))  # No more can reach epsilon.
        is_kept = scores >= scores[:, :1].clamp_max(math.log(epsilon))  # The best always is.
        tempered = (scores / self._recipe.temperature).masked_fill(~is_kept, -torch.inf)
        # In the order of the tokens, which rounding cannot change, unlike that of near ties.
        tokens, order = tokens.sort()
        shares = tempered.softmax(1).gather(1, order).cpu().double().cumsum(1)
        draws = shares.new_tensor([stream.random() for stream in self._streams])[:, None]
        chosen = (shares <= draws * shares[:, -1:]).sum(1, keepdim=True).to(tokens.device)
        return scores.gather(1, order).gather(1, chosen), tokens.gather(1, chosen)

    def follow(self, parents: Tensor) -> None:
        self._decoding.follow(parents)

    def keep(self, views: Tensor) -> None:
        self._decoding.keep(views)
        self._streams = [self._streams[view] for view in views.tolist()]
