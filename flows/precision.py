"""The flow of `pivotmt precision`."""

from typing import Any

from prefect import flow
from prefect.states import State

from ..evaluation.precision import compare_precisions
from .tracking.outcome import FLOW_OPTIONS, run_command


@flow(name="pivotmt-precision", **FLOW_OPTIONS)
def precision(
    input: str, source: str, target: str, settings: dict[str, Any] | None = None
) -> State | None:
    """Translate the same text in each precision."""
    return run_command(compare_precisions, locals())
