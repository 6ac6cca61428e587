"""Checking that a plan's models can do what a strategy needs, before any work.

Each `require_*` function raises `InputError`, or else returns what it found to be needed.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..core.errors import InputError
from ..core.families import family_named
from ..core.languages import language_name
from ..core.records import DIRECT
from ..core.routes import Route, route_for
from .cards import card_for
from .plan import Plan


@dataclass(frozen=True)
class Needs:
    """What a strategy, or a part of one, will use. `|` puts the parts together."""

    models: tuple[Plan, ...] = ()
    """A plan for each translation model, whose own `--model` it is."""
    reader: Plan | None = None
    """The one of them that reads the source, and so decides how punctuation is prepared."""
    routes: frozenset[Route | None] = frozenset()
    pivots: bool = False
    """Whether the plan's pivots are used, so that `--pivots selected` must be settled first."""
    examples: bool = False
    """Whether an LLM is shown similar sentences from the memory. Finding them takes time."""

    def __or__(self, other: "Needs") -> "Needs":
        return Needs(
            tuple(dict.fromkeys(self.models + other.models)),
            self.reader or other.reader,
            self.routes | other.routes,
            self.pivots or other.pivots,
            self.examples or other.examples,
        )

    def in_use(self, plan: Plan) -> list[Plan]:
        """The models, with the plan's own first."""
        return sorted(self.models, key=lambda each: each.settings.model != plan.settings.model)

    def uses_model(self, plan: Plan) -> bool:
        """Whether `--model` itself is needed. Routes or an LLM may leave it nothing to do."""
        return any(each.settings.model == plan.settings.model for each in self.models)

    def aligner(self, plan: Plan) -> Plan | None:
        """An encoder-decoder in use that translates the direction, and so can place markup."""
        for each in self.in_use(plan):
            is_fit = each.facts.translates(plan.source, plan.target)
            if is_fit and not family_named(each.facts.family).prompting:
                return each
        return None


def require_paths(plan: Plan, paths: Iterable[str]) -> Needs:
    """Each hop's model must be at hand, and know the hop's languages."""
    needs, misused = Needs(), set[Plan]()
    for source, target in (hop for path in paths for hop in plan.hops(path)):
        own = plan.for_hop(source, target)
        _require_languages(own, source, target)
        if own not in misused and _note_other_direction(own, f"{source}:{target}"):
            misused.add(own)
        ends_on_a_server = target == plan.target and not own.facts.gives_tokens
        if ends_on_a_server and (plan.settings.source_contrast or plan.settings.language_contrast):
            require_tokens(own, "Contrastive decoding")
        needs |= Needs(
            models=(own,),
            reader=own if source == plan.source else None,
            routes=frozenset([route_for(plan.routes, source, target)]),
            examples=ends_on_a_server and source == plan.source,
        )
    return needs


def require_direct(plan: Plan) -> Needs:
    """The direct path, which `--direct-model` takes if there is one."""
    needs = require_paths(plan.direct, [DIRECT])
    if (name := plan.settings.direct_model) and plan.direct.facts.gives_tokens:
        card_for(plan.workspace, name, plan.direction)  # It warns of another direction.
    return needs


def require_usual_paths(plan: Plan) -> Needs:
    """The plan's direct path and pivots, and its `--direct-model` too."""
    needs = require_paths(plan, plan.usual_paths)
    return needs | require_direct(plan) if plan.settings.direct_model else needs


def require_tokens(plan: Plan, what: str) -> None:
    if not plan.facts.gives_tokens:
        raise InputError(
            f"{what} needs each token's probability, and the server of {plan.settings.model} "
            "gives only text. Give the model's folder or hub id to run it in this process, "
            "or use auto, direct, pivot:LANG or mbr."
        )


def require_ensemble(plan: Plan, rule: str, paths: Sequence[str]) -> Needs:
    """One model with tokens must take the last hop of all the paths."""
    needs = require_paths(plan, paths)
    last = {plan.for_hop(plan.language_of(path), plan.target) for path in paths}
    for each in last:
        require_tokens(each, f"`{rule}`")
    if len(last) > 1:
        models = " and ".join(sorted(each.settings.model for each in last))
        raise InputError(
            f"`{rule}` needs one model for the last hop of all its paths, but --routes gives "
            f"{models}. Route them all with *:{plan.target}=MODEL, or use auto or mbr."
        )
    return needs | Needs(pivots=True)


def require_scores(plan: Plan, what: str) -> Needs:
    """`--model` must be able to score a translation against each view, and back."""
    needs = require_paths(plan, plan.usual_paths)
    require_tokens(plan, what)
    for language in map(plan.language_of, [DIRECT, *plan.pivots]):
        hops = (language, plan.target), (plan.target, language)
        if not all(plan.facts.translates(*hop) for hop in hops):
            raise InputError(
                f"{what} needs --model to translate both ways between {language} and "
                f"{plan.target}, which {plan.settings.model} cannot. Use another --ranker."
            )
    return needs | Needs(models=(plan,), pivots=True)


def _require_languages(plan: Plan, source: str, target: str) -> None:
    known, model = plan.facts.languages, plan.settings.model
    way_out = "Choose another with --model or --routes."
    for language in (source, target):
        if language not in known:
            has = f"only {', '.join(known)}" if len(known) <= 12 else f"{len(known)} others"
            raise InputError(
                f"The model {model} does not know {language} ({language_name(language)}); "
                f"it has {has}. {way_out}"
            )
    if not plan.facts.translates(source, target):
        raise InputError(f"The model {model} does not translate {source}:{target}. {way_out}")


def _note_other_direction(plan: Plan, hop: str) -> bool:
    """Warn if the plan's model was trained for another hop, and say whether it was.

    A hub model's card is not looked for, since a cached run must need none of its files.
    """
    name = plan.settings.model
    if plan.facts.gives_tokens and not plan.workspace.models.weights(name).revision:
        with suppress(InputError):  # Another program may have a training.json of its own.
            card = card_for(plan.workspace, name, hop)
            return bool(card and hop != f"{card.source}:{card.target}")
    return False
