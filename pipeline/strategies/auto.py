"""The default: many candidates from the one model, judged by that model and by the guards."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ...core.records import DIRECT, Candidate, Sentence, SentenceResult, merge_flags
from ...core.score_weights import HIGH_WEIGHTS, USUAL_WEIGHTS, Coefficients
from ...core.strategy import Strategy, failed
from ..cards import card_for
from ..needs import (
    Needs,
    require_usual_paths,
)
from ..plan import Plan
from ..stages.features import learnt_weights
from ..stages.handicap import least_flagged
from .confidence import confidence
from .consensus import by_consensus
from .gathering import Gathered, along, as_usual, chosen_pivots, is_faulty, pivots_among, widely
from .judging import NARROW, WIDE, Breadth, judge

SURE_LEAD = 0.05
"""By this much a beam's best must lead its second, for `low` to stop at one path."""
SURE_LEAD_IF_DISTILLED = 0.02
"""Such a model has learnt most of what another path would add."""


class Effort(NamedTuple):
    gather: Callable[[Plan, list[Sentence]], list[Gathered]]
    breadth: Breadth
    weights: Coefficients


def _cheapest_paths(plan: Plan) -> list[str]:
    return [*([DIRECT] if plan.direct.can_take(DIRECT) else []), *chosen_pivots(plan)]


def _along_two_paths(plan: Plan, sentences: list[Sentence]) -> list[Gathered]:
    return along(plan, sentences, _cheapest_paths(plan)[:2])


EFFORTS = {
    "low": Effort(_along_two_paths, NARROW, USUAL_WEIGHTS),
    "normal": Effort(as_usual, NARROW, USUAL_WEIGHTS),
    "high": Effort(widely, WIDE, HIGH_WEIGHTS),
}


def auto(plan: Plan) -> tuple[Strategy, Needs]:
    needs = require_usual_paths(plan) | Needs(pivots=True)
    learnt = learnt_weights(plan)

    def at(name: str) -> Strategy:
        return partial(_judged, plan, EFFORTS[name], learnt)

    if plan.settings.effort != "low":
        return at(plan.settings.effort), needs

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        results = _where_one_path_is_enough(plan, sentences)
        # Two candidates cannot outvote each other, so a second path needs scores.
        if plan.can_score(chosen_pivots(plan)):
            places = [i for i, one in enumerate(sentences) if i not in results and not one.views]
            found = zip(places, at("low")([sentences[place] for place in places]), strict=True)
            results |= {place: result for place, result in found if not is_faulty(result)}
        places = [place for place in range(len(sentences)) if place not in results]
        results.update(zip(places, at("normal")([sentences[i] for i in places]), strict=True))
        return [results[place] for place in range(len(sentences))]

    return translate, needs


def _judged(
    plan: Plan, effort: Effort, learnt: Coefficients | None, sentences: list[Sentence]
) -> list[SentenceResult]:
    gathered = effort.gather(plan, sentences)
    if plan.can_score(chosen_pivots(plan)):
        ranked = judge(plan, gathered, effort.breadth, effort.weights, learnt)
    else:
        ranked = [by_consensus(plan.settings, one.pool + one.extras) for one in gathered]
    return list(map(_result, gathered, ranked))


def _where_one_path_is_enough(plan: Plan, sentences: list[Sentence]) -> dict[int, SentenceResult]:
    """By place. A person's translation into a pivot is always worth the usual effort."""
    name = plan.settings.direct_model
    card = name and card_for(plan.workspace, name, plan.direction)
    lead = SURE_LEAD_IF_DISTILLED if card and card.method == "distil" else SURE_LEAD
    places = [place for place, sentence in enumerate(sentences) if not sentence.views]
    gathered = along(plan, [sentences[place] for place in places], _cheapest_paths(plan)[:1])
    results = {}
    for place, one in zip(places, gathered, strict=True):
        is_sure = _is_sure(one.pool, lead, has_rivals=plan.settings.beam > 1)
        if is_sure and one.pool[0] in least_flagged(plan.settings, one.pool):
            score = one.pool[0].score
            ranked = by_consensus(plan.settings, one.pool) if score is None else one.pool[:1]
            results[place] = _result(one, ranked, beam_score=score)
    return results


def _is_sure(beam: list[Candidate], lead: float, has_rivals: bool) -> bool:
    if not beam or is_faulty(beam[0]):
        return False
    if beam[0].score is None:  # A server gives one text, so the guards are all that there is.
        return True
    # A beam with one text has dropped all others as too far behind, unless it never had room.
    return beam[0].score - (beam[1].score or 0.0) >= lead if len(beam) > 1 else has_rivals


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
