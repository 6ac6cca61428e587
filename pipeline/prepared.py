"""A plan, with a strategy that has been checked against it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Generic, TypeVar

from ..storage.written_files import printable
from .needs import Needs
from .plan import SELECTED, Plan
from .regions import disclose_region
from .selection.choosing import selected_paths

Function = TypeVar("Function")


class Prepared(Generic[Function]):
    """Creating it refuses what cannot work, and does no long work.

    `prepare` is a strategy's, or that of a part of one, such as gathering and ranking candidates.
    """

    def __init__(self, plan: Plan, prepare: Callable[[Plan], tuple[Function, Needs]]) -> None:
        self.plan, self._prepare = plan, prepare
        note, glossary = plan.workspace.note, plan.glossary
        only_names = glossary and glossary.has_names and not glossary.targets
        if glossary and plan.target not in glossary.targets and not only_names:
            name = printable(plan.settings.glossary)
            note(f"The glossary {name} translates no term for {plan.direction}.")
        self.function, self.needs = prepare(plan)
        disclose_region(plan, self.needs)
        names = plan.named_paths
        self.selects = self.needs.pivots and SELECTED in (names or ())
        if self.needs.pivots and names is not None and not (plan.pivots or self.selects):
            note(f"--pivots names no third language for {plan.direction}: going direct.")

    @property
    def uses_model(self) -> bool:
        return self.needs.uses_model(self.plan)

    @cached_property
    def ready(self) -> "Prepared[Function]":
        """The same, with `--pivots selected` settled. This may run a whole selection."""
        if not self.selects:
            return self
        return Prepared(replace(self.plan, selected=selected_paths(self.plan)), self._prepare)
