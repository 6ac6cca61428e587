"""Where a sentence's candidates come from: paths, ensembles, samples, LLMs, or other systems."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.errors import InputError
from ...core.merging_recipes import LlmRecipe
from ...core.prompts import TRANSLATE_PROMPT
from ...core.records import DIRECT, Candidate, Json, Sentence
from ...core.settings import Settings
from ...core.settings.merging import split_server
from ...core.terms import with_terms
from ...methods.llm.server import OPENAI_URL
from ...runtime.cards import card_for
from ...storage.documents import read_lines
from .generate import ensemble_candidates, path_candidates, sampled_candidates, views_of
from .job import Job
from .llm import Llm, llm_recipe, main_url, prompt_for, usable_text
from .paths import paths_of

Pools = list[list[Candidate]]
"""The candidates of each sentence."""
Gather = Callable[[list[Sentence]], Pools]

PIVOTS, SAMPLED, LLM = "pivots", "sampled", "llm"
DEFAULT_SAMPLES = 16
LOCAL = "@local"
"""After a model in `--sample-models` that would otherwise be a name on the LLM's server."""
RULES = ("multiavg", "maxens", "logavg", "multiavg-raw", "maxens-raw")


@dataclass(frozen=True, slots=True)
class Offered(Sentence):
    """A sentence that other systems have translated: `offers` holds each one's name and text."""

    offers: tuple[tuple[str, str], ...] = ()


class CombineJob(Job):
    """A job whose sentences are `Offered`, so that the translation model adds no candidate."""


def prepare_candidates(job: Job) -> Gather:
    """Path order: direct, the pivots, the ensembles, the model's samples, then the LLMs'."""
    origins = job.settings.candidates
    known = (DIRECT, PIVOTS, *RULES, SAMPLED, LLM)
    if not origins or not set(origins) <= set(known):
        raise InputError(
            f"--candidates takes one or more of {', '.join(known)}, not {','.join(origins)!r}. "
            "Name pivot languages with --pivots."
        )
    gatherers: list[Gather] = []
    if isinstance(job, CombineJob):
        gatherers.append(lambda sentences: [_offers(job, sentence) for sentence in sentences])
    elif set(origins) - {SAMPLED, LLM}:
        gatherers.append(_from_the_model(job))
    if SAMPLED in origins:
        gatherers.append(_sampled(job))
    gatherers += [_from_llm(job, model) for model in sampled_llms(job.settings)]

    def gather(sentences: list[Sentence]) -> Pools:
        return _joined([gatherer(sentences) for gatherer in gatherers])

    return gather


def sampled_llms(settings: Settings) -> list[str | None]:
    """The LLMs whose own translations are candidates. None is one that was not named."""
    origins = settings.candidates
    is_wanted = LLM in origins or (settings.samples and SAMPLED not in origins)
    return list(settings.sample_models or ([settings.llm_model] if is_wanted else []))


def is_local(settings: Settings, model: str) -> bool:
    """A server of one's own often names its model by the folder, which then means that server's."""
    is_folder = model.startswith((".", "~", "/")) or Path(model).is_dir()
    has_server = split_server(model)[1] or main_url(settings) != OPENAI_URL
    return model.endswith(LOCAL) or (is_folder and not has_server)


def all_views(job: Job) -> list[str]:
    """The source and each pivot. `combine` translates into pivots only if they are named."""
    if isinstance(job, CombineJob) and job.settings.pivots is None:
        return [DIRECT]
    return list(dict.fromkeys([DIRECT, *paths_of(job)]))


def merge_input(job: Job, source: str, candidates: list[Candidate] | None = None) -> Json:
    texts = {} if candidates is None else {"candidates": [each.text for each in candidates]}
    return {"source": [job.source, source], "target": job.target, **texts}


def prompt_input(job: Job, sentence: Sentence, candidates: list[Candidate] | None = None) -> Json:
    examples = [list(pair) for pair in sentence.examples]
    item = with_terms(merge_input(job, sentence.text, candidates), job.terms(sentence.text))
    return item | {"examples": examples} if examples else item


def _offers(job: Job, sentence: Sentence) -> list[Candidate]:
    assert isinstance(sentence, Offered)
    texts = {text for _, text in sentence.offers}
    flags = {text: job.flags(sentence.text, text) for text in texts}
    return [Candidate(name, text, flags=list(flags[text])) for name, text in sentence.offers]


def _from_the_model(job: Job) -> Gather:
    job.require_model()
    origins, direct_job, rules = job.settings.candidates, job.direct, _rules(job)

    def gather(sentences: list[Sentence]) -> Pools:
        texts = [sentence.text for sentence in sentences]
        paths = paths_of(job) if PIVOTS in origins else []
        pivots = [path for path in paths if path != DIRECT]
        parts: list[Pools] = []
        if DIRECT in origins or DIRECT in paths:
            parts.append(path_candidates(direct_job, texts, views_of(job, sentences, [DIRECT])))
        parts.append(path_candidates(job, texts, views_of(job, sentences, pivots)))
        views = views_of(job, sentences, all_views(job)) if rules else []
        for rule in rules:
            note_lone_view(job, rule, all_views(job))
        return _joined(parts + [ensemble_candidates(job, texts, views, rule) for rule in rules])

    return gather


def note_lone_view(job: Job, rule: str, paths: list[str]) -> None:
    if len(paths) == 1:
        job.run.note(
            f"`{rule}` has only one view for {job.direction} ({paths[0]}), so it combines nothing. "
            "Name more with --pivots, which also takes `direct`."
        )


def _rules(job: Job) -> list[str]:
    """A rule that was asked for must be possible. The default one may fall away."""
    rules = [origin for origin in dict.fromkeys(job.settings.candidates) if origin in RULES]
    paths = [DIRECT, *job.planned_paths()]
    if "candidates" not in job.settings.model_fields_set:
        return rules if job.joint_translator(map(job.language_of, paths)) else []
    for rule in rules:
        job.require_joint(rule, paths)
    return rules


def _sampled(job: Job) -> Gather:
    job.direct.require_paths([DIRECT])
    sampler = job.direct.translator(job.source, job.target)
    sampler.require_tokens("The origin `sampled`")
    samples = job.settings.samples or DEFAULT_SAMPLES
    return lambda sentences: sampled_candidates(sampler, _texts(sentences), SAMPLED, samples)


def _from_llm(job: Job, model: str | None) -> Gather:
    settings, samples = job.settings, max(job.settings.samples, 1)
    if model and settings.sample_models and is_local(settings, model):
        name = model.removesuffix(LOCAL)
        gather = _from_local_llm(job.with_model(name), f"llm:{Path(name).name}", samples)
    else:
        recipe = llm_recipe(settings, model, _sample_prompt(job), settings.temperature)
        name, gather = recipe.model, _from_served_llm(job, recipe, samples)
    all_equal = f"All {samples} samples of {name} are equal. Raise --temperature."
    if samples > 1 and not settings.temperature:
        job.run.note(f"At temperature 0, the {samples} samples of {name} will be equal. Raise it.")

    def checked(sentences: list[Sentence]) -> Pools:
        pools = gather(sentences)
        texts = [{each.text for each in pool} for pool in pools if len(pool) > 1]
        if settings.temperature and texts and all(len(own) == 1 for own in texts):
            job.run.note(all_equal)
        return pools

    return checked


def _from_local_llm(job: Job, path: str, samples: int) -> Gather:
    job.require_paths([DIRECT])
    card_for(job.run, job.settings.model, job.direction)  # Warns of another direction.

    def gather(sentences: list[Sentence]) -> Pools:
        texts = _texts(sentences)
        if temperature := job.settings.temperature:
            return sampled_candidates(job, texts, path, samples, temperature)
        pools = path_candidates(job, texts, views_of(job, sentences, [DIRECT]))
        return [[replace(each, path=path) for each in pool] for pool in pools]

    return gather


def _from_served_llm(job: Job, recipe: LlmRecipe, samples: int) -> Gather:
    llms = [Llm(job, recipe.model_copy(update={"sample": sample})) for sample in range(samples)]

    def gather(sentences: list[Sentence]) -> Pools:
        inputs = [prompt_input(job, sentence) for sentence in sentences]
        pools: Pools = [[] for _ in sentences]
        for number, llm in enumerate(llms, 1):
            path = f"llm:{recipe.model}" + (f"#{number}" if samples > 1 else "")
            for pool, item, row in zip(pools, inputs, llm.ask(inputs), strict=True):
                if text := usable_text(job, row, item):
                    pool.append(Candidate(path, text, flags=job.flags(item["source"][1], text)))
        return pools

    return gather


def _sample_prompt(job: Job) -> str:
    """`--llm-prompt`, unless it is the prompt with which an LLM merges the samples."""
    is_merging = job.settings.strategy == LLM or job.run.command.startswith("train")
    path = job.settings.llm_prompt
    if path and is_merging and "{candidates}" in "".join(read_lines(path)):
        return TRANSLATE_PROMPT
    return prompt_for(job, TRANSLATE_PROMPT)


def _texts(sentences: list[Sentence]) -> list[str]:
    return [sentence.text for sentence in sentences]


def _joined(parts: list[Pools]) -> Pools:
    return [[each for pool in pools for each in pool] for pools in zip(*parts, strict=True)]
