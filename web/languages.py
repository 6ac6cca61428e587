"""Which languages the service offers, how clients spell them, and telling a text's language."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ..core.errors import InputError
from ..core.languages import CODES, language_name, region_of, resolve_language
from ..core.routes import parse_routes, route_for
from ..formats.language_tags import language_tag
from ..guards import language_id
from ..pipeline.plan import Plan
from ..pipeline.workspace import Workspace

AUTO = "auto"
_LIBRETRANSLATES_OWN = {"zt": "zh-Hant", "pb": "pt-BR"}
_CODE = re.compile(r"[a-z]{2,3}(?:[-_][a-z0-9]{2,4}){0,2}", re.IGNORECASE | re.ASCII)
_SAMPLE_CHARACTERS = 4000
# A few words fit many languages, so they are taken to be in one that the service offers.
_FEW_WORDS_BYTES = 40
_CLEAR_ALONE = 0.6


class Language(NamedTuple):
    code: str
    """Its FLORES code."""
    spelling: str

    @property
    def region(self) -> str:
        return region_of(self.spelling)


class Detected(NamedTuple):
    code: str
    probability: float


def read_language(spelling: str) -> Language:
    spelling = _LIBRETRANSLATES_OWN.get(spelling.lower(), spelling)
    if not _CODE.fullmatch(spelling):
        raise InputError("A language must be a code, such as de or pt-BR.")
    return Language(resolve_language(spelling), spelling)


@cache
def public_code(code: str) -> str:
    """The tag that clients know, such as `de`, unless that would mean another variety."""
    with suppress(InputError):
        if resolve_language(language_tag(code)) == code:
            return language_tag(code)
    return code


def public_name(code: str) -> str:
    has_namesake = sum(language_name(other) == language_name(code) for other in CODES) > 1
    is_usual = public_code(code).isalpha()
    return language_name(code) + (
        f" ({public_code(code)})" if has_namesake and not is_usual else ""
    )


def offered_directions(workspace: Workspace) -> dict[str, list[str]]:
    """The targets of each source that the models can reach, by FLORES code."""
    settings, routes = workspace.settings, parse_routes(workspace.settings.routes)

    @cache
    def sides(model: str) -> tuple[set[str], set[str]]:
        facts = workspace.models.facts(model, settings.family if model == settings.model else None)
        return set(facts.sources or facts.languages), set(facts.targets or facts.languages)

    def has_hop(source: str, target: str) -> bool:
        route = route_for(routes, source, target)
        sources, targets = sides(route.model if route else settings.model)
        return source in sources and target in targets

    def is_offered(source: str, target: str) -> bool:
        if settings.strategy == "llm-direct" or has_hop(source, target):
            return True
        pivots = Plan(workspace, settings, source, target).pivots if routes else []
        return any(has_hop(source, pivot) and has_hop(pivot, target) for pivot in pivots)

    found = {s: [t for t in CODES if t != s and is_offered(s, t)] for s in CODES}
    return {source: targets for source, targets in found.items() if targets}


def detect(texts: Sequence[str], offered: Collection[str]) -> Detected | None:
    """The language of the texts together. None if they have no letters, or fit no language."""
    sample = " ".join(text for text in texts if any(map(str.isalpha, text)))[:_SAMPLE_CHARACTERS]
    if not sample:
        return None
    found = language_id.detect(sample)
    if found and (found in offered or len(sample.encode()) >= _FEW_WORDS_BYTES):
        return Detected(found, min(language_id.probability(sample, found), 1.0))
    chances = (Detected(code, language_id.probability(sample, code)) for code in offered)
    best = max(chances, key=lambda one: one.probability)
    return Detected(best.code, min(best.probability, 1.0)) if best.probability else None


def detect_each(
    inputs: Sequence[Sequence[str]], offered: Collection[str], target: str, as_one: bool
) -> list[Detected]:
    """The language of each input, given as its segments. An unclear one follows the others.

    Text without letters is taken to be in the `target`, and so comes back as it is.
    """
    everything = [text for texts in inputs for text in texts]
    common = detect(everything, offered)
    if not common and any(letter.isalpha() for text in everything for letter in text):
        raise InputError("The text's language is unclear. Name the source language.")
    common = common or Detected(target, 0.0)
    if as_one or len(inputs) == 1:
        return [common] * len(inputs)
    own = (detect(texts, offered) for texts in inputs)
    return [one if one and one.probability >= _CLEAR_ALONE else common for one in own]
