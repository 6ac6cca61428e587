"""The one beam search, batched over sentences × views × beams.

With one view and no margin, it is `transformers`' search with `early_stopping=True` and length
penalty 1.
"""

import math
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, cast

import torch
from torch import Tensor
from torch.nn import functional

from .logits import Logits
from .rules import Rule
from .stepper import Refillable, Searchable, Tokens

# Reading from a GPU makes it wait for the host, so there the search looks only now and then.
_STEPS_BETWEEN_LOOKS = {"cpu": 1, "cuda": 4, "mps": 4}
_CAP_GROWTH = 16
# New sentences wait until this share of the batch is free, so that they are encoded together.
_REFILLED_SHARE = 0.25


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
    number: int
    best: Beams
    history: Tensor
    """[sentences, beams, steps so far]: what the continuations' parents hold."""


class _Sentence:
    """One sentence's finished hypotheses and length cap, which are kept on the CPU."""

    def __init__(self, problem: Problem, beam: int, share: float) -> None:
        self.problem, self.share = problem, share
        self.forced = len(problem.prefixes[0]) - 1
        self.joined = 0
        """How many steps the search had taken before this sentence's first."""
        self.finished: list[Hypothesis] = []
        self.cap, self._last_cap = problem.max_length, problem.max_length + problem.room
        self._beam = beam
        self.is_done = False

    def length_at(self, step: int) -> int:
        return self.forced + step - self.joined

    def is_capped(self, step: int) -> bool:
        return self.cap <= self.forced + step - self.joined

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
    *,
    margin: float = math.inf,
    shares: Sequence[float] | None = None,
) -> list[list[Hypothesis]]:
    """Each sentence's finished hypotheses, best first.

    A beam that falls more than `margin` behind its sentence's best is no longer computed.
    `shares` say how much of a batch each sentence fills. Those that do not fit at first join as
    others end, which takes a `Refillable` decoding. A `chooser` goes with neither.
    """
    pairs = zip(problems, shares or [0.0] * len(problems), strict=True)
    sentences = [_Sentence(problem, beam, share) for problem, share in pairs]
    waiting = deque(sentences)
    batch = _Batch(stepper, _admitted(waiting, []), rule, chooser.beams if chooser else beam)
    is_ragged = bool(waiting) or margin < math.inf
    steps_between_looks = 1 if is_ragged else _STEPS_BETWEEN_LOOKS[stepper.device.type]
    unseen: list[_Step] = []

    while True:
        if chooser:
            leading, best = chooser.choose(batch.step(), batch.scores)
        else:
            # Only one token ends a beam, so its best `beam + 1` include `beam` that continue.
            steps, tokens = batch.best_steps(beam + 1, is_ragged)
            leading = _best_continuations(batch.scores, steps, tokens, 2 * beam)
            if margin < math.inf:
                leading = batch.within_margin(leading, margin, beam, end_token)
            best = _going_on(leading, leading.tokens == end_token, beam)
        unseen.append(_Step(batch.steps, leading, batch.history))
        batch.follow(best)

        is_due = len(unseen) >= steps_between_looks
        if is_due or any(sentence.is_capped(batch.steps) for sentence in batch.sentences):
            while unseen:
                _collect(unseen.pop(0), batch.sentences, beam, end_token)
            order = batch.still_decoding()
            if not (order or waiting):
                return [sentence.ranked() for sentence in sentences]
            if len(order) < len(batch.sentences):
                batch.keep(order)
                if chooser:
                    chooser.keep(order)
            if waiting and (new := _admitted(waiting, batch.sentences)):
                batch.join(new)


def _admitted(waiting: deque[_Sentence], decoding: list[_Sentence]) -> list[_Sentence]:
    """Take the next sentences that fit beside those being decoded. An empty batch takes any one."""
    new = [] if decoding else [waiting.popleft()]
    free = 1 - sum(sentence.share for sentence in decoding + new)
    if new or free >= _REFILLED_SHARE:
        while waiting and waiting[0].share <= free + 1e-9:
            free -= waiting[0].share
            new.append(waiting.popleft())
    return new


class _Batch:
    """The sentences that are being decoded, and their beams. An empty one scores -inf."""

    def __init__(
        self, stepper: Searchable, sentences: list[_Sentence], rule: Rule, beams: int
    ) -> None:
        self._rule, self._device = rule, stepper.device
        self._views = len(sentences[0].problem.inputs)
        self._decoding = stepper.begin(_inputs(sentences), beams)
        self.steps = 0
        self.sentences: list[_Sentence] = []
        self.scores = torch.empty(0, 1, device=self._device)  # [sentences, beams]
        self._fed = self.scores.long()  # [sentences × views, beams]
        self.history = self._fed.new_empty(0, 1, 0)  # [sentences, beams, steps so far]
        self._best_ended = self.scores.clone()  # [sentences, 1], as a `Hypothesis` is scored.
        self._start(sentences)

    def join(self, sentences: list[_Sentence]) -> None:
        cast(Refillable, self._decoding).join(_inputs(sentences))
        oldest = min((sentence.joined for sentence in self.sentences), default=self.steps)
        self.history = self.history[:, :, self.history.shape[2] - (self.steps - oldest) :]
        self._start(sentences)

    def step(self) -> Logits:
        self.steps += 1
        return self._decoding.step(self._fed)

    def best_steps(self, count: int, is_ragged: bool) -> tuple[Tensor, Tensor]:
        """As `Rule.best`. In a ragged batch, the empty beams are left out of the decoder."""
        views = self._views
        if not is_ragged:
            return self._rule.best(self.step(), len(self.scores), views, count)
        self.steps += 1
        sentences, beams = self.scores.isfinite().nonzero(as_tuple=True)
        rows = self._views_of(sentences) * self.scores.shape[1] + beams[:, None]  # [beams, views]
        logits = self._decoding.step(self._fed, rows.flatten())
        # To the rule, each beam is a sentence with one beam.
        found, tokens = self._rule.best(logits, len(rows), views, count)
        shape = (*self.scores.shape, found.shape[2])
        return (
            found.new_full(shape, -torch.inf).index_put_((sentences, beams), found[:, 0]),
            tokens.new_zeros(shape).index_put_((sentences, beams), tokens[:, 0]),
        )

    def within_margin(self, leading: Beams, margin: float, beam: int, end_token: int) -> Beams:
        """Empty the continuations that trail their sentence's best hypothesis, ended or not.

        One that has ended is taken to go on at its mean score per token. By its sum, a translation
        that stopped halfway would soon be ahead of every whole one.
        """
        scores = leading.scores
        lengths = scores.new_tensor([[one.length_at(self.steps)] for one in self.sentences])
        floor = torch.maximum(scores[:, :1], self._best_ended * lengths) - margin
        scores = scores.masked_fill(scores < floor, -torch.inf)
        # An end that is not among the `beam` best makes no hypothesis.
        ended = scores.where(leading.tokens == end_token, -torch.inf)[:, :beam].amax(1, True)
        self._best_ended = torch.maximum(self._best_ended, ended / lengths)
        return leading._replace(scores=scores)

    def follow(self, best: Beams) -> None:
        pasts = self.history.take_along_dim(best.parents[:, :, None], 1)
        self.history = torch.cat([pasts, best.tokens[:, :, None]], 2)
        self._decoding.follow(best.parents.repeat_interleave(self._views, 0))
        self._fed, self.scores = best.tokens.repeat_interleave(self._views, 0), best.scores

    def still_decoding(self) -> list[int]:
        """The places of those sentences, in the order that moves the fewest."""
        has_beams = self.scores[:, 0].isfinite().tolist()
        pairs = zip(has_beams, self.sentences, strict=True)
        return _compact(
            [has and not (one.is_done or one.is_capped(self.steps)) for has, one in pairs]
        )

    def keep(self, order: list[int]) -> None:
        kept = torch.tensor(order, dtype=torch.long, device=self._device)
        views = self._views_of(kept).flatten()
        self._decoding.keep(views)
        self.sentences = [self.sentences[place] for place in order]
        self.scores, self.history = self.scores[kept], self.history[kept]
        self._fed, self._best_ended = self._fed[views], self._best_ended[kept]

    def _start(self, sentences: list[_Sentence]) -> None:
        """Give each new sentence one beam, and feed it its prefix."""
        prefixes = self._fed.new_tensor([p for one in sentences for p in one.problem.prefixes])
        known, (_, beams), new = len(self._fed), self.scores.shape, len(sentences)
        self._fed = functional.pad(self._fed, (0, 0, 0, len(prefixes)))
        rows = torch.arange(known, len(self._fed), device=self._device) * beams
        for position, tokens in enumerate(prefixes.unbind(1), 1):
            self._fed[known:, 0] = tokens
            if position < prefixes.shape[1]:
                self._decoding.step(self._fed, *([rows] if self.steps else []))
        self.scores = functional.pad(self.scores, (0, 0, 0, new), value=-torch.inf)
        self.scores[-new:, 0] = sentences[0].forced * self._rule.forced_score(self._views)
        self._best_ended = functional.pad(self._best_ended, (0, 0, 0, new), value=-torch.inf)
        self.history = functional.pad(self.history, (0, 0, 0, 0, 0, new))
        for sentence in sentences:
            sentence.joined = self.steps
        self.sentences += sentences

    def _views_of(self, sentences: Tensor) -> Tensor:
        """[sentences, views]: their places in the decoding."""
        return sentences[:, None] * self._views + torch.arange(self._views, device=self._device)


def _inputs(sentences: list[_Sentence]) -> list[Any]:
    return [view for sentence in sentences for view in sentence.problem.inputs]


def _best_continuations(scores: Tensor, steps: Tensor, tokens: Tensor, count: int) -> Beams:
    """From the beams' scores [sentences, beams] and their steps [sentences, beams, candidates]."""
    totals = (scores[:, :, None] + steps).flatten(1)
    totals, places = totals.topk(min(count, totals.shape[1]))
    return Beams(totals, places // steps.shape[2], tokens.flatten(1).gather(1, places))


def _collect(step: _Step, sentences: list[_Sentence], beam: int, end_token: int) -> None:
    """Give each sentence those of its `beam` best continuations that end, or meet its cap."""
    scores, parents, tokens = (tensor[:, :beam] for tensor in step.best)
    is_capped = [sentence.is_capped(step.number) for sentence in sentences]
    stops = (tokens == end_token) | torch.tensor(is_capped, device=tokens.device)[:, None]
    rows, ranks = (stops & scores.isfinite()).nonzero(as_tuple=True)
    pasts = step.history[rows, parents[rows, ranks]]
    columns = (part.tolist() for part in (rows, scores[rows, ranks], pasts, tokens[rows, ranks]))
    found: dict[int, list[Hypothesis]] = defaultdict(list)
    for row, score, past, last in zip(*columns, strict=True):
        sentence, ended = sentences[row], last == end_token
        own = past[len(past) - (step.number - 1 - sentence.joined) :]
        score /= sentence.length_at(step.number)
        found[row].append(Hypothesis(score, own if ended else [*own, last], ended))
    for row, hypotheses in found.items():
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
