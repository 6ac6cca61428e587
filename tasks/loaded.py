"""Models kept in memory, so that each is loaded once per process."""

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterator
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


@contextlib.contextmanager
def translator(model: TranslationModel, runtime: Runtime) -> "Iterator[Translator]":
    from ..engine.devices import using_threads
    from ..engine.loading import load_translator

    def load() -> "Translator":
        folder = local_folder(model.weights)
        return load_translator(folder, model.family, model.precision, runtime.device)

    with _device, using_threads(runtime.threads), using((model, runtime.device), load) as held:
        yield held


@contextlib.contextmanager
def loaded(kind: Any, weights: Weights | None, runtime: Runtime) -> Iterator[Any]:
    """`kind(folder, device)`, or `kind()` for a method without weights, which needs no torch."""
    if weights is None:
        with using(kind, kind) as held:
            yield held
        return
    from ..engine.devices import resolve_device, using_threads

    def load() -> Any:
        return kind(local_folder(weights), resolve_device(runtime.device))

    key = (kind, weights, runtime.device)
    with _device, using_threads(runtime.threads), using(key, load) as held:
        yield held


def unload_all() -> None:
    with _device:
        _models.clear()
