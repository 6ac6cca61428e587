"""Which systems an evaluation compares, and what is recorded about each."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.records import Json
from ...core.settings import Settings
from ...core.settings.evaluation import EvaluationSettings
from ...core.settings.files import FileSettings
from ...core.settings.load import load_systems, read_config, revise, taking_lines_as_they_are
from ...core.settings.operations import OperationSettings
from ..stages.job import Job
from ..strategies import check_strategy

# One table has one corpus and one set of metrics.
_SHARED_BY_ALL = frozenset(
    {"corpus", "corpus_seed", "directions", "limit", "metrics", "spbleu_model"}
    | {"hallucination_chrf", "experiment", "fail_on_regression", "published", "db"}
)
_WITHOUT_EFFECT_ON_OUTPUTS = frozenset(
    {*OperationSettings.model_fields, *EvaluationSettings.model_fields, *FileSettings.model_fields}
    | {"preset", "config", "strict", "refresh_models", "device", "batch_size", "threads"}
    | {"llm_concurrency", "llm_timeout", "llm_retries", "llm_key_variable"}
) - {"split", "preprocess", "comet_model"}


def systems_to_evaluate(given: Mapping[str, Any], shared: Settings) -> dict[str, Settings]:
    """By name. An entry of `[[systems]]` without a `strategy` runs each of the `strategies`."""
    entries = read_config(shared.config)["systems"] if shared.config else []
    named: list[tuple[str, Settings]] = []
    for entry, (name, settings) in zip(entries, load_systems(given).items(), strict=True):
        if clash := sorted(_SHARED_BY_ALL.intersection(entry)):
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


def _per_strategy(settings: Settings) -> list[tuple[str, Settings]]:
    strategies = dict.fromkeys(settings.strategies or [settings.strategy])
    return [(strategy, revise(settings, strategy=strategy)) for strategy in strategies]


def recorded_settings(job: Job) -> Json:
    """The settings that can change an output. `pivots` are those that the job really took."""
    settings = job.settings.model_dump(mode="json", exclude=set(_WITHOUT_EFFECT_ON_OUTPUTS))
    return settings | {"pivots": vars(job).get("paths")}


def recorded_models(job: Job) -> dict[str, str]:
    """A folder can change under its name, and a hub id move to another commit."""
    models = {}
    if job.uses_model:
        models["translator"] = f"{job.model.weights.fingerprint} in {job.model.precision}"
    for setting in ("direct_model", "ranker_model", "merger_model"):
        name = getattr(job.settings, setting)
        if name and Path(name).expanduser().is_dir():
            models[setting] = job.run.models.weights(name).fingerprint
    return models
