"""PivotE's LLM merger (Oh, Noh and Jung), and its baseline: the same LLM without candidates."""

from ...core.prompts import MERGE_PROMPT, TRANSLATE_PROMPT
from ...core.records import Candidate, Failure, Json, Row, Sentence, SentenceResult
from ...core.strategy import Strategy, failed
from ...methods.llm.disagreement import differ_materially
from ..stages.candidates import prompt_input
from ..stages.job import Job
from ..stages.llm import Llm, llm_recipe, prompt_for, usable_text
from ..stages.merge import Merge, merging_strategy
from .trained import local_llm


def llm(job: Job) -> Strategy:
    merge = _cleaned_replies(job, prompt_for(job, MERGE_PROMPT), temperature=0.0)

    def is_worth_sending(ranked: list[Candidate]) -> bool:
        if job.settings.llm_when == "always" or ranked[0].flags or len(ranked) == 1:
            return True
        return differ_materially([each.text for each in ranked[: max(job.settings.top_k, 2)]])

    return merging_strategy(
        job, merge, lambda row: ["llm_fallback"], is_worth_sending, prompts=True
    )


def llm_direct(job: Job) -> Strategy:
    ask = _cleaned_replies(job, prompt_for(job, TRANSLATE_PROMPT), job.settings.temperature)

    def result(sentence: Sentence, row: Row) -> SentenceResult:
        if isinstance(row, Failure):
            return failed(sentence.text)
        flags = job.flags(sentence.text, row["text"])
        candidate = Candidate("llm-direct", row["text"], flags=flags)
        return SentenceResult(sentence.text, candidate.text, candidate.path, flags[:], [candidate])

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        rows = ask([prompt_input(job, sentence) for sentence in sentences])
        return list(map(result, sentences, rows))

    return translate


def _cleaned_replies(job: Job, prompt: str, temperature: float) -> Merge:
    if job.settings.merger_model:
        ask = local_llm(job, prompt, temperature)
    else:
        ask = Llm(job, llm_recipe(job.settings, job.settings.llm_model, prompt, temperature)).ask

    def clean(item: Json, row: Row) -> Row:
        text = usable_text(job, row, item)
        return Failure("no usable reply") if text is None else {"text": text, "flags": []}

    return lambda inputs: list(map(clean, inputs, ask(inputs)))
