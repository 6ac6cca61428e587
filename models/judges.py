"""COMET, MetricX and a user's own scorer, as rankers, metrics and MBR all call them."""

from typing import NamedTuple

from ..core.merging_recipes import PluginRecipe
from ..core.recipes import Runtime, Weights
from .loaded import loaded, using
from .plugins import Plugin, Role


class Sample(NamedTuple):
    source: str
    translation: str
    reference: str | None = None


def comet_scores(weights: Weights | None, samples: list[Sample], runtime: Runtime) -> list[float]:
    named = [
        {"src": source, "mt": translation} | ({} if reference is None else {"ref": reference})
        for source, translation, reference in samples
    ]
    with loaded("comet", weights, runtime) as comet:
        return comet.score(named, runtime.batch_size)


def metricx_errors(weights: Weights | None, samples: list[Sample], runtime: Runtime) -> list[float]:
    with loaded("metricx", weights, runtime) as metricx:
        return metricx.errors(samples, runtime.batch_size)


def plugin_scores(
    recipe: PluginRecipe, role: Role, samples: list[Sample], source: str | None, target: str
) -> list[float]:
    sources, texts, references = map(list, zip(*samples, strict=True))
    # A ranker's `score` has no parameter for references.
    more = [] if role == "ranker" else [None if references[0] is None else references]
    with using((recipe, role), lambda: Plugin.load(recipe, role)) as plugin:
        return plugin.score(sources, texts, source, target, *more)
