"""One path, or several combined token by token (Mohammadshahi, Vamvas and Sennrich, 2024)."""

from functools import partial

from ...core.errors import InputError
from ...core.languages import resolve_language
from ...core.records import DIRECT, Candidate, Sentence, SentenceResult
from ...core.strategy import Strategy, failed
from ..needs import (
    Needs,
    require_direct,
    require_ensemble,
    require_paths,
)
from ..plan import Plan
from ..stages.candidates import note_lone_view
from ..stages.generate import ensemble_candidates, path_candidates, views_of
from ..stages.handicap import flags_decide, handicap


def direct(plan: Plan) -> tuple[Strategy, Needs]:
    return _single_path(plan.direct, DIRECT), require_direct(plan)


def pivot(plan: Plan) -> tuple[Strategy, Needs]:
    language = resolve_language(plan.settings.strategy.removeprefix("pivot:"))
    if language in (plan.source, plan.target):
        raise InputError(
            f"The pivot {language} is the source or the target. Name a third language, "
            "or use the strategy `direct`."
        )
    return _single_path(plan, language), require_paths(plan, [language])


def ensemble(plan: Plan) -> tuple[Strategy, Needs]:
    rule, paths, more = plan.settings.strategy, plan.paths, _runners_up(plan)

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        texts = [sentence.text for sentence in sentences]
        note_lone_view(plan, rule, paths)
        views = views_of(plan, sentences, paths)
        # With a view missing it would be another system's result.
        whole = [sentence if len(sentence) == len(paths) else {} for sentence in views]
        beams = ensemble_candidates(plan, texts, whole, rule, more)
        results = list(map(partial(_first_clean, plan), texts, beams))
        for result, sentence in zip(results, whole, strict=True):
            result.views = list(sentence.values())
        if plan.settings.explain:
            for result, own in zip(results, path_candidates(plan, texts, whole), strict=True):
                result.candidates[:0] = own
        return results

    return translate, require_ensemble(plan, rule, paths)


def _single_path(plan: Plan, path: str) -> Strategy:
    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        texts = [sentence.text for sentence in sentences]
        beams = path_candidates(plan, texts, views_of(plan, sentences, [path]), _runners_up(plan))
        return list(map(partial(_first_clean, plan), texts, beams))

    return translate


def _runners_up(plan: Plan) -> int:
    """Enforced guards need something else to choose: the rest of the beam."""
    return plan.settings.beam if flags_decide(plan.settings) else 0


def _first_clean(plan: Plan, source: str, beam: list[Candidate]) -> SentenceResult:
    """The runners-up below the chosen text played no part, so they are not listed."""
    if not beam:
        return failed(source)
    best = min(beam, key=lambda candidate: handicap(plan.settings, candidate.flags))
    listed = beam[: beam.index(best) + 1]
    return SentenceResult(source, best.text, best.path, list(best.flags), listed)
