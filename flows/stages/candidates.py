"""Where a sentence's candidates come from: paths, token-level ensembles, LLMs, or other systems."""

from collections.abc import Callable
from dataclasses import dataclass

from ...core.errors import InputError
from ...core.prompts import TRANSLATE_PROMPT
from ...core.records import DIRECT, Candidate, Failure, Json, Sentence
from ...methods.llm.replies import read_reply
from .generate import ensemble_candidates, path_candidates, views_of
from .job import Job
from .llm import Llm, llm_recipe
from .paths import paths_of

Pools = list[list[Candidate]]
"""The candidates of each sentence."""
Gather = Callable[[list[Sentence]], Pools]

PIVOTS, LLM = "pivots", "llm"
RULES = ("multiavg", "maxens", "logavg", "multiavg-raw", "maxens-raw")


@dataclass(frozen=True, slots=True)
class Offered(Sentence):
    """A sentence that other systems have translated: `offers` holds each one's name and text."""

    offers: tuple[tuple[str, str], ...] = ()


class CombineJob(Job):
    """A job whose sentences are `Offered`, so that the translation model adds no candidate."""


def prepare_candidates(job: Job) -> Gather:
    """Path order: direct, the pivots, the ensembles, then the LLMs' samples."""
    origins = job.settings.candidates
    known = (DIRECT, PIVOTS, *RULES, LLM)
    if not origins or not set(origins) <= set(known):
        raise InputError(
            f"--candidates takes one or more of {', '.join(known)}, not {','.join(origins)!r}. "
            "Name pivot languages with --pivots."
        )
    gatherers: list[Gather] = []
    if isinstance(job, CombineJob):
        gatherers.append(lambda sentences: [_offers(job, sentence) for sentence in sentences])
    elif set(origins) != {LLM}:
        gatherers.append(_from_the_model(job))
    if LLM in origins or job.settings.samples or job.settings.sample_models:
        gatherers += _from_llms(job)

    def gather(sentences: list[Sentence]) -> Pools:
        return _joined([gatherer(sentences) for gatherer in gatherers])

    return gather


def all_views(job: Job) -> list[str]:
    """The source and each pivot. `combine` translates into pivots only if they are named."""
    if isinstance(job, CombineJob) and job.settings.pivots is None:
        return [DIRECT]
    return list(dict.fromkeys([DIRECT, *paths_of(job)]))


def merge_input(job: Job, source: str, candidates: list[Candidate] | None = None) -> Json:
    texts = {} if candidates is None else {"candidates": [each.text for each in candidates]}
    return {"source": [job.source, source], "target": job.target, **texts}


def _offers(job: Job, sentence: Sentence) -> list[Candidate]:
    assert isinstance(sentence, Offered)
    texts = {text for _, text in sentence.offers}
    flags = {text: job.flags(sentence.text, text) for text in texts}
    return [Candidate(name, text, flags=list(flags[text])) for name, text in sentence.offers]


def _from_the_model(job: Job) -> Gather:
    job.require_model()
    origins, direct_job = job.settings.candidates, job.direct
    rules = [origin for origin in dict.fromkeys(origins) if origin in RULES]

    def gather(sentences: list[Sentence]) -> Pools:
        texts = [sentence.text for sentence in sentences]
        paths = paths_of(job) if PIVOTS in origins else []
        pivots = [path for path in paths if path != DIRECT]
        parts: list[Pools] = []
        if DIRECT in origins or DIRECT in paths:
            parts.append(path_candidates(direct_job, texts, views_of(job, texts, [DIRECT])))
        parts.append(path_candidates(job, texts, views_of(job, texts, pivots)))
        views = views_of(job, texts, all_views(job)) if rules else []
        return _joined(parts + [ensemble_candidates(job, texts, views, rule) for rule in rules])

    return gather


def _from_llms(job: Job) -> list[Gather]:
    settings = job.settings
    samples = max(settings.samples, 1)
    gatherers = []
    for model in settings.sample_models or [settings.llm_model]:
        recipe = llm_recipe(settings, model, TRANSLATE_PROMPT, settings.temperature)
        for sample in range(samples):
            path = f"llm:{recipe.model}" + (f"#{sample + 1}" if samples > 1 else "")
            llm = Llm(job, recipe.model_copy(update={"sample": sample}))
            gatherers.append(_from_llm(job, llm, path))
    return gatherers


def _from_llm(job: Job, llm: Llm, path: str) -> Gather:
    def gather(sentences: list[Sentence]) -> Pools:
        inputs = [merge_input(job, sentence.text) for sentence in sentences]
        pools: Pools = []
        for sentence, item, row in zip(sentences, inputs, llm.ask(inputs), strict=True):
            text = None if isinstance(row, Failure) else read_reply(row, item).text
            pools.append(
                [Candidate(path, text, flags=job.flags(sentence.text, text))] if text else []
            )
        return pools

    return gather


def _joined(parts: list[Pools]) -> Pools:
    return [[each for pool in pools for each in pool] for pools in zip(*parts, strict=True)]
