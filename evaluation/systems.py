"""Which systems an evaluation compares, and what is recorded about each."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..core.errors import InputError
from ..core.records import Json
from ..core.settings import Settings
from ..core.settings.changes import OUTPUT
from ..core.settings.effects import changing, contents
from ..core.settings.load import (
    flag,
    load_settings,
    load_systems,
    read_config,
    revise,
    taking_lines_as_they_are,
)
from ..pipeline.plan import Plan
from ..pipeline.strategies import check_strategy


def systems_to_evaluate(given: Mapping[str, Any], shared: Settings) -> dict[str, Settings]:
    """The systems by name. A `[[systems]]` entry with no `strategy` runs all of `strategies`."""
    entries = read_config(shared.config)["systems"] if shared.config else []
    named: list[tuple[str, Settings]] = []
    for entry, (name, settings) in zip(entries, load_systems(given).items(), strict=True):
        if clash := [key for key, about in shared.about().items() if about.shared and key in entry]:
            raise InputError(
                f"System {name!r} sets {clash[0]}, which all systems share. "
                "Move it to the top of the config."
            )
        if "strategy" in entry or not settings.strategies:
            named.append((name, settings))
        else:
            named += [(f"{name} {each}", system) for each, system in _per_strategy(settings)]
    if not entries or (shared.strategies and all("strategy" in entry for entry in entries)):
        named = _per_strategy(shared) + named
    systems: dict[str, Settings] = {}
    for name, settings in named:
        if name in systems:
            raise InputError(f"Two systems are named {name!r}. Rename one in the config.")
        check_strategy(settings.strategy)
        systems[name] = taking_lines_as_they_are(settings)
    return systems


def overridden_options(
    given: Mapping[str, Any], shared: Settings, systems: Mapping[str, Settings]
) -> Iterator[str]:
    """A warning for each option that a system's own entry beats."""
    for name in (name for name in Settings.model_fields if given.get(name) is not None):
        others = [n for n, one in systems.items() if getattr(one, name) != getattr(shared, name)]
        if len(others) == len(systems):
            yield f"{flag(name)} has no effect, as every system sets its own. Change it there."
        elif others:
            yield f"{flag(name)} does not apply to systems that set their own: {', '.join(others)}."


def distinguishing_options(given: Mapping[str, Any], shared: Settings) -> Json:
    """What this call changes of the config's outputs. Runs are compared only if they agree in it.

    Whoever names the experiment asks to compare by name, and a new model is an upgrade to check.
    """
    if given.get("experiment"):
        return {}
    plain = changing(load_settings({"config": shared.config}), OUTPUT)
    return {
        name: value
        for name, value in changing(shared, OUTPUT).items()
        if value != plain[name] and name not in ("model", "strategy")
    }


def _per_strategy(settings: Settings) -> list[tuple[str, Settings]]:
    strategies = dict.fromkeys(settings.strategies or [settings.strategy])
    return [(strategy, revise(settings, strategy=strategy)) for strategy in strategies]


def recorded_settings(plan: Plan) -> Json:
    """The settings that can change an output. `pivots` holds the paths that were used."""
    return changing(plan.settings, OUTPUT) | {"pivots": plan.chosen_paths}


def recorded_models(plan: Plan) -> dict[str, str]:
    """Fingerprints of the models and files, since their content can change under one name."""
    models = contents(plan.settings, OUTPUT, plan.run.models.weights)
    models.pop("model", None)  # It is recorded as the translator, with its precision.
    if plan.uses_model:
        models["translator"] = f"{plan.model.weights.fingerprint} in {plan.model.precision}"
    return models
