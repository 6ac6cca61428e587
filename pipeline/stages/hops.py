"""Cached hops, each by the model that its route names.

Each function takes all of a window's hops, and gives None where a row failed.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...core.cards import uses_gpu
from ...core.contrast import unrelated_sentence, wrong_languages
from ...core.families import family_named
from ...core.hop_recipes import ServedRecipe
from ...core.languages import ENGLISH, arrow
from ...core.prompting import PLAIN_PROMPT, PROMPTINGS
from ...core.recipes import DecodeRecipe, Recipe
from ...core.records import Failure, Json, View
from ...core.settings import Settings
from ...core.settings.presets import PAPERS
from ...core.stages import ENSEMBLE, GENERATE, Stage
from ...core.terms import with_terms
from ...models.llm.replies import read_reply
from ..cache import Dispatch
from ..plan import Plan
from .llm import Llm, llm_recipe, usable_text
from .terms import holding_terms

PLAIN = "beam"
"""The rule of an ordinary hop, which has one view."""

# Rows × parameters in a chunk: seconds of work for a small model, one full batch for a large.
_CHUNK_WORK = 20_000_000_000
_GPU_CHUNK = 2048
_WORD_BEAM = 5
USUAL_MARGIN = 1.0

Hop = tuple[Sequence[View], str]
"""The views of one sentence, and the language to translate them into."""


@dataclass(frozen=True, slots=True)
class ViewWithExamples(View):
    """The source, with its `Sentence`'s examples."""

    examples: tuple[tuple[str, str], ...] = ()


def beam_margin(settings: Settings, rule: str = PLAIN) -> float:
    """fp32 and the papers' presets are there to reproduce results, so they keep every beam.

    So does a `-raw` rule, whose scores are not log-probabilities.
    """
    if settings.beam_margin is not None:
        return settings.beam_margin
    is_exact = settings.precision == "fp32" or settings.preset in PAPERS or rule.endswith("-raw")
    return math.inf if is_exact else USUAL_MARGIN


def model_dispatch(plan: Plan, label: str, rows_per_sentence: int = 1) -> Dispatch:
    sentences = min(max(_CHUNK_WORK // plan.facts.parameters, 128), 256)
    on_gpu = uses_gpu(plan.runtime.device)
    rows = (_GPU_CHUNK if on_gpu else sentences) * rows_per_sentence
    return Dispatch(label, rows, runtime=plan.runtime, overlap=on_gpu)


def decode(
    plan: Plan, hops: Sequence[Hop], rule: str = PLAIN, *, final: bool = False
) -> list[Json | None]:
    """`DecodeRecipe`'s output per hop. Contrast applies to a `final` hop alone.

    A hop's views must all be routed to one model.
    """
    places: dict[Plan, list[int]] = defaultdict(list)
    for place, (views, target) in enumerate(hops):
        places[plan.for_hop(views[0].language, target)].append(place)
    outputs: dict[int, Json | None] = {}
    for own, its_places in places.items():
        its_hops = [hops[place] for place in its_places]
        if own.facts.gives_tokens:
            recipe, inputs = _search_for(own, its_hops, rule, final)
            search = partial(decoded_rows, own, GENERATE if rule == PLAIN else ENSEMBLE, recipe)
            found = search(inputs)
            if own.glossary and not family_named(own.facts.family).prompting:
                terms = [own.terms(views[0].original, target) for views, target in its_hops]
                found = holding_terms(search, partial(_words_alone, own), inputs, found, terms)
        else:
            found = _served(own, its_hops)
        outputs.update(zip(its_places, found, strict=True))
    return [outputs[place] for place in range(len(hops))]


def decoded_rows(plan: Plan, stage: Stage, recipe: Recipe, inputs: list[Json]) -> list[Json | None]:
    """The rows of any recipe of `plan`'s own model that has `DecodeRecipe`'s input and output."""
    dispatch = replace(model_dispatch(plan, _label(inputs)), stand_in=_stand_in)
    rows = plan.workspace.cache.rows(stage, recipe, inputs, dispatch)
    is_prompted = family_named(plan.facts.family).prompting is not None
    return [
        None if isinstance(row, Failure) else _without_chatter(row, item) if is_prompted else row
        for row, item in zip(rows, inputs, strict=True)
    ]


def decode_input(views: Sequence[View], target: str) -> Json:
    return {"views": [[view.language, view.text] for view in views], "target": target}


def _search_for(
    plan: Plan, hops: Sequence[Hop], rule: str, final: bool
) -> tuple[DecodeRecipe, list[Json]]:
    settings = plan.settings
    recipe = DecodeRecipe(
        method=rule,
        model=plan.model,
        beam=settings.beam,
        margin=margin if (margin := beam_margin(settings, rule)) < math.inf else None,
        source_contrast=settings.source_contrast if final else 0.0,
        language_contrast=settings.language_contrast if final else 0.0,
    )
    inputs = [decode_input(*hop) for hop in hops]
    if recipe.source_contrast:
        _add_other_sources(plan, inputs)
    if recipe.language_contrast:
        for item in inputs:
            source = item["views"][0][0]
            wrong = wrong_languages(source, item["target"])
            item["wrong_languages"] = [
                code for code in wrong if plan.facts.translates(source, code)
            ]
    if family_named(plan.facts.family).prompting:  # It reads the terms, so it gets them at once.
        inputs = [_told(plan, item, *hop) for item, hop in zip(inputs, hops, strict=True)]
    return recipe, inputs


def _told(plan: Plan, item: Json, views: Sequence[View], target: str) -> Json:
    item = plan.with_region(item, target)
    return with_terms(item, plan.terms(views[0].original, target, via=views[0].language))


def _words_alone(plan: Plan, words: list[tuple[str, str]]) -> list[Json | None]:
    """The model's own translations of some terms, where it reads the source's language."""
    known = [(text, target) for text, target in words if plan.facts.translates(plan.source, target)]
    inputs = [decode_input([View(plan.source, text)], target) for text, target in known]
    recipe = DecodeRecipe(method=PLAIN, model=plan.model, beam=_WORD_BEAM)
    rows = dict(zip(known, decoded_rows(plan, GENERATE, recipe, inputs), strict=True))
    return list(map(rows.get, words))


def _served(plan: Plan, hops: Sequence[Hop]) -> list[Json | None]:
    """A server gives one text, with no score and no runners-up."""
    inputs: dict[tuple[str, str], dict[int, Json]] = defaultdict(dict)
    for place, ([view], target) in enumerate(hops):
        item = decode_input([view], target) | {"source": [view.language, view.text]}
        # A model with a prompt of its own would translate the examples too.
        is_guided = target == plan.target and plan.facts.family == PLAIN_PROMPT
        if is_guided and isinstance(view, ViewWithExamples):
            item["examples"] = [list(pair) for pair in view.examples]
        inputs[view.language, target][place] = _told(plan, item, [view], target)
    texts: dict[int, str | None] = {}
    for direction, own in inputs.items():
        prompt = PROMPTINGS[plan.facts.family].template(*direction)
        asked = llm_recipe(plan.settings, plan.settings.model, prompt, temperature=0.0)
        recipe = ServedRecipe.model_validate(vars(asked) | {"method": "served"})
        rows = Llm(plan, recipe, GENERATE).ask(list(own.values()))
        for (place, item), row in zip(own.items(), rows, strict=True):
            texts[place] = usable_text(plan, row, item)
    is_guess = plan.settings.dry_run
    blank = {"score": None, "flags": [], "runners_up": [], "stand_in": is_guess}
    return [blank | {"text": text} if text else None for _, text in sorted(texts.items())]


def _without_chatter(row: Json, item: Json) -> Json:
    """A language model's output is stored as it came, and cleaned like a served one's reply."""
    asked = {"source": item["views"][0], "target": item["target"]}

    def cleaned(hypothesis: Json) -> Json:
        text = read_reply({"reply": hypothesis["text"]}, asked).text or hypothesis["text"]
        return hypothesis | {"text": " ".join(text.splitlines())}

    return cleaned(row) | {"runners_up": list(map(cleaned, row["runners_up"]))}


def _add_other_sources(plan: Plan, inputs: list[Json]) -> None:
    """Give each input an unrelated sentence in its first view's language, to contrast with."""
    wanted = [(item["views"][0][0], unrelated_sentence(item["views"][0][1])) for item in inputs]
    foreign = [
        (language, text)
        for language, text in dict.fromkeys(wanted)
        if language != ENGLISH and plan.facts.translates(ENGLISH, language)
    ]
    hops = [([View(ENGLISH, text)], language) for language, text in foreign]
    rows = decoded_rows(plan, GENERATE, *_search_for(plan, hops, PLAIN, final=False))
    translated = {
        pair: (pair[0], row["text"]) for pair, row in zip(foreign, rows, strict=True) if row
    }
    for item, pair in zip(inputs, wanted, strict=True):
        item["other_sources"] = [list(translated.get(pair, (ENGLISH, pair[1])))]


def _label(inputs: Sequence[Json]) -> str:
    sources = dict.fromkeys(language[:3] for item in inputs for language, _ in item["views"])
    targets = dict.fromkeys(item["target"][:3] for item in inputs)
    return f"{'+'.join(sources)}→{'+'.join(targets)}"


def _stand_in(item: Json) -> Json:
    """About as long as the real row would be, and different on each path."""
    languages = "+".join(language[:3] for language, _ in item["views"])
    text = f"{item['views'][0][1]} {arrow(languages, item['target'])}{len(languages)}"
    return {"text": text, "score": 0.0, "flags": [], "runners_up": [], "stand_in": True}
