"""Where a sentence's candidates come from: paths, ensembles, samples, LLMs, or other systems."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from pathlib import Path

from ...core.errors import InputError
from ...core.merging_recipes import LlmRecipe
from ...core.prompts import TRANSLATE_PROMPT
from ...core.records import DIRECT, Candidate, Json, Sentence
from ...core.settings import Settings
from ...core.settings.merging import split_server
from ...core.terms import with_terms
from ...formats import read_lines
from ...models.llm.server import OPENAI_URL
from ..cards import card_for
from ..needs import (
    Needs,
    require_direct,
    require_ensemble,
    require_paths,
    require_tokens,
    require_usual_paths,
)
from ..plan import Plan
from .generate import ensemble_candidates, path_candidates, sampled_candidates, views_of
from .llm import Llm, llm_recipe, main_url, prompt_for, usable_text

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


def prepare_candidates(plan: Plan) -> tuple[Gather, Needs]:
    """Path order: direct, the pivots, the ensembles, the model's samples, then the LLMs'."""
    origins = plan.settings.candidates
    known = (DIRECT, PIVOTS, *RULES, SAMPLED, LLM)
    if not origins or not set(origins) <= set(known):
        raise InputError(
            f"--candidates takes one or more of {', '.join(known)}, not {','.join(origins)!r}. "
            "Name pivot languages with --pivots."
        )
    parts: list[tuple[Gather, Needs]] = []
    if plan.combines:
        parts.append((lambda sentences: [_offers(plan, each) for each in sentences], Needs()))
    elif set(origins) - {SAMPLED, LLM}:
        parts.append(_from_the_model(plan))
    if SAMPLED in origins:
        parts.append(_sampled(plan))
    parts += [_from_llm(plan, model) for model in sampled_llms(plan.settings)]

    def gather(sentences: list[Sentence]) -> Pools:
        return _joined([part(sentences) for part, _ in parts])

    return gather, reduce(or_, (needs for _, needs in parts), Needs())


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


def all_views(plan: Plan) -> list[str]:
    """The source and each pivot. `combine` translates into pivots only if they are named."""
    if plan.combines and plan.settings.pivots is None:
        return [DIRECT]
    return list(dict.fromkeys([DIRECT, *plan.paths]))


def merge_input(plan: Plan, source: str, candidates: list[Candidate] | None = None) -> Json:
    texts = {} if candidates is None else {"candidates": [each.text for each in candidates]}
    return {"source": [plan.source, source], "target": plan.target, **texts}


def prompt_input(plan: Plan, sentence: Sentence, candidates: list[Candidate] | None = None) -> Json:
    examples = [list(pair) for pair in sentence.examples]
    item = with_terms(merge_input(plan, sentence.text, candidates), plan.terms(sentence.text))
    item = plan.with_region(item, plan.target)
    return item | {"examples": examples} if examples else item


def _offers(plan: Plan, sentence: Sentence) -> list[Candidate]:
    assert isinstance(sentence, Offered)
    texts = {text for _, text in sentence.offers}
    flags = {text: plan.flags(sentence.text, text) for text in texts}
    return [Candidate(name, text, flags=list(flags[text])) for name, text in sentence.offers]


def _from_the_model(plan: Plan) -> tuple[Gather, Needs]:
    needs = require_usual_paths(plan)
    origins, rules = plan.settings.candidates, _rules(plan)

    def gather(sentences: list[Sentence]) -> Pools:
        texts = [sentence.text for sentence in sentences]
        paths = plan.paths if PIVOTS in origins else []
        pivots = [path for path in paths if path != DIRECT]
        parts: list[Pools] = []
        if DIRECT in origins or DIRECT in paths:
            parts.append(path_candidates(plan.direct, texts, views_of(plan, sentences, [DIRECT])))
        parts.append(path_candidates(plan, texts, views_of(plan, sentences, pivots)))
        views = views_of(plan, sentences, all_views(plan)) if rules else []
        for rule in rules:
            note_lone_view(plan, rule, all_views(plan))
        return _joined(parts + [ensemble_candidates(plan, texts, views, rule) for rule in rules])

    return gather, needs | Needs(pivots=PIVOTS in origins or bool(rules))


def note_lone_view(plan: Plan, rule: str, paths: list[str]) -> None:
    if len(paths) == 1:
        plan.workspace.note(
            f"`{rule}` has only one view for {plan.direction} ({paths[0]}), so it combines "
            "nothing. Name more with --pivots, which also takes `direct`."
        )


def _rules(plan: Plan) -> list[str]:
    """A rule that was asked for must be possible. The default one may fall away."""
    rules = [origin for origin in dict.fromkeys(plan.settings.candidates) if origin in RULES]
    paths = [DIRECT, *plan.pivots]
    if "candidates" not in plan.settings.model_fields_set:
        return rules if plan.for_ensemble(map(plan.language_of, paths)) else []
    for rule in rules:
        require_ensemble(plan, rule, paths)
    return rules


def _sampled(plan: Plan) -> tuple[Gather, Needs]:
    needs = require_direct(plan)
    sampler = plan.direct.for_hop(plan.source, plan.target)
    require_tokens(sampler, "The origin `sampled`")
    samples = plan.settings.samples or DEFAULT_SAMPLES
    return lambda sentences: sampled_candidates(sampler, _texts(sentences), SAMPLED, samples), needs


def _from_llm(plan: Plan, model: str | None) -> tuple[Gather, Needs]:
    settings, samples = plan.settings, max(plan.settings.samples, 1)
    if model and settings.sample_models and is_local(settings, model):
        name = model.removesuffix(LOCAL)
        own = plan.with_model(name)
        needs = Needs(models=require_paths(own, [DIRECT]).models)
        gather = _from_local_llm(own, f"llm:{Path(name).name}", samples)
    else:
        recipe = llm_recipe(settings, model, _sample_prompt(plan), settings.temperature)
        name, gather = recipe.model, _from_served_llm(plan, recipe, samples)
        needs = Needs(examples=True)
    all_equal = f"All {samples} samples of {name} are equal. Raise --temperature."
    if samples > 1 and not settings.temperature:
        plan.workspace.note(
            f"At temperature 0, the {samples} samples of {name} will be equal. Raise it."
        )

    def checked(sentences: list[Sentence]) -> Pools:
        pools = gather(sentences)
        texts = [{each.text for each in pool} for pool in pools if len(pool) > 1]
        if settings.temperature and texts and all(len(own) == 1 for own in texts):
            plan.workspace.note(all_equal)
        return pools

    return checked, needs


def _from_local_llm(plan: Plan, path: str, samples: int) -> Gather:
    card_for(plan.workspace, plan.settings.model, plan.direction)  # It warns of another direction.

    def gather(sentences: list[Sentence]) -> Pools:
        texts = _texts(sentences)
        if temperature := plan.settings.temperature:
            return sampled_candidates(plan, texts, path, samples, temperature)
        pools = path_candidates(plan, texts, views_of(plan, sentences, [DIRECT]))
        return [[replace(each, path=path) for each in pool] for pool in pools]

    return gather


def _from_served_llm(plan: Plan, recipe: LlmRecipe, samples: int) -> Gather:
    llms = [Llm(plan, recipe.model_copy(update={"sample": sample})) for sample in range(samples)]

    def gather(sentences: list[Sentence]) -> Pools:
        inputs = [prompt_input(plan, sentence) for sentence in sentences]
        pools: Pools = [[] for _ in sentences]
        for number, llm in enumerate(llms, 1):
            path = f"llm:{recipe.model}" + (f"#{number}" if samples > 1 else "")
            for pool, item, row in zip(pools, inputs, llm.ask(inputs), strict=True):
                if text := usable_text(plan, row, item):
                    pool.append(Candidate(path, text, flags=plan.flags(item["source"][1], text)))
        return pools

    return gather


def _sample_prompt(plan: Plan) -> str:
    """`--llm-prompt`, unless it is the prompt with which an LLM merges the samples."""
    is_merging = plan.settings.strategy == LLM or plan.workspace.command.startswith("train")
    path = plan.settings.llm_prompt
    if path and is_merging and "{candidates}" in "".join(read_lines(path)):
        return TRANSLATE_PROMPT
    return prompt_for(plan, TRANSLATE_PROMPT)


def _texts(sentences: list[Sentence]) -> list[str]:
    return [sentence.text for sentence in sentences]


def _joined(parts: list[Pools]) -> Pools:
    return [[each for pool in pools for each in pool] for pools in zip(*parts, strict=True)]
