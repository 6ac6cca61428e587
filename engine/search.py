"""The one beam search, batched over sentences × views × beams.

With one view it is `transformers`' search with `early_stopping=True` and length penalty 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .rules import Rule
from .stepper import Searchable, Tokens


@dataclass(frozen=True)
class Problem:
    """One sentence. Those of a batch have equally many views, and equally long prefixes."""

    inputs: Sequence[Any]
    """Per view, what the stepper encodes."""
    prefixes: Sequence[Tokens]
    """Per view, the decoder's start token and any forced tokens."""
    max_length: int
    """The most tokens after the start token, forced ones and the end token included."""


class Hypothesis(NamedTuple):
    score: float
    """The rule's scores, summed and divided by the length."""
    tokens: list[int]
    """Without the prefix and the end token."""
    ended: bool
    """False if it was cut off at the length cap."""


class _Beams(NamedTuple):
    """Continuations of each sentence that is still decoding, best first: [sentences, n] each."""

    scores: Tensor
    parents: Tensor
    tokens: Tensor

    def of_sentences(self, sentences: Tensor) -> "_Beams":
        return _Beams(*(tensor[sentences] for tensor in self))


@torch.inference_mode()
def beam_search(
    stepper: Searchable, problems: Sequence[Problem], rule: Rule, beam: int, end_token: int
) -> list[list[Hypothesis]]:
    """Each sentence's finished hypotheses, best first."""
    device, views = stepper.device, len(problems[0].inputs)
    longest = max(problem.max_length for problem in problems)
    decoding = stepper.begin([view for p in problems for view in p.inputs], beam)
    prefixes = torch.tensor([prefix for p in problems for prefix in p.prefixes], device=device)
    forced = prefixes.shape[1] - 1
    for position in range(forced):
        decoding.step(prefixes[:, position, None])

    fed = prefixes[:, forced, None]  # [sentences × views, beams]
    scores = torch.full((len(problems), 1), forced * rule.forced_score(views), device=device)
    history = fed.new_empty(len(problems), 1, 0)  # [sentences, beams, tokens so far]
    caps = torch.tensor([problem.max_length for problem in problems], device=device)
    finished: list[list[Hypothesis]] = [[] for _ in problems]
    active = list(range(len(problems)))  # Which problem each row of the batch is.

    for length in range(forced + 1, longest + 1):
        # Only one token ends a beam, so its best `beam + 1` include `beam` that continue.
        steps, tokens = rule.best(decoding.step(fed), len(active), views, beam + 1)
        best = _best_continuations(scores, steps, tokens, 2 * beam)
        ends = (best.tokens == end_token) | (caps <= length)[:, None]
        for row, hypothesis in _finishing(best, ends[:, :beam], history, length, end_token):
            finished[active[row]].append(hypothesis)

        best = _going_on(best, ends, beam)
        alive = best.scores[:, 0].isfinite().tolist()
        order = _compact([alive[row] and len(finished[i]) < beam for row, i in enumerate(active)])
        if not order:
            break
        if len(order) < len(active):
            kept = torch.tensor(order, device=device)
            decoding.keep((kept[:, None] * views + torch.arange(views, device=device)).flatten())
            best, history, caps = best.of_sentences(kept), history[kept], caps[kept]
            active = [active[row] for row in order]

        history = history.take_along_dim(best.parents[:, :, None], 1)
        history = torch.cat([history, best.tokens[:, :, None]], 2)
        decoding.follow(best.parents.repeat_interleave(views, 0))
        fed, scores = best.tokens.repeat_interleave(views, 0), best.scores

    return [sorted(found, key=lambda hypothesis: -hypothesis.score)[:beam] for found in finished]


def _best_continuations(scores: Tensor, steps: Tensor, tokens: Tensor, count: int) -> _Beams:
    """From the beams' scores [sentences, beams] and their steps [sentences, beams, candidates]."""
    totals = (scores[:, :, None] + steps).flatten(1)
    totals, places = totals.topk(min(count, totals.shape[1]))
    return _Beams(totals, places // steps.shape[2], tokens.flatten(1).gather(1, places))


def _finishing(
    best: _Beams, ends: Tensor, history: Tensor, length: int, end_token: int
) -> list[tuple[int, Hypothesis]]:
    """The continuations that `ends` marks, each with its sentence's row."""
    rows, ranks = (ends & best.scores[:, : ends.shape[1]].isfinite()).nonzero(as_tuple=True)
    if not len(rows):
        return []
    scores = (best.scores[rows, ranks] / length).tolist()
    starts = history[rows, best.parents[rows, ranks]].tolist()
    lasts = best.tokens[rows, ranks].tolist()
    return [
        (row, Hypothesis(score, start if last == end_token else [*start, last], last == end_token))
        for row, score, start, last in zip(rows.tolist(), scores, starts, lasts, strict=True)
    ]


def _going_on(best: _Beams, ends: Tensor, beam: int) -> _Beams:
    """The best that do not end. Where there are too few, the rest score minus infinity."""
    scores, ranks = best.scores.masked_fill(ends, -torch.inf).topk(min(beam, ends.shape[1]))
    return _Beams(scores, best.parents.gather(1, ranks), best.tokens.gather(1, ranks))


def _compact(stays: list[bool]) -> list[int]:
    """The rows that stay, the last ones filling the gaps: [yes, no, yes, yes] gives [0, 3, 2]."""
    count = sum(stays)
    movers = (row for row in range(count, len(stays)) if stays[row])
    return [row if stays[row] else next(movers) for row in range(count)]
