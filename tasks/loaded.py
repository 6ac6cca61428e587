"""Models kept in memory, so that each is loaded once per process."""

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, TypeVar

from ..core.recipes import Runtime, TranslationModel, Weights
from ..storage.weights import local_folder

if TYPE_CHECKING:
    from ..engine.translator import Translator

Model = TypeVar("Model")

_models: dict[Hashable, Any] = {}
# A worker process has one device, and two models working on it at once are slower than in turn.
_device = threading.RLock()


@contextlib.contextmanager
def using(key: Hashable, load: Callable[[], Model]) -> Iterator[Model]:
    """The model stored under `key`, with the device to itself until the block ends."""
    with _device:
        if key not in _models:
            _models[key] = load()
        yield _models[key]


def translator(model: TranslationModel, runtime: Runtime) -> "AbstractContextManager[Translator]":
    from ..engine.devices import set_threads
    from ..engine.loading import load_translator

    set_threads(runtime.threads)
    return using(
        (model, runtime.device),
        lambda: load_translator(
            local_folder(model.weights), model.family, model.precision, runtime.device
        ),
    )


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


def unload_all() -> None:
    with _device:
        _models.clear()
