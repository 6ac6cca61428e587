"""The check of meaning, which surrounds every strategy.

Judging a text takes a model's time, so at first only each sentence's winner is judged, with any
candidate or view that disagrees with it. If one proves unfaithful, the strategy runs again for that
sentence, with a plan that flags the text. The flag then counts wherever flags do, and all that was
computed before comes from the cache.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from ... import guards
from ...core.families import family_named
from ...core.records import Sentence, SentenceResult, View, merge_flags
from ...core.settings import Settings
from ...core.strategy import Strategy, failed
from ...models.llm.refusals import sounds_like_refusal
from ..needs import Needs
from ..plan import Plan
from ..stages.judges import Judges
from ..stages.meaning import Judge, Pair, Verdict
from .gathering import is_faulty
from .likeness import likenesses

# Unrelated sentences rarely reach this chrF.
_RELATED_CHRF = 25.0

Prepare = Callable[[Plan], tuple[Strategy, Needs]]
Verdicts = dict[Pair, Verdict | None]


def with_meaning_checked(plan: Plan, prepare: Prepare) -> tuple[Strategy, Needs]:
    strategy, needs = prepare(plan)
    judges = Judges(plan, needs.in_use(plan))
    is_by_llm = plan.settings.strategy == "llm-direct" or any(
        family_named(own.facts.family).prompting for own in needs.models
    )

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        results, verdicts = strategy(sentences), {}
        if judge := judges.chosen:
            verdicts = _settle(plan, prepare, judge, sentences, results)
        plan.workspace.extras.setdefault("meaning", {})[plan.direction] = judge and judge.name
        if plan.settings.dry_run:
            return results
        if plan.settings.min_confidence and not judge and plan.settings.strategy != "auto":
            plan.workspace.note("--min-confidence has no effect, as nothing gives a confidence.")
        for place, result in enumerate(results):
            verdict = verdicts.get((result.source, result.translation))
            apply_verdict(result, verdict)
            if is_by_llm:
                results[place] = _unless_no_translation(plan, result, verdict)
            flag_if_doubtful(results[place], plan.settings)
        return results

    return translate, needs


def apply_verdict(result: SentenceResult, verdict: Verdict | None) -> None:
    """Give the result the verdict's flag and confidence. A fault halves the confidence."""
    if verdict is None:
        return
    result.flags = merge_flags(result.flags, ["unfaithful"] if verdict.is_unfaithful else [])
    confidence = verdict.confidence / (2 if is_faulty(result) else 1)
    if result.confidence is not None:  # `auto` also knows how far its candidates agree.
        confidence = math.sqrt(confidence * result.confidence)
    result.confidence = round(confidence, 4)


def flag_if_doubtful(result: SentenceResult, settings: Settings) -> None:
    least = settings.min_confidence
    if least and result.confidence is not None and result.confidence < least:
        result.flags = merge_flags(result.flags, ["low_confidence"])


def _settle(
    plan: Plan,
    prepare: Prepare,
    judge: Judge,
    sentences: list[Sentence],
    results: list[SentenceResult],
) -> Verdicts:
    """Replace `results` until no more of their texts prove unfaithful."""
    verdicts: Verdicts = {}
    places = list(range(len(sentences)))
    while True:
        _judge_results(judge, [(sentences[place], results[place]) for place in places], verdicts)
        found = frozenset(pair for pair, one in verdicts.items() if one and one.is_unfaithful)
        sources = {source for source, _ in found - plan.unfaithful}
        places = [place for place in places if sentences[place].text in sources]
        if not places or plan.settings.dry_run:
            return verdicts
        plan = replace(plan, unfaithful=found)
        again, _ = prepare(plan)
        for place, result in zip(places, again([sentences[p] for p in places]), strict=True):
            results[place] = result


def _judge_results(
    judge: Judge, outcomes: list[tuple[Sentence, SentenceResult]], verdicts: Verdicts
) -> None:
    def judge_new(pairs: list[Pair], language: str = judge.plan.target) -> None:
        new = [pair for pair in dict.fromkeys(pairs) if pair not in verdicts]
        verdicts.update(zip(new, judge.verdicts(new, language), strict=True))

    outcomes = [(sentence, one) for sentence, one in outcomes if one.chosen != "source"]
    judge_new([(result.source, result.translation) for _, result in outcomes])
    candidates: list[Pair] = []
    doubted: list[tuple[Pair, View]] = []
    others: list[tuple[Pair, View]] = []
    for sentence, result in outcomes:
        if verdict := verdicts[winner := (result.source, result.translation)]:
            candidates += _rivals(result, verdict)
            views = _machine_views(judge.plan, sentence, result)
            (doubted if verdict.is_unfaithful else others).extend((winner, one) for one in views)
    judge_new(candidates)
    if judge.plan.settings.dry_run:
        return
    doubts = judge.doubted_views([winner for winner, _ in others], [view for _, view in others])
    doubted += [one for one, is_doubted in zip(others, doubts, strict=True) if is_doubted]
    by_language: dict[str, list[Pair]] = defaultdict(list)
    for (source, _), view in doubted:
        by_language[view.language].append((source, view.text))
    for language, pairs in by_language.items():
        judge_new(pairs, language)


def _rivals(result: SentenceResult, verdict: Verdict) -> list[Pair]:
    """The candidates to judge: all if the winner is unfaithful, or else those unlike it."""
    texts = [one.text for one in result.candidates if one.text != result.translation]
    if texts and not verdict.is_unfaithful:
        values = likenesses(result.translation, texts)
        texts = [text for text, one in zip(texts, values, strict=True) if one < _RELATED_CHRF]
    return [(result.source, text) for text in texts]


def _machine_views(plan: Plan, sentence: Sentence, result: SentenceResult) -> Iterator[View]:
    """The pivots' views, without people's translations and those that are known to be faulty."""
    trusted = {plan.source, *(view.language for view in sentence.views)}
    return (view for view in result.views if view.language not in trusted and not is_faulty(view))


def _unless_no_translation(
    plan: Plan, result: SentenceResult, verdict: Verdict | None
) -> SentenceResult:
    """An LLM's answer or refusal never takes the source's place. It stays among the candidates."""
    if result.chosen == "source":
        return result
    is_answer = "unfaithful" in guards.check(
        result.source, plan.source, result.translation, plan.target
    )
    if is_answer or (verdict and verdict.is_unrelated):
        kept = {"candidates": result.candidates, "views": result.views, "confidence": 0.0}
        return replace(failed(result.source), flags=["unfaithful", "failed"], **kept)
    # With no judge, the wording is all there is to go by. The source may say just that, though.
    if verdict is None and sounds_like_refusal(result.translation):
        result.flags = merge_flags(result.flags, ["unfaithful"])
    return result
