"""How `auto` ranks candidates: a cheaper and slightly better relative of `agreement`.

    backward = mean log p(source | candidate) − 4·the share of words left untranslated
    score    = (2·backward + mean log p(candidate | source)
                + the mean over pivot views of mean log p(candidate | view)) / 4

Scoring is dear, so the field narrows twice: by the beams' own scores and the candidates' likeness
to each other, and then by `backward`, which tells most.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import fmean

from fastchrf import aggregate_chrf

from ...core.records import Candidate, View, base_path
from ...methods.leftovers import leftover_shares
from ..stages.agreement import likelihoods
from ..stages.job import Job

BEAM_MARGIN = 0.1
"""A runner-up this far behind in its own beam does more harm than good."""
CONTENDERS = 10
LEFTOVER_WEIGHT = 4
SHORTLIST = 5
SHORTLIST_MARGIN = 0.3
"""A candidate this far behind in `backward` hardly ever catches up."""

Scores = dict[str, float]
"""By text. One whose row failed is missing."""


def judge(
    job: Job, views: Sequence[Sequence[View]], pools: Sequence[list[Candidate]]
) -> list[list[Candidate]]:
    """The shortlist, best first, then each other path's first, unscored.

    A sentence's first view is its source, or a person's translation that takes the source's place
    in the score. Fewer flags always win.
    """
    contenders = list(map(_contenders, pools))
    pairs = [
        [(View(job.target, text), own[0]) for text in texts]
        for own, texts in zip(views, contenders, strict=True)
    ]
    sources = [next(view.text for view in own if view.language == job.source) for own in views]
    leftovers = map(_leftovers, contenders, sources, pools)
    shortlists = list(map(_shortlist, contenders, _grouped(job, pairs), leftovers))
    pairs = [
        [(view, View(job.target, text)) for text in shortlist for view in own]
        for own, shortlist in zip(views, shortlists, strict=True)
    ]
    return list(map(_ranked, pools, map(_scores, shortlists, _grouped(job, pairs))))


def _least_flagged(pool: list[Candidate]) -> list[Candidate]:
    fewest = min((len(candidate.flags) for candidate in pool), default=0)
    return [candidate for candidate in pool if len(candidate.flags) == fewest]


def _contenders(pool: list[Candidate]) -> list[str]:
    eligible = _least_flagged(pool)
    votes = [candidate.text for candidate in eligible]
    texts = list(dict.fromkeys(candidate.text for candidate in _near_the_lead(eligible)))
    if len(texts) <= CONTENDERS:
        return texts
    likeness = dict(zip(texts, aggregate_chrf([texts], [votes])[0], strict=True))
    return sorted(texts, key=lambda text: -likeness[text])[:CONTENDERS]


def _near_the_lead(candidates: list[Candidate]) -> Iterator[Candidate]:
    """Each beam's candidates come best first, and still carry the search's scores."""
    leads: dict[str, float] = {}
    for candidate in candidates:
        score = candidate.score or 0.0
        if score >= leads.setdefault(base_path(candidate.path), score) - BEAM_MARGIN:
            yield candidate


def _leftovers(texts: list[str], source: str, pool: list[Candidate]) -> list[float]:
    witness = next((candidate for candidate in pool if candidate.via), None)
    if not (witness and witness.via):
        return [0.0] * len(texts)
    beam = [candidate.text for candidate in pool if base_path(candidate.path) == witness.path]
    return leftover_shares(texts, source, witness.via, beam)


def _shortlist(texts: list[str], backward: list[float | None], leftovers: list[float]) -> Scores:
    known = [
        (text, value - LEFTOVER_WEIGHT * share)
        for text, value, share in zip(texts, backward, leftovers, strict=True)
        if value is not None
    ]
    best = sorted(known, key=lambda entry: -entry[1])[:SHORTLIST]
    return {text: value for text, value in best if value >= best[0][1] - SHORTLIST_MARGIN}


def _scores(backward: Scores, forward: list[float | None]) -> Scores:
    """`forward` has a value for each text and view, text by text."""
    scores, values = {}, iter(forward)
    for text, value in backward.items():
        terms = list(islice(values, len(forward) // len(backward)))
        known = [term for term in terms if term is not None]
        if len(known) == len(terms):
            scores[text] = round((2 * value + known[0] + fmean(known[1:] or known)) / 4, 6)
    return scores


def _ranked(pool: list[Candidate], scores: Scores) -> list[Candidate]:
    """A runner-up is listed only if it brought a text to the shortlist."""
    listed = [candidate for candidate in pool if not candidate.is_runner_up]
    for candidate in _least_flagged(pool):
        is_new = not any(
            other.text == candidate.text and other.flags == candidate.flags for other in listed
        )
        if is_new and candidate.text in scores:
            listed.append(candidate)
    for candidate in listed:
        candidate.score = scores.get(candidate.text)
    return sorted(listed, key=lambda each: (len(each.flags), -scores.get(each.text, -math.inf)))


def _grouped(job: Job, groups: list[list[tuple[View, View]]]) -> list[list[float | None]]:
    values = iter(likelihoods(job, [pair for group in groups for pair in group]))
    return [list(islice(values, len(group))) for group in groups]
