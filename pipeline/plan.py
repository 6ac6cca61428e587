"""One system at work on one direction: what a strategy is given."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from .. import guards
from ..core.cards import TranslatorFacts
from ..core.errors import InputError, RunFailed
from ..core.families import family_named
from ..core.languages import language_name, resolve_language
from ..core.recipes import TranslationModel
from ..core.records import DIRECT, Flag, SentenceResult, merge_flags
from ..core.routes import Route, parse_routes, route_for
from ..core.settings import Settings
from ..core.settings.load import revise
from ..core.terms import Term
from ..memory.library import glossary_for
from ..text.terms import lost_terms
from .cache import runtime_of
from .cards import card_for
from .run import Run

SELECTED = "selected"
DEFAULT_PIVOTS = ("eng_Latn", "spa_Latn", "fra_Latn")


def resolve_direction(source: str, target: str) -> tuple[str, str]:
    source, target = resolve_language(source), resolve_language(target)
    if source == target:
        raise InputError(f"The source and the target are both {source}. Change one of them.")
    return source, target


class Plan:
    """A model is looked at only when a strategy asks. `facts` and `model` are `--model`'s."""

    def __init__(self, run: Run, settings: Settings, source: str, target: str) -> None:
        self.run = run
        self.settings = settings
        self.runtime = runtime_of(settings)
        self.source, self.target = resolve_direction(source, target)
        self.glossary = glossary_for(run, settings, self.source, self.target)
        self.named_paths = _resolve_paths(settings.pivots)
        self.chosen_paths: list[str] | None = None
        """Set by `paths_of`, once a strategy has asked."""
        self.routes = parse_routes(settings.routes)
        self.used_routes: set[Route | None] = set()
        self.uses_model = False
        """Whether `--model` itself is needed. Routes may leave it nothing to do."""
        self.wants_examples = False
        """Set by whatever prompts an LLM, since finding examples takes time."""
        self._others: dict[str, Plan] = {}
        self._reader: Plan | None = None
        self._is_misused = False
        self.translated = 0
        """Sentences so far that did not fail."""

    @property
    def direction(self) -> str:
        return f"{self.source}:{self.target}"

    @cached_property
    def facts(self) -> TranslatorFacts:
        return self.run.models.facts(self.settings.model, self.settings.family)

    @cached_property
    def model(self) -> TranslationModel:
        return self.run.models.translator(self.settings)

    def revised(self, **changes: Any) -> "Plan":
        """The same direction in the same run, with some settings changed."""
        return Plan(self.run, revise(self.settings, **changes), self.source, self.target)

    def with_model(self, name: str) -> "Plan":
        """A plan in which one other model takes every hop. `--family` describes `--model` alone."""
        if name not in self._others:
            family = self.settings.family if name == self.settings.model else None
            alone = {"routes": (), "direct_model": None, "pivots": None}
            self._others[name] = self.revised(model=name, family=family, **alone)
        return self._others[name]

    @cached_property
    def direct(self) -> "Plan":
        """The plan that translates the direct path: this one, but for `--direct-model`."""
        if self.settings.direct_model is None:
            return self
        plan = self.with_model(self.settings.direct_model)
        plan.require_paths([DIRECT])
        self.wants_examples |= plan.wants_examples
        card_for(self.run, plan.settings.model, self.direction)  # Warns of another direction.
        return plan

    def translator(self, source: str, target: str) -> "Plan":
        """The plan whose own model takes this hop."""
        route = route_for(self.routes, source, target)
        if route is None or route.model == self.settings.model:
            return self
        return self.with_model(route.model)

    def joint_translator(self, languages: Iterable[str]) -> "Plan | None":
        """The plan whose model can decode views in these languages together, if there is one."""
        languages = list(languages)
        first, *others = {self.translator(language, self.target) for language in languages}
        if others or not first.facts.gives_tokens:
            return None
        knows_all = all(first.facts.translates(language, self.target) for language in languages)
        return first if knows_all else None

    def language_of(self, path: str) -> str:
        """The language that the path's last hop reads."""
        return self.source if path == DIRECT else path

    def can_take(self, path: str) -> bool:
        return all(self.translator(*hop).facts.translates(*hop) for hop in self._hops(path))

    def can_score(self, pivots: Sequence[str]) -> bool:
        """Whether `--model` is in use, and can score a translation against each view, and back."""
        hops = [(self.target, self.source), *((s, self.target) for s in (self.source, *pivots))]
        if not (self.uses_model and self.facts.gives_tokens):
            return False
        return all(self.facts.translates(*hop) for hop in hops)

    def planned_paths(self) -> list[str]:
        """`--pivots`, or the default ones that can be taken, without those yet to be selected."""
        ends = (self.source, self.target, SELECTED)
        if self.named_paths is not None:
            return [path for path in dict.fromkeys(self.named_paths) if path not in ends]
        return [pivot for pivot in DEFAULT_PIVOTS if pivot not in ends and self.can_take(pivot)]

    def require_paths(self, paths: Iterable[str]) -> None:
        """Refuse early unless each hop's model can be had, and knows the hop's languages."""
        for hop in (hop for path in paths for hop in self._hops(path)):
            translator = self.translator(*hop)
            translator._require_languages(*hop)
            translator._note_other_direction(":".join(hop))
            translator.uses_model = True
            self.used_routes.add(route_for(self.routes, *hop))
            if hop[0] == self.source:
                self._reader = self._reader or translator
            if hop[1] == self.target and not translator.facts.gives_tokens:
                self.wants_examples |= hop[0] == self.source
                if self.settings.source_contrast or self.settings.language_contrast:
                    translator.require_tokens("Contrastive decoding")

    def require_model(self, *more_pivots: str) -> None:
        """`require_paths` for all the plan's paths. Routes may leave it without a direct one."""
        paths = [*self.planned_paths(), *more_pivots]
        needs_direct = not (self.routes and paths) or self.can_take(DIRECT)
        self.require_paths([DIRECT, *paths] if needs_direct else paths)

    def require_tokens(self, what: str) -> None:
        if not self.facts.gives_tokens:
            raise InputError(
                f"{what} needs each token's probability, and the server of {self.settings.model} "
                "gives only text. Give the model's folder or hub id to run it in this process, "
                "or use auto, direct, pivot:LANG or mbr."
            )

    def require_joint(self, rule: str, paths: Sequence[str]) -> None:
        """Refuse a rule unless one model with tokens takes the last hop of all the paths."""
        self.require_paths(paths)
        translators = {self.translator(self.language_of(path), self.target) for path in paths}
        for translator in translators:
            translator.require_tokens(f"`{rule}`")
        if len(translators) > 1:
            models = " and ".join(sorted(each.settings.model for each in translators))
            raise InputError(
                f"`{rule}` needs one model for the last hop of all its paths, but --routes gives "
                f"{models}. Route them all with *:{self.target}=MODEL, or use auto or mbr."
            )

    def require_scores(self, what: str) -> None:
        """Refuse unless `--model` can score a translation against each view, and back."""
        self.require_model()
        self.require_tokens(what)
        for language in map(self.language_of, [DIRECT, *self.planned_paths()]):
            hops = (language, self.target), (self.target, language)
            if not all(self.facts.translates(*hop) for hop in hops):
                raise InputError(
                    f"{what} needs --model to translate both ways between {language} and "
                    f"{self.target}, which {self.settings.model} cannot. Use another --ranker."
                )
        self.uses_model = True

    @property
    def decoder(self) -> "Plan | None":
        """The plan whose model reads the source, if any does."""
        direct = self._others.get(self.settings.direct_model or "")
        return self._reader or (direct and direct._reader)

    @property
    def in_use(self) -> list["Plan"]:
        """The plans whose own models are needed."""
        return [plan for plan in (self, *self._others.values()) if plan.uses_model]

    @property
    def aligner(self) -> "Plan | None":
        """The plan of an encoder-decoder in use that translates the direction, if there is one."""
        for plan in self.in_use:
            is_fit = plan.facts.translates(self.source, self.target)
            if is_fit and not family_named(plan.facts.family).prompting:
                return plan
        return None

    def _hops(self, path: str) -> list[tuple[str, str]]:
        if path == DIRECT:
            return [(self.source, self.target)]
        return [(self.source, path), (path, self.target)]

    def _require_languages(self, source: str, target: str) -> None:
        known, model = self.facts.languages, self.settings.model
        way_out = "Choose another with --model or --routes."
        for language in (source, target):
            if language not in known:
                has = f"only {', '.join(known)}" if len(known) <= 12 else f"{len(known)} others"
                raise InputError(
                    f"The model {model} does not know {language} ({language_name(language)}); "
                    f"it has {has}. {way_out}"
                )
        if not self.facts.translates(source, target):
            raise InputError(f"The model {model} does not translate {source}:{target}. {way_out}")

    def _note_other_direction(self, hop: str) -> None:
        """A hub model's card is not looked for, since a cached run must need none of its files."""
        name = self.settings.model
        if not self._is_misused and not self.run.models.weights(name).revision:
            with suppress(InputError):  # Another program may have a training.json of its own.
                card = card_for(self.run, name, hop)
                self._is_misused = bool(card and hop != f"{card.source}:{card.target}")

    def stop_if_nothing_works(self, results: list[SentenceResult], message: str) -> None:
        """A few failures are flagged. If nothing ever came out, the fault is not a sentence's."""
        self.translated += sum("failed" not in result.flags for result in results)
        if results and not self.translated and self.run.cache.first_failure:
            raise RunFailed(f"{message} {self.run.cache.first_failure.reason}")

    def flags(
        self, source_text: str, text: str, *known: list[Flag] | tuple[Flag, ...], language: str = ""
    ) -> list[Flag]:
        """The guards' flags for a translation of `source_text`, after those already `known`."""
        found = guards.check(source_text, self.source, text, language or self.target)
        lost: list[Flag] = ["lost_term"] if self.lost_terms(source_text, text, language) else []
        return merge_flags(*known, found, lost)

    def terms(self, source_text: str, language: str = "", via: str | None = None) -> Sequence[Term]:
        """What the glossary asks of a translation, which may be made `via` a pivot."""
        if not self.glossary:
            return ()
        pivot = None if via == self.source else via
        return self.glossary.terms(source_text, language or self.target, pivot)

    def lost_terms(self, source_text: str, text: str, language: str = "") -> int:
        return lost_terms(self.terms(source_text, language), text, language or self.target)


def _resolve_paths(names: tuple[str, ...] | None) -> list[str] | None:
    if names is None:
        return None
    return [name if name in (DIRECT, SELECTED) else resolve_language(name) for name in names]
