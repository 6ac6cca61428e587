"""The one beam search, batched over sentences × views × beams.

With one view it is `transformers`' search with `early_stopping=True` and length penalty 1.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from .logits import Logits
from .rules import Rule
from .stepper import Searchable, Tokens

# Reading from a GPU makes it wait for the host, so there the search looks only now and then.
_STEPS_BETWEEN_LOOKS = {"cpu": 1, "cuda": 4, "mps": 4}
_CAP_GROWTH = 16


@dataclass(frozen=True)
class Problem:
    """One sentence to translate. In a batch, all have as many views and as long prefixes."""

    inputs: Sequence[Any]
    """Per view, what the stepper encodes."""
    prefixes: Sequence[Tokens]
    """Per view, the decoder's start token and any forced tokens."""
    max_length: int
    """The length cap: the most tokens after the start token, forced ones and the end included."""
    room: int = 0
    """How many tokens the cap may grow by, if it would cut off a best hypothesis that is sound."""
    goal: Any = None
    """What a `Chooser` steers towards."""


class Hypothesis(NamedTuple):
    score: float
    """The rule's scores, summed and divided by the length."""
    tokens: list[int]
    """Without the prefix and the end token."""
    ended: bool
    """False if it was cut off at the length cap."""


class Beams(NamedTuple):
    """Continuations of each sentence that is still decoding, best first: [sentences, n] each."""

    scores: Tensor
    parents: Tensor
    tokens: Tensor

    def of_sentences(self, sentences: Tensor) -> "Beams":
        return Beams(*(tensor[sentences] for tensor in self))


class Chooser(Protocol):
    """Takes over the choice of continuations, for the sentences of one batch."""

    beams: int

    def choose(self, logits: Logits, scores: Tensor) -> tuple[Beams, Beams]:
        """The continuations that may end here, and those that go on, from [sentences, beams]."""
        ...

    def keep(self, rows: Sequence[int]) -> None: ...


class _Step(NamedTuple):
    length: int
    best: Beams
    history: Tensor
    """[sentences, beams, tokens so far]: what the continuations' parents hold."""


class _Sentence:
    """One sentence's finished hypotheses and length cap, which are kept on the CPU."""

    def __init__(self, problem: Problem, beam: int) -> None:
        self.finished: list[Hypothesis] = []
        self.cap, self._last_cap = problem.max_length, problem.max_length + problem.room
        self._beam = beam
        self.is_done = False

    def add(self, hypotheses: list[Hypothesis]) -> None:
        """Take one step's hypotheses, best first. Only at the cap are unended ones among them."""
        if self.is_done:
            return
        if self._needs_room(hypotheses):
            self.cap = min(self.cap + _CAP_GROWTH, self._last_cap)
            hypotheses = [hypothesis for hypothesis in hypotheses if hypothesis.ended]
        self.finished += hypotheses
        self.is_done = len(self.finished) >= self._beam

    def ranked(self) -> list[Hypothesis]:
        return sorted(self.finished, key=lambda hypothesis: -hypothesis.score)[: self._beam]

    def _needs_room(self, hypotheses: list[Hypothesis]) -> bool:
        best = max([*self.finished, *hypotheses], key=lambda hypothesis: hypothesis.score)
        return not best.ended and self.cap < self._last_cap and not is_loop(best.tokens)


def is_loop(tokens: Sequence[int]) -> bool:
    """Whether the last quarter, and at least the last 8 tokens, have all been said before."""
    size = max(len(tokens) // 4, 8)
    tail = tokens[-size:]
    return any(tokens[start : start + size] == tail for start in range(len(tokens) - size))


@torch.inference_mode()
def beam_search(
    stepper: Searchable,
    problems: Sequence[Problem],
    rule: Rule,
    beam: int,
    end_token: int,
    chooser: Chooser | None = None,
) -> list[list[Hypothesis]]:
    """Each sentence's finished hypotheses, best first."""
    device, views = stepper.device, len(problems[0].inputs)
    decoding = stepper.begin(
        [view for p in problems for view in p.inputs], chooser.beams if chooser else beam
    )
    prefixes = torch.tensor([prefix for p in problems for prefix in p.prefixes], device=device)
    length = forced = prefixes.shape[1] - 1
    for position in range(forced):
        decoding.step(prefixes[:, position, None])

    fed = prefixes[:, forced, None]  # [sentences × views, beams]
    scores = torch.full((len(problems), 1), forced * rule.forced_score(views), device=device)
    history = fed.new_empty(len(problems), 1, 0)  # [sentences, beams, tokens so far]
    active = sentences = [_Sentence(problem, beam) for problem in problems]  # One for each row.
    unseen: list[_Step] = []

    while True:
        length += 1
        if chooser:
            leading, best = chooser.choose(decoding.step(fed), scores)
        else:
            # Only one token ends a beam, so its best `beam + 1` include `beam` that continue.
            steps, tokens = rule.best(decoding.step(fed), len(active), views, beam + 1)
            leading = _best_continuations(scores, steps, tokens, 2 * beam)
            best = _going_on(leading, leading.tokens == end_token, beam)
        unseen.append(_Step(length, leading, history))

        is_due = len(unseen) >= _STEPS_BETWEEN_LOOKS[device.type]
        if is_due or any(sentence.cap <= length for sentence in active):
            while unseen:
                _collect(unseen.pop(0), active, beam, end_token)
            alive = best.scores[:, 0].isfinite().tolist()
            order = _compact(
                [alive[row] and not s.is_done and s.cap > length for row, s in enumerate(active)]
            )
            if not order:
                return [sentence.ranked() for sentence in sentences]
            if len(order) < len(active):
                kept = torch.tensor(order, device=device)
                kept_views = kept[:, None] * views + torch.arange(views, device=device)
                decoding.keep(kept_views.flatten())
                best, history = best.of_sentences(kept), history[kept]
                active = [active[row] for row in order]
                if chooser:
                    chooser.keep(order)

        history = history.take_along_dim(best.parents[:, :, None], 1)
        history = torch.cat([history, best.tokens[:, :, None]], 2)
        decoding.follow(best.parents.repeat_interleave(views, 0))
        fed, scores = best.tokens.repeat_interleave(views, 0), best.scores


def _best_continuations(scores: Tensor, steps: Tensor, tokens: Tensor, count: int) -> Beams:
    """From the beams' scores [sentences, beams] and their steps [sentences, beams, candidates]."""
    totals = (scores[:, :, None] + steps).flatten(1)
    totals, places = totals.topk(min(count, totals.shape[1]))
    return Beams(totals, places // steps.shape[2], tokens.flatten(1).gather(1, places))


def _collect(step: _Step, sentences: list[_Sentence], beam: int, end_token: int) -> None:
    """Give each sentence those of its `beam` best continuations that end, or meet its cap."""
    lasts = step.best.tokens[:, :beam].tolist()
    rows = [
        row
        for row, sentence in enumerate(sentences)
        if end_token in lasts[row] or sentence.cap <= step.length
    ]
    if not rows:
        return
    best = step.best.of_sentences(torch.tensor(rows, device=step.history.device))
    scores = (best.scores[:, :beam] / step.length).tolist()
    starts = step.history[rows].take_along_dim(best.parents[:, :beam, None], 1).tolist()
    for row, its_scores, its_starts in zip(rows, scores, starts, strict=True):
        hypotheses = [
            Hypothesis(score, start if last == end_token else [*start, last], last == end_token)
            for score, start, last in zip(its_scores, its_starts, lasts[row], strict=True)
            if math.isfinite(score) and (last == end_token or sentences[row].cap <= step.length)
        ]
        if hypotheses:
            sentences[row].add(hypotheses)


def _going_on(best: Beams, ends: Tensor, beam: int) -> Beams:
    """The `beam` best continuations that do not end. Empty places score minus infinity."""
    scores, ranks = best.scores.masked_fill(ends, -torch.inf).topk(min(beam, ends.shape[1]))
    return Beams(scores, best.parents.gather(1, ranks), best.tokens.gather(1, ranks))


def _compact(stays: list[bool]) -> list[int]:
    """The rows that stay, the last ones filling the gaps: [yes, no, yes, yes] gives [0, 3, 2]."""
    count = sum(stays)
    movers = (row for row in range(count, len(stays)) if stays[row])
    return [row if stays[row] else next(movers) for row in range(count)]
