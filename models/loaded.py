"""Models kept in memory, so that each is loaded once per process."""

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from ..core.recipes import Runtime, TranslationModel, Weights
from ..core.registry import Registry
from ..core.startup import starting
from ..storage.weights import local_folder

if TYPE_CHECKING:
    from ..engine.model import LoadedModel

Model = TypeVar("Model")

# Each is built from a folder and a device. Their modules import torch, so they load on demand.
_KINDS = Registry(
    "model",
    __package__,
    {
        "comet": ".comet_model:Comet",
        "metricx": ".metricx:MetricX",
        "embedding": ".rankers.embedding:Embedding",
        "pairranker": ".rankers.pairranker:PairRanker",
        "genfuser": ".mergers.genfuser:GenFuser",
        "fid": ".mergers.fid:load_fid",
        "trice": ".mergers.trice:load_trice",
        "local-llm": ".mergers.local_llm:LocalLlm",
    },
)

_models: dict[Hashable, Any] = {}
# A worker process has one device, and two models working on it at once are slower than in turn.
_device = threading.RLock()


@contextlib.contextmanager
def using(key: Hashable, load: Callable[[], Model], name: str | None = None) -> Iterator[Model]:
    """The model stored under `key`, with the device to itself until the block ends."""
    with _turn():
        if key not in _models:
            with starting(name):
                _models[key] = load()
        yield _models[key]


@contextlib.contextmanager
def translator(model: TranslationModel, runtime: Runtime) -> "Iterator[LoadedModel]":
    def load() -> "LoadedModel":
        from ..engine.loading import load_model

        folder = local_folder(model.weights)
        return load_model(folder, model.family, model.precision, runtime.device)

    name = f"{model.weights.location} in {model.precision}"
    with _turn(runtime), using((model, runtime.device), load, name) as held:
        yield held


@contextlib.contextmanager
def loaded(kind: str, weights: Weights | None, runtime: Runtime) -> Iterator[Any]:
    """A model that scores or merges, with the device to itself until the block ends."""
    assert weights

    def load() -> Any:
        from ..engine.devices import resolve_device

        return _KINDS.load(kind)(local_folder(weights), resolve_device(runtime.device))

    with _turn(runtime), using((kind, weights, runtime.device), load, weights.location) as held:
        yield held


@contextlib.contextmanager
def _turn(runtime: Runtime | None = None) -> Iterator[None]:
    """Wait for the device and set torch's threads. The wait is not counted as time on a row."""
    with contextlib.ExitStack() as stack:
        with starting():
            stack.enter_context(_device)
            if runtime:
                from ..engine.devices import using_threads, without_cudnn_attention

                stack.enter_context(using_threads(runtime.threads))
                stack.enter_context(without_cudnn_attention())
        yield


def unload_all() -> None:
    with _device:
        _models.clear()
