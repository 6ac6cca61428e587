"""The plan of one direction: its paths, and which model takes which hop."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .. import guards
from ..core.cards import TranslatorFacts
from ..core.languages import resolve_language
from ..core.recipes import Runtime, TranslationModel
from ..core.records import DIRECT, Flag, Json, merge_flags
from ..core.routes import Route, parse_routes, route_for
from ..core.settings import Settings
from ..core.settings.load import revise
from ..core.terms import Term
from ..text.terms import Glossary, lost_terms
from .cache import runtime_of
from .workspace import Workspace

SELECTED = "selected"
DEFAULT_PIVOTS = ("eng_Latn", "spa_Latn", "fra_Latn")


@dataclass(frozen=True, eq=False)
class Plan:
    """What a strategy is given. It never changes, so a question always gets the same answer.

    `source` and `target` are FLORES codes. `facts` and `model` describe `--model`, which is
    looked at only when someone asks, since routes may leave it nothing to do.
    """

    workspace: Workspace
    settings: Settings
    source: str
    target: str
    selected: tuple[str, ...] = ()
    """The paths that `--pivots selected` stands for, once a selection has ranked them."""
    region: str = ""
    """The target's region, such as `CA`, if one was named."""
    unfaithful: frozenset[tuple[str, str]] = frozenset()
    """Sources with translations that were found unfaithful: see `strategies/checking.py`."""
    _by_model: dict[str, "Plan"] = field(default_factory=dict, init=False, repr=False)

    @property
    def direction(self) -> str:
        return f"{self.source}:{self.target}"

    @property
    def combines(self) -> bool:
        """Whether other systems' translations take the place of the model's candidates."""
        return self.workspace.command == "combine"

    @cached_property
    def runtime(self) -> Runtime:
        return runtime_of(self.settings)

    @cached_property
    def facts(self) -> TranslatorFacts:
        return self.workspace.models.facts(self.settings.model, self.settings.family)

    @cached_property
    def model(self) -> TranslationModel:
        return self.workspace.models.translator(self.settings)

    @cached_property
    def routes(self) -> list[Route]:
        return parse_routes(self.settings.routes)

    @cached_property
    def glossary(self) -> Glossary | None:
        """It is None for a command that takes no glossary, even if its config names one."""
        settings, workspace = self.settings, self.workspace
        if not (settings.glossary and settings.about()["glossary"].belongs_to(workspace.command)):
            return None
        return workspace.library.glossary(settings).out_of(self.source)

    @cached_property
    def named_paths(self) -> list[str] | None:
        """`--pivots` with each language as a code, or None if it was not given."""
        if (names := self.settings.pivots) is None:
            return None
        return [name if name in (DIRECT, SELECTED) else resolve_language(name) for name in names]

    @cached_property
    def pivots(self) -> list[str]:
        """The named and selected paths, or else the default pivots that the models know."""
        left_out = (self.source, self.target, SELECTED)
        if self.named_paths is None:
            return [path for path in DEFAULT_PIVOTS if path not in left_out and self.can_take(path)]
        named = dict.fromkeys([*self.named_paths, *self.selected])
        return [path for path in named if path not in left_out]

    @property
    def paths(self) -> list[str]:
        """The pivots, or the direct path where there are none."""
        return self.pivots or [DIRECT]

    @cached_property
    def usual_paths(self) -> list[str]:
        """The direct path and the pivots. Routes may leave a plan without a direct path."""
        has_direct = not (self.routes and self.pivots) or self.can_take(DIRECT)
        return [DIRECT, *self.pivots] if has_direct else self.pivots

    def revised(self, **changes: Any) -> "Plan":
        """The same direction, with some settings changed."""
        selected = () if "pivots" in changes else self.selected
        return replace(self, settings=revise(self.settings, **changes), selected=selected)

    def with_model(self, name: str) -> "Plan":
        """A plan in which one other model takes every hop. `--family` describes `--model` alone."""
        if name not in self._by_model:
            family = self.settings.family if name == self.settings.model else None
            alone = {"routes": (), "direct_model": None, "pivots": None}
            self._by_model[name] = self.revised(model=name, family=family, **alone)
        return self._by_model[name]

    @property
    def direct(self) -> "Plan":
        """The plan for the direct path, which is this one unless there is a `--direct-model`."""
        name = self.settings.direct_model
        return self if name is None else self.with_model(name)

    def for_hop(self, source: str, target: str) -> "Plan":
        """The plan whose own model takes this hop."""
        route = route_for(self.routes, source, target)
        if route is None or route.model == self.settings.model:
            return self
        return self.with_model(route.model)

    def for_ensemble(self, languages: Iterable[str]) -> "Plan | None":
        """The plan whose model can decode views in these languages together, if there is one."""
        languages = list(languages)
        first, *others = {self.for_hop(language, self.target) for language in languages}
        if others or not first.facts.gives_tokens:
            return None
        knows_all = all(first.facts.translates(language, self.target) for language in languages)
        return first if knows_all else None

    def hops(self, path: str) -> list[tuple[str, str]]:
        if path == DIRECT:
            return [(self.source, self.target)]
        return [(self.source, path), (path, self.target)]

    def language_of(self, path: str) -> str:
        """The language that the path's last hop reads."""
        return self.source if path == DIRECT else path

    def can_take(self, path: str) -> bool:
        return all(self.for_hop(*hop).facts.translates(*hop) for hop in self.hops(path))

    def can_score(self, pivots: Sequence[str]) -> bool:
        """Whether `--model` takes a hop, and can score a translation against each view and back."""
        taken = (hop for path in self.usual_paths for hop in self.hops(path))
        if not (any(self.for_hop(*hop) is self for hop in taken) and self.facts.gives_tokens):
            return False
        hops = [(self.target, self.source), *((s, self.target) for s in (self.source, *pivots))]
        return all(self.facts.translates(*hop) for hop in hops)

    def with_region(self, item: Json, language: str) -> Json:
        """An LLM's input for a translation into `language`. Only the target has a region."""
        return item | {"region": self.region} if self.region and language == self.target else item

    def flags(
        self, source_text: str, text: str, *known: list[Flag] | tuple[Flag, ...], language: str = ""
    ) -> list[Flag]:
        """The guards' flags for a translation of `source_text`, after those already `known`."""
        found = guards.check(source_text, self.source, text, language or self.target)
        lost: list[Flag] = ["lost_term"] if self.lost_terms(source_text, text, language) else []
        judged: list[Flag] = ["unfaithful"] if (source_text, text) in self.unfaithful else []
        return merge_flags(*known, found, lost, judged)

    def terms(self, source_text: str, language: str = "", via: str | None = None) -> Sequence[Term]:
        """What the glossary asks of a translation, which may be made `via` a pivot."""
        if not self.glossary:
            return ()
        pivot = None if via == self.source else via
        return self.glossary.terms(source_text, language or self.target, pivot)

    def lost_terms(self, source_text: str, text: str, language: str = "") -> int:
        return lost_terms(self.terms(source_text, language), text, language or self.target)
