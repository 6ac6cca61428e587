"""The `Translator`: segments in, translations out. It knows nothing of files or of Prefect."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, Self

from ..core.arguments import Column, as_texts
from ..core.errors import RunFailed
from ..core.languages import region_of, resolve_direction
from ..core.records import MEMORY, Segment
from ..core.settings import Settings
from ..core.settings.load import load_settings
from ..core.strategy import Strategy
from ..core.terms import GLOSSARY
from ..storage.runs import Outputs
from .batching import Batcher, Check, Done
from .plan import Plan
from .prepared import Prepared
from .results import Translation, raise_if_failed
from .strategies import check_strategy, prepare_strategy
from .unread import uses_by_strategy, uses_of_a_translator
from .window import Item, SentenceWindow, Window
from .workspace import Workspace


class Translator:
    """Holds what lasts between translations: the models, the cache, the memory and the glossary.

        with Translator(strategy="auto", memory="memory.csv") as translator:
            result = translator.translate(["Guten Tag."], source="de", target="cs")

    `settings` are the command line's options in snake case. The memory and the glossary are read
    again when their files change. Threads can share a translator, and their calls are then
    translated in common batches.
    """

    def __init__(self, **settings: Any) -> None:
        resolved = load_settings(settings, "translate")
        check_strategy(resolved.strategy)
        self._start(Workspace("translate", resolved), resolved)
        self._keywords = settings
        self.workspace.note_unused(uses_of_a_translator(settings))

    @classmethod
    def within(cls, workspace: Workspace, settings: Settings | None = None) -> Self:
        """A command's translator, which works in the command's own workspace."""
        translator = cls.__new__(cls)
        translator._start(workspace, settings or workspace.settings)
        return translator

    def _start(self, workspace: Workspace, settings: Settings) -> None:
        self.workspace, self.settings = workspace, settings
        self._prepared: dict[tuple[str, str, str], Prepared[Strategy]] = {}
        self.batcher = Batcher()
        self._directions_met: set[tuple[str, str, str]] = set()
        self._fruitful: set[str] = set()
        """The directions in which a sentence has been translated."""
        if settings.memory and settings.about()["memory"].belongs_to(workspace.command):
            workspace.library.memory(settings)  # A damaged file is refused before any long work.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.workspace.runner.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the settings are pickled, so `Dataset.map` sees the same function at every run."""
        return partial(Translator, **self._keywords), ()

    def translate(self, texts: str | Column, *, source: str, target: str) -> Translation:
        """Translate a list or column, which has a segment per item, or a single string.

        Raises `InputError` for bad input or settings, before any long work, and else `RunFailed`.
        """
        texts = [texts] if isinstance(texts, str) else as_texts(texts, "texts")
        items = [Item(text, "", place, str(place + 1)) for place, text in enumerate(texts)]
        return self.translate_items(items, *resolve_direction(source, target), region_of(target))

    def translate_items(
        self,
        items: Sequence[Item],
        source: str,
        target: str,
        region: str = "",
        check: Check = lambda: None,
    ) -> Translation:
        """One call, with counts and faults of its own. The languages are FLORES codes."""
        direction = source, target, region
        call = self.within(workspace := self.workspace.afresh(), self.settings)
        prepared = call.prepare(*direction)
        if direction not in self._directions_met:
            self._directions_met.add(direction)
            workspace.note_unused(uses_by_strategy(prepared))
        segments = self.batcher.translate(direction, items, partial(call._batch, direction), check)
        workspace.flags = Counter(flag for segment in segments for flag in segment.flags)
        if self.settings.dry_run:
            workspace.flags.clear()
        raise_if_failed(workspace)
        return Translation(workspace.summary(), segments)

    def _batch(self, direction: tuple[str, str, str], items: list[Item], is_shared: bool) -> Done:
        """A shared batch has a workspace of its own, so that no call meets another's faults."""
        worker = self.within(self.workspace.afresh(), self.settings) if is_shared else self
        source, target, region = direction
        before = worker.workspace.surplus_of_computed_rows()
        with worker.workspace.database.staying_open():
            segments = list(worker.stream(items, len(items), source, target, region=region))
        if is_shared:
            self.workspace.add_counts(worker.workspace)
        return Done(segments, worker.workspace.surplus_of_computed_rows() > before)

    def prepare(self, source: str, target: str, region: str = "") -> Prepared[Strategy]:
        """Work out and check a direction's plan, once. The languages are FLORES codes."""
        if (key := (source, target, region)) not in self._prepared:
            plan = Plan(self.workspace, self.settings, source, target, region=region)
            self._prepared[key] = Prepared(plan, prepare_strategy)
        return self._prepared[key]

    def stream(
        self,
        items: Iterable[Item],
        count: int,
        source: str,
        target: str,
        label: str = "",
        region: str = "",
    ) -> Iterator[Segment]:
        """Translate `count` items, a window at a time. `label` names them in the progress."""
        workspace, settings = self.workspace, self.settings
        windows = workspace.windows(items, count, settings.strategy, lambda one: one.text, label)
        regions = frozenset(one for _, code, one in self._prepared if code == target)
        with contextlib.closing(windows):
            for own in windows:
                prepared = self.prepare(source, target, region).ready
                plan, strategy = prepared.plan, prepared.function
                window = (
                    SentenceWindow(own)
                    if own[0].sentence
                    else Window(plan, prepared.needs, own, regions)
                )
                with workspace.cache.committing_together():
                    while sentences := window.wanted():
                        workspace.cache.hops.sentences += len(sentences)
                        window.take(sentences, strategy(sentences))
                    segments = window.segments()
                workspace.end_window(*_outputs(plan, own, segments))
                self._stop_if_nothing_works(plan, segments)
                yield from segments

    def _stop_if_nothing_works(self, plan: Plan, segments: list[Segment]) -> None:
        """A few failures are flagged. If nothing ever came out, the fault is not a sentence's."""
        sentences = (sentence for segment in segments for sentence in segment.sentences)
        made = [one for one in sentences if one.chosen not in (MEMORY, GLOSSARY)]
        if any("failed" not in one.flags for one in made):
            self._fruitful.add(plan.direction)
        failure = self.workspace.cache.first_failure
        if made and failure and plan.direction not in self._fruitful:
            what = "line could be combined" if plan.combines else "sentence could be translated"
            raise RunFailed(f"No {what}. {failure.reason}")


def _outputs(plan: Plan, items: Sequence[Item], segments: list[Segment]) -> Iterator[Outputs]:
    """The window's segments, grouped by their system and file. Each learns where it stands."""
    for item, segment in zip(items, segments, strict=True):
        segment.key, segment.context, segment.note = item.key, item.context, item.note
        segment.region = plan.region
    pairs = zip(items, segments, strict=True)
    for (system, file), group in groupby(pairs, lambda pair: (pair[0].system, pair[0].file)):
        own, made = zip(*group, strict=True)
        references = [item.reference for item in own if item.reference is not None]
        if system is not None:
            yield Outputs(system, plan.direction, own[0].position, made, references or None, file)
