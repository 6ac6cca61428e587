"""Building a ranker or a merger, once per process."""

from contextlib import AbstractContextManager
from typing import Any

from ..core.recipes import Runtime, Weights
from ..storage.weights import local_folder
from .loaded import using


def loaded(kind: Any, weights: Weights | None, runtime: Runtime) -> AbstractContextManager[Any]:
    """`kind(folder, device)`, or `kind()` for a method without weights, which needs no torch."""
    if weights is None:
        return using(kind, kind)
    from ..engine.devices import resolve_device, set_threads

    set_threads(runtime.threads)
    return using(
        (kind, weights, runtime.device),
        lambda: kind(local_folder(weights), resolve_device(runtime.device)),
    )
