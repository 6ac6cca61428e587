"""What a `Translator` works with: the database, the models, the user's files and the runner."""

import copy
import secrets
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import asdict
from typing import Self, TypeVar

from ..core.records import Json
from ..core.settings import Settings
from ..core.settings.unused import Use, unused_warnings
from ..memory.library import Library
from ..storage.database import now
from ..storage.memory_database import open_database
from ..storage.runs import Outputs
from .cache import StageCache
from .llm_ledger import LlmLedger
from .pinning import Models
from .runner import Runner
from .watchers import Watchers

WINDOW_SEGMENTS = 1024
WINDOW_CHARACTERS = 250_000

Member = TypeVar("Member")


class Workspace:
    """Creating it is quick, and starts neither a server nor a worker.

    `command` says which settings apply. The translators of one command share a workspace, and so
    its pinned models, its counts and its cap on an LLM's tokens.
    """

    def __init__(self, command: str, settings: Settings, runner: Runner | None = None) -> None:
        self.command, self.settings = command, settings
        self.runner = runner or Runner(settings.retries)
        self.database = open_database(settings.database_path)
        self.models = Models(self.database, settings.refresh_models)
        self.watchers = Watchers()
        self.library = Library(self.watchers.note)
        self._start_counting(LlmLedger())

    def afresh(self) -> Self:
        """The same models and files for another call, which has counts and faults of its own."""
        self.library.forget_changed()
        fresh = copy.copy(self)
        fresh.watchers = Watchers(self.watchers.notes)
        fresh.watchers.may_quote = self.watchers.may_quote
        fresh._start_counting(LlmLedger(self.llms.usage))
        return fresh

    def _start_counting(self, llms: LlmLedger) -> None:
        self.id = f"{now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        self.note, self.log = self.watchers.note, self.watchers.log
        self.progress = self.watchers.progress
        self.cache = StageCache(self.database, self.id, self.runner, self.watchers, self.settings)
        self.llms = llms
        self.flags: Counter[str] = Counter()
        self.verdict: str | None = None
        """Why the work counts as failed, though its output is worth writing."""
        self.extras: Json = {}
        """Further entries of the summary."""

    def windows(
        self,
        members: Iterable[Member],
        count: float,
        kind: str,
        text_of: Callable[[Member], str] = str,
        label: str = "",
    ) -> Generator[list[Member], None, None]:
        """The one loop over `count` members, a window at a time, so that memory stays bounded.

        Each window is a part of the progress, of the given `kind` of work, and is ended afterwards.
        """
        done = 0
        for window in _windows(members, text_of):
            shown = label or f"segments {done + 1:,}–{done + len(window):,} of {count:,}"
            with self.progress.part(len(window), count, shown, kind=kind):
                yield window
            self.end_window()
            done += len(window)

    def end_window(self, *outputs: Outputs) -> None:
        """Count the flags of a window's outputs, and let go of the rows that it used."""
        self.cache.end_window()
        if not self.settings.dry_run:
            self.flags.update(f for each in outputs for one in each.segments for f in one.flags)

    def add_counts(self, other: "Workspace") -> None:
        """Count the rows and hops of work that was done for this workspace in another."""
        pairs = [(self.cache.counts[stage], count) for stage, count in other.cache.counts.items()]
        for own, added in [*pairs, (self.cache.hops, other.cache.hops)]:
            for name, number in vars(added).items():
                setattr(own, name, getattr(own, name) + number)
        self.extras |= other.extras

    def surplus_of_computed_rows(self) -> int:
        return sum(count.computed - count.cached for count in self.cache.counts.values())

    def note_unused(self, uses: Iterable[Use]) -> None:
        for warning in unused_warnings(uses):
            self.note(warning)

    def summary(self) -> Json:
        stages = {
            stage.name: asdict(count) | {"seconds": round(count.seconds, 3)}
            for stage, count in self.cache.counts.items()
        }
        counts = {"stages": stages, "hops": asdict(self.cache.hops), "flags": dict(self.flags)}
        return {"run": self.id, **counts, **self.extras}


def _windows(members: Iterable[Member], text_of: Callable[[Member], str]) -> Iterator[list[Member]]:
    window: list[Member] = []
    characters = 0
    for member in members:
        window.append(member)
        characters += len(text_of(member))
        if len(window) == WINDOW_SEGMENTS or characters >= WINDOW_CHARACTERS:
            yield window
            window, characters = [], 0
    if window:
        yield window
