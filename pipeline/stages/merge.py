"""From ranked candidates and a merger's rows to each sentence's result."""

from collections.abc import Callable

from ...core.languages import arrow
from ...core.merging_recipes import MergeRecipe
from ...core.records import (
    Candidate,
    Failure,
    Flag,
    Json,
    Row,
    Sentence,
    SentenceResult,
    merge_flags,
)
from ...core.stages import MERGE
from ...core.strategy import Strategy, failed
from ..cache import Dispatch
from ..needs import Needs
from ..plan import Plan
from .candidates import merge_input, prompt_input
from .handicap import handicap
from .rank import prepare_ranked

Merge = Callable[[list[Json]], list[Row]]
"""Inputs of `MergeRecipe` to rows of `{"text", "flags"}`."""


def stored_merges(plan: Plan, recipe: MergeRecipe, chunk_size: int) -> Merge:
    label = f"{recipe.method} {arrow(plan.source, plan.target)}"
    dispatch = Dispatch(label, chunk_size, runtime=plan.runtime, stand_in=_stand_in)
    return lambda inputs: plan.workspace.cache.rows(MERGE, recipe, inputs, dispatch)


def _failed_if_not_computed(row: Row) -> list[Flag]:
    return ["failed"] if isinstance(row, Failure) else []


def merging_strategy(
    plan: Plan,
    merge: Merge,
    fallback_flags: Callable[[Row], list[Flag]] = _failed_if_not_computed,
    is_worth_merging: Callable[[list[Candidate]], bool] = bool,
    *,
    prompts: bool = False,
) -> tuple[Strategy, Needs]:
    """Rank, and merge the top k. Where that gives nothing usable, the best candidate stands.

    A merger that `prompts` an LLM is also given the sentence's examples and terms.
    """
    (ranked, needs), top_k = prepare_ranked(plan), plan.settings.top_k

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        pools = ranked(sentences)
        results = list(map(first_candidate, sentences, pools))
        wanted = [
            (sentence, result)
            for sentence, result in zip(sentences, results, strict=True)
            if "failed" not in result.flags and is_worth_merging(result.candidates)
        ]
        inputs = [
            prompt_input(plan, sentence, result.candidates[:top_k])
            if prompts
            else merge_input(plan, sentence.text, result.candidates[:top_k])
            for sentence, result in wanted
        ]
        for (_, result), row in zip(wanted, merge(inputs), strict=True):
            if isinstance(row, Failure) or not adopt(plan, result, row["text"], row["flags"]):
                result.flags = merge_flags(result.flags, fallback_flags(row))
        return results

    return translate, needs


def first_candidate(sentence: Sentence, ranked: list[Candidate]) -> SentenceResult:
    """If no candidate could be scored, the first is only a stopgap, and is flagged `failed`."""
    if not ranked:
        return failed(sentence.text)
    best = ranked[0]
    unscored: list[Flag] = ["failed"] if best.score is None else []
    flags = merge_flags(best.flags, unscored)
    return SentenceResult(sentence.text, best.text, best.path, flags, ranked)


def adopt(plan: Plan, result: SentenceResult, text: str, known_flags: list[Flag]) -> bool:
    """Put a merger's text in the best candidate's place, unless it is empty or has more flags.

    It must also hold as many of the glossary's terms.
    """
    flags = plan.flags(result.source, text, known_flags)
    if not text.strip() or handicap(plan.settings, flags) > handicap(plan.settings, result.flags):
        return False
    if plan.lost_terms(result.source, text) > plan.lost_terms(result.source, result.translation):
        return False
    result.translation, result.chosen, result.flags = text, plan.settings.strategy, flags
    return True


def _stand_in(item: Json) -> Json:
    candidates = item["candidates"]
    return {"text": candidates[0], "flags": [], "utilities": [0.0] * len(candidates)}
