"""Which systems an evaluation compares, and what is recorded about each."""

from collections.abc import Mapping
from typing import Any

from ..core.errors import InputError
from ..core.records import Json
from ..core.settings import Settings
from ..core.settings.changes import OUTPUT
from ..core.settings.effects import changing, contents
from ..core.settings.load import (
    load_settings,
    load_systems,
    read_config,
    revise,
    taking_lines_as_they_are,
)
from ..core.settings.unused import Use, flag
from ..core.strategy import Strategy
from ..pipeline.prepared import Prepared
from ..pipeline.run import Run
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


def note_overridden(run: Run, given: Mapping[str, Any], systems: Mapping[str, Settings]) -> None:
    """Warn of each option that a system's own entry beats."""
    for name in (name for name in Settings.model_fields if given.get(name) is not None):
        shared = getattr(run.settings, name)
        others = [n for n, one in systems.items() if getattr(one, name) != shared]
        is_read = len(others) < len(systems)
        run.note_unused([Use(flag(name), is_read, "Every system sets its own. Change it there.")])
        if others and is_read:
            run.note(
                f"{flag(name)} does not apply to systems that set their own: {', '.join(others)}."
            )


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


def recorded_settings(prepared: Prepared[Strategy]) -> Json:
    """The settings that can change an output. `pivots` holds the paths that were used."""
    paths = prepared.plan.paths if prepared.needs.pivots else None
    return changing(prepared.plan.settings, OUTPUT) | {"pivots": paths}


def recorded_models(prepared: Prepared[Strategy]) -> dict[str, str]:
    """Fingerprints of the models and files, since their content can change under one name."""
    plan = prepared.plan
    models = contents(plan.settings, OUTPUT, plan.workspace.models.weights)
    models.pop("model", None)  # It is recorded as the translator, with its precision.
    if prepared.uses_model:
        own = plan.workspace.models.description(plan.settings)
        models["translator"] = f"{own['weights']['fingerprint']} in {own['precision']}"
    return models
