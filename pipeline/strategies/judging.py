"""How `auto` ranks candidates: by a weighted sum of features (see `core/score_weights.py`).

Scoring is dear, so the field narrows twice: by the beams' own scores and the candidates' likeness
to each other, and then by `backward`, which tells most.
"""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

from fastchrf import aggregate_chrf

from ...core.records import Candidate, base_path
from ...core.score_weights import Coefficients, Features, weighted
from ..plan import Plan
from ..stages.features import Scores, backward_scores, features_of
from ..stages.handicap import least_flagged
from ..stages.rank import in_order
from .gathering import Gathered
from .leftovers import leftover_shares

LEFTOVER_WEIGHT = 4


class Breadth(NamedTuple):
    beam_margin: float
    """A runner-up this far behind in its own beam is left out."""
    contenders: int
    shortlist: int
    shortlist_margin: float
    """A candidate this far behind in `backward` hardly ever catches up."""


NARROW = Breadth(beam_margin=0.1, contenders=10, shortlist=5, shortlist_margin=0.3)
WIDE = Breadth(beam_margin=math.inf, contenders=40, shortlist=12, shortlist_margin=0.6)


def judge(
    plan: Plan,
    gathered: list[Gathered],
    breadth: Breadth,
    defaults: Coefficients,
    learnt: Coefficients | None,
) -> list[list[Candidate]]:
    """The shortlist, best first, then each other path's first, unscored. Fewer flags always win."""
    shortlists = shortlisted(plan, gathered, breadth, defaults | (learnt or {}))
    return [
        _ranked(plan, one.pool + one.extras, _scores(own, defaults, learnt))
        for one, own in zip(gathered, shortlists, strict=True)
    ]


def shortlisted(
    plan: Plan, gathered: list[Gathered], breadth: Breadth, names: Collection[str]
) -> list[dict[str, Features]]:
    """Each sentence's most promising texts, with the features of these names."""
    views = [one.witnesses for one in gathered]
    eligible = [least_flagged(plan.settings, one.pool + one.extras) for one in gathered]
    contenders = [_contenders(candidates, breadth) for candidates in eligible]
    backward = backward_scores(plan, views, contenders)
    shortlists = [_shortlist(*pair, breadth) for pair in zip(gathered, backward, strict=True)]
    votes = [[candidate.text for candidate in candidates] for candidates in eligible]
    return features_of(plan, views, shortlists, votes, names)


def _contenders(eligible: list[Candidate], breadth: Breadth) -> list[str]:
    votes = [candidate.text for candidate in eligible]
    texts = list(dict.fromkeys(one.text for one in _near_the_lead(eligible, breadth.beam_margin)))
    if len(texts) <= breadth.contenders:
        return texts
    likeness = dict(zip(texts, aggregate_chrf([texts], [votes])[0], strict=True))
    return sorted(texts, key=lambda text: -likeness[text])[: breadth.contenders]


def _near_the_lead(candidates: list[Candidate], margin: float) -> Iterator[Candidate]:
    """Each beam's candidates come best first, and still carry the search's scores."""
    leads: dict[str, float] = {}
    for candidate in candidates:
        score = candidate.score or 0.0
        if score >= leads.setdefault(base_path(candidate.path), score) - margin:
            yield candidate


def _leftovers(texts: list[str], source: str, pool: list[Candidate]) -> list[float]:
    witness = next((candidate for candidate in pool if candidate.via), None)
    if not (witness and witness.via):
        return [0.0] * len(texts)
    beam = [candidate.text for candidate in pool if base_path(candidate.path) == witness.path]
    return leftover_shares(texts, source, witness.via, beam)


def _shortlist(gathered: Gathered, backward: Scores, breadth: Breadth) -> Scores:
    shares = _leftovers(list(backward), gathered.sentence.text, gathered.pool)
    known = [
        (text, value - LEFTOVER_WEIGHT * share)
        for (text, value), share in zip(backward.items(), shares, strict=True)
    ]
    best = sorted(known, key=lambda entry: -entry[1])[: breadth.shortlist]
    return {text: value for text, value in best if value >= best[0][1] - breadth.shortlist_margin}


def _scores(
    shortlist: dict[str, Features], defaults: Coefficients, learnt: Coefficients | None
) -> Scores:
    """Learnt scores are shifted until the best has its default score, which confidence reads."""
    scores = {text: weighted(features, learnt or defaults) for text, features in shortlist.items()}
    if not (learnt and scores):
        return scores
    best = max(scores, key=scores.__getitem__)
    shift = weighted(shortlist[best], defaults) - scores[best]
    return {text: round(score + shift, 6) for text, score in scores.items()}


def _ranked(plan: Plan, pool: list[Candidate], scores: Scores) -> list[Candidate]:
    """A runner-up is listed only if it brought a text to the shortlist."""
    listed = [candidate for candidate in pool if not candidate.is_runner_up]
    for candidate in least_flagged(plan.settings, pool):
        is_new = not any(
            other.text == candidate.text and other.flags == candidate.flags for other in listed
        )
        if is_new and candidate.text in scores:
            listed.append(candidate)
    return in_order(plan.settings, listed, [scores.get(candidate.text) for candidate in listed])
