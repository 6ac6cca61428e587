"""The recipe that all who work on a data set must share, and a remote worker's own translator."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..core.cards import ModelCard
from ..core.errors import InputError
from ..core.recipes import digest
from ..core.records import Json
from ..core.settings import Settings
from ..core.settings.load import anchor_paths, revise
from ..pipeline.freshness import file_recipe
from ..pipeline.translator import Translator
from ..pipeline.unread import uses_by_strategy
from ..pipeline.workspace import Workspace
from ..storage.cards import all_cards, store_card
from ..storage.marks import Mark
from ..storage.memory_database import IN_MEMORY
from .division import Unit
from .rows import Target
from .unit import Output, do_unit


def _without_probing(translator: Translator) -> Translator:
    """A translator that can check a plan without loading the model to choose its precision."""
    settings = translator.settings
    if settings.precision != "auto":
        return translator
    return Translator.within(
        translator.workspace, settings.model_copy(update={"precision": "fp32"})
    )


def check_plans(translator: Translator, source: str, targets: Sequence[Target]) -> None:
    """Refuse a direction that the settings cannot serve, and warn of settings without effect."""
    checker = _without_probing(translator)
    uses = (use for one in targets for use in uses_by_strategy(one.prepared(checker, source)))
    own = (use for use in uses if use.setting != "--precision" or checker is translator)
    translator.workspace.note_unused(own)


def recipe_of(translator: Translator, source: str, targets: Sequence[Target]) -> str:
    """The hash of all that decides a unit's files, apart from its rows.

    `--precision auto` counts as itself, so that a unit stays finished on other hardware.
    """
    settings, checker = translator.settings, _without_probing(translator)
    own = [(one.typed, file_recipe(one.prepared(checker, source))) for one in targets]
    return digest(repr([own, settings.precision, bool(settings.rejects)])).hex()


class Report(NamedTuple):
    """What comes back from a worker. It holds no row."""

    marks: list[Mark]
    summary: Json
    notes: list[str]


@dataclass(frozen=True)
class Setup:
    """What a worker needs in order to translate as the run that sends it would."""

    run: str
    settings: Settings
    source: str
    cards: dict[str, ModelCard]
    """They pin each hub model to the commit that the run began with."""

    @classmethod
    def of(cls, translator: Translator, source: str) -> "Setup":
        workspace, settings = translator.workspace, translator.settings
        given = settings.model_dump(mode="json", include=settings.model_fields_set)
        anchored = anchor_paths(given, Path.cwd())
        changes = {name: value for name, value in anchored.items() if value != given[name]}
        # A worker sees only the GPU that it was given.
        changes |= {"device": "cuda"} if settings.device.startswith("cuda") else {}
        settings = revise(settings, **changes | {"db": IN_MEMORY, "refresh_models": False})
        return cls(workspace.id, settings, source, all_cards(workspace.database))

    def do(self, unit: Unit, outputs: list[Output]) -> Report:
        """Runs on the worker, which keeps its workspace and its models for the next unit."""
        if self.run not in _workspaces:
            _workspaces[self.run] = self._new_workspace()
        workspace = _workspaces[self.run].afresh()
        translator, known = Translator.within(workspace), len(workspace.watchers.notes)
        recipes = (recipe_of(translator, self.source, one.product.targets) for one in outputs)
        if list(recipes) != [one.recipe for one in outputs]:
            raise InputError(
                "A worker finds another model, memory or glossary than the run began with. Give "
                "every machine the same files at the same paths, and run again."
            )
        spent = vars(workspace.llms.usage).copy()
        marks = do_unit(translator, self.source, unit, outputs)
        llm = {name: count - spent[name] for name, count in vars(workspace.llms.usage).items()}
        return Report(marks, workspace.summary() | {"llm": llm}, workspace.watchers.notes[known:])

    def _new_workspace(self) -> Workspace:
        workspace = Workspace("translate", self.settings)
        for name, card in self.cards.items():
            store_card(workspace.database, name, card)
        return workspace


_workspaces: dict[str, Workspace] = {}
