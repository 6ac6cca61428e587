"""The default: many candidates from the one model, judged by that model and by the guards."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ...core.records import DIRECT, Candidate, Sentence, SentenceResult, merge_flags
from ...core.score_weights import HIGH_WEIGHTS, USUAL_WEIGHTS, ScoreWeights
from ...core.strategy import Strategy, failed
from ...methods.confidence import confidence
from ...runtime.cards import card_for
from ..stages.features import learnt_weights
from ..stages.handicap import least_flagged
from ..stages.job import Job
from .consensus import by_consensus
from .gathering import Gathered, along, as_usual, chosen_pivots, is_faulty, pivots_among, widely
from .judging import NARROW, WIDE, Breadth, judge

SURE_LEAD = 0.05
"""By this much a beam's best must lead its second, for `low` to stop at one path."""
SURE_LEAD_IF_DISTILLED = 0.02
"""Such a model has learnt most of what another path would add."""


class Effort(NamedTuple):
    gather: Callable[[Job, list[Sentence]], list[Gathered]]
    breadth: Breadth
    weights: ScoreWeights


def _cheapest_paths(job: Job) -> list[str]:
    return [*([DIRECT] if job.direct.can_take(DIRECT) else []), *chosen_pivots(job)]


def _along_two_paths(job: Job, sentences: list[Sentence]) -> list[Gathered]:
    return along(job, sentences, _cheapest_paths(job)[:2])


EFFORTS = {
    "low": Effort(_along_two_paths, NARROW, USUAL_WEIGHTS),
    "normal": Effort(as_usual, NARROW, USUAL_WEIGHTS),
    "high": Effort(widely, WIDE, HIGH_WEIGHTS),
}


def auto(job: Job) -> Strategy:
    job.require_model()
    job.direct.require_paths([DIRECT] if job.direct.can_take(DIRECT) else [])
    learnt = learnt_weights(job)

    def at(name: str) -> Strategy:
        return partial(_judged, job, EFFORTS[name], learnt)

    if job.settings.effort != "low":
        return at(job.settings.effort)

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        results = _where_one_path_is_enough(job, sentences)
        # Two candidates cannot outvote each other, so a second path needs scores.
        if job.can_score(chosen_pivots(job)):
            places = [i for i, one in enumerate(sentences) if i not in results and not one.views]
            found = zip(places, at("low")([sentences[place] for place in places]), strict=True)
            results |= {place: result for place, result in found if not is_faulty(result)}
        places = [place for place in range(len(sentences)) if place not in results]
        results.update(zip(places, at("normal")([sentences[i] for i in places]), strict=True))
        return [results[place] for place in range(len(sentences))]

    return translate


def _judged(
    job: Job, effort: Effort, learnt: ScoreWeights | None, sentences: list[Sentence]
) -> list[SentenceResult]:
    gathered = effort.gather(job, sentences)
    if job.can_score(chosen_pivots(job)):
        ranked = judge(job, gathered, effort.breadth, effort.weights, learnt)
    else:
        ranked = [by_consensus(job.settings, one.pool + one.extras) for one in gathered]
    return list(map(_result, gathered, ranked))


def _where_one_path_is_enough(job: Job, sentences: list[Sentence]) -> dict[int, SentenceResult]:
    """By place. A person's translation into a pivot is always worth the usual effort."""
    name = job.settings.direct_model
    card = name and card_for(job.run, name, job.direction)
    lead = SURE_LEAD_IF_DISTILLED if card and card.method == "distil" else SURE_LEAD
    places = [place for place, sentence in enumerate(sentences) if not sentence.views]
    gathered = along(job, [sentences[place] for place in places], _cheapest_paths(job)[:1])
    results = {}
    for place, one in zip(places, gathered, strict=True):
        if _is_sure(one.pool, lead) and one.pool[0] in least_flagged(job.settings, one.pool):
            score = one.pool[0].score
            ranked = by_consensus(job.settings, one.pool) if score is None else one.pool[:1]
            results[place] = _result(one, ranked, beam_score=score)
    return results


def _is_sure(beam: list[Candidate], lead: float) -> bool:
    if not beam or is_faulty(beam[0]):
        return False
    if beam[0].score is None:  # A server gives one text, so the guards are all that there is.
        return True
    return len(beam) > 1 and beam[0].score - (beam[1].score or 0.0) >= lead


def _result(
    gathered: Gathered, ranked: list[Candidate], beam_score: float | None = None
) -> SentenceResult:
    source, views = gathered.sentence.text, gathered.views
    if not ranked:
        return failed(source)
    best, trust = ranked[0], 0.0
    if best.score is not None:
        hop_score = next((view.score for view in pivots_among(views).values()), beam_score)
        texts = [candidate.text for candidate in gathered.pool]
        trust = confidence(source, best.text, texts, best.score, hop_score)
        trust = round(trust / 2 if is_faulty(best) else trust, 4)
    flags = merge_flags(best.flags, ["failed"] if best.score is None else [])
    return SentenceResult(source, best.text, best.path, flags, ranked, trust, [*views.values()])
