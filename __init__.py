"""Translate through several pivot languages with one multilingual model.

The names in `__all__` are the public interface; every submodule is internal. They load on first
use, so that importing the package costs nothing.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .core.errors import InputError, PivotmtError, RunFailed
    from .data_sets.in_python import translate_dataset
    from .evaluation.evaluate import evaluate as _evaluate
    from .evaluation.reports import write_report
    from .evaluation.score import score as _score
    from .evaluation.select import select as _select
    from .files.check import check as _check
    from .files.combine import combine as _combine
    from .files.sync import sync as _sync
    from .files.translate import translate as _translate
    from .flows.start import with_tracking
    from .pipeline.translator import Translator
    from .training.train import train as _train

    check = with_tracking(_check)
    combine = with_tracking(_combine)
    evaluate = with_tracking(_evaluate)
    score = with_tracking(_score)
    select = with_tracking(_select)
    sync = with_tracking(_sync)
    train = with_tracking(_train)
    translate = with_tracking(_translate)

_PLAIN = {
    "InputError": ".core.errors",
    "PivotmtError": ".core.errors",
    "RunFailed": ".core.errors",
    "Translator": ".pipeline.translator",
    "translate_dataset": ".data_sets.in_python",
    "write_report": ".evaluation.reports",
}
_COMMANDS = {
    "check": ".files.check",
    "combine": ".files.combine",
    "evaluate": ".evaluation.evaluate",
    "score": ".evaluation.score",
    "select": ".evaluation.select",
    "sync": ".files.sync",
    "train": ".training.train",
    "translate": ".files.translate",
}

__all__ = [
    "InputError",
    "PivotmtError",
    "RunFailed",
    "Translator",
    "check",
    "combine",
    "evaluate",
    "score",
    "select",
    "sync",
    "train",
    "translate",
    "translate_dataset",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name in _PLAIN:
        return getattr(import_module(_PLAIN[name], __name__), name)
    if name not in _COMMANDS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .flows.start import with_tracking

    work = getattr(import_module(_COMMANDS[name], __name__), name)
    return globals().setdefault(name, with_tracking(work))


class _Package(ModuleType):
    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle by name, or `Dataset.map` cannot hash a function that uses a source checkout."""
        return import_module, (self.__name__,)


sys.modules[__name__].__class__ = _Package
