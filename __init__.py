"""Translate through several pivot languages with one multilingual model.

The names in `__all__` are the public interface; every submodule is internal. They load on first
use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .core.errors import InputError, PivotmtError, RunFailed
    from .evaluation.evaluate import evaluate
    from .evaluation.score import score
    from .evaluation.select import select
    from .evaluation.write_report import write_report
    from .files.combine import combine
    from .files.translate import translate
    from .training.train import train

_HOMES = {
    "InputError": ".core.errors",
    "PivotmtError": ".core.errors",
    "RunFailed": ".core.errors",
    "combine": ".files.combine",
    "evaluate": ".evaluation.evaluate",
    "score": ".evaluation.score",
    "select": ".evaluation.select",
    "train": ".training.train",
    "translate": ".files.translate",
    "write_report": ".evaluation.write_report",
}

__all__ = [
    "InputError",
    "PivotmtError",
    "RunFailed",
    "combine",
    "evaluate",
    "score",
    "select",
    "train",
    "translate",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
