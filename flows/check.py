"""The flow of `pivotmt check`."""

from typing import Any

from prefect import flow
from prefect.states import State

from ..files.check import check as work
from .tracking.outcome import FLOW_OPTIONS, run_command


@flow(name="pivotmt-check", **FLOW_OPTIONS)
def check(
    input: str,
    source: str,
    target: str,
    translation: str | None = None,
    settings: dict[str, Any] | None = None,
) -> State | None:
    """Flag anyone's translations, with no reference."""
    return run_command(work, locals())
