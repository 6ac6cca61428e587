"""PivotE's LLM merger (Oh, Noh and Jung), and its baseline: the same LLM without candidates."""

from ...core.prompts import MERGE_PROMPT, TRANSLATE_PROMPT
from ...core.records import Candidate, Failure, Json, Row, Sentence, SentenceResult
from ...core.strategy import Strategy, failed
from ...models.llm.disagreement import differ_materially
from ..needs import Needs
from ..plan import Plan
from ..stages.candidates import prompt_input
from ..stages.llm import Llm, llm_recipe, prompt_for, usable_text
from ..stages.merge import Merge, merging_strategy
from .trained import local_llm


def llm(plan: Plan) -> tuple[Strategy, Needs]:
    merge, needs = _cleaned_replies(plan, prompt_for(plan, MERGE_PROMPT), temperature=0.0)

    def is_worth_sending(ranked: list[Candidate]) -> bool:
        if plan.settings.llm_when == "always" or ranked[0].flags or len(ranked) == 1:
            return True
        return differ_materially([each.text for each in ranked[: max(plan.settings.top_k, 2)]])

    strategy, of_ranking = merging_strategy(
        plan, merge, lambda row: ["llm_fallback"], is_worth_sending, prompts=True
    )
    return strategy, needs | of_ranking


def llm_direct(plan: Plan) -> tuple[Strategy, Needs]:
    ask, needs = _cleaned_replies(
        plan, prompt_for(plan, TRANSLATE_PROMPT), plan.settings.temperature
    )

    def result(sentence: Sentence, row: Row) -> SentenceResult:
        if isinstance(row, Failure):
            return failed(sentence.text)
        flags = plan.flags(sentence.text, row["text"])
        candidate = Candidate("llm-direct", row["text"], flags=flags)
        return SentenceResult(sentence.text, candidate.text, candidate.path, flags[:], [candidate])

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        rows = ask([prompt_input(plan, sentence) for sentence in sentences])
        return list(map(result, sentences, rows))

    return translate, needs


def _cleaned_replies(plan: Plan, prompt: str, temperature: float) -> tuple[Merge, Needs]:
    if plan.settings.merger_model:
        ask, needs = local_llm(plan, prompt, temperature)
    else:
        needs = Needs(examples=True)
        ask = Llm(plan, llm_recipe(plan.settings, plan.settings.llm_model, prompt, temperature)).ask

    def clean(item: Json, row: Row) -> Row:
        text = usable_text(plan, row, item)
        return Failure("no usable reply") if text is None else {"text": text, "flags": []}

    return lambda inputs: list(map(clean, inputs, ask(inputs))), needs
