"""Running a strategy over a stream of segments, a bounded window at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

from ..core.records import MEMORY, Segment, Sentence, SentenceResult, merge_flags
from ..core.strategy import Strategy
from ..core.terms import GLOSSARY
from ..storage.runs import Outputs
from .plan import Plan
from .recall import Recall
from .stages.markup import segment_translator

WINDOW_SEGMENTS = 1024
WINDOW_CHARACTERS = 250_000

Member = TypeVar("Member")


class Item(NamedTuple):
    """A segment to translate, and where its translation is recorded."""

    text: str
    system: str
    position: int
    key: str | None = None
    reference: str | None = None
    file: str | None = None


def windows(
    members: Iterable[Member], text_of: Callable[[Member], str] = str
) -> Iterator[list[Member]]:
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


def translate_stream(
    plan: Plan,
    strategy: Strategy,
    texts: Iterable[str],
    count: int,
    *,
    system: str,
    references: Sequence[str] | None = None,
) -> Iterator[Segment]:
    """Translate `count` segments, and record them as the outputs of `system`."""
    items = (
        Item(text, system, position, reference=references[position] if references else None)
        for position, text in enumerate(texts)
    )
    return translate_items(plan, strategy, items, count)


def translate_items(
    plan: Plan, strategy: Strategy, items: Iterable[Item], count: int
) -> Iterator[Segment]:
    recall = Recall(plan, plan.settings.memory)

    def translate(window: list[Item]) -> list[Segment]:
        texts, references = [item.text for item in window], [item.reference for item in window]
        return translate_window(plan, strategy, texts, references, recall)

    return recorded_windows(plan, items, count, translate, "No sentence could be translated.")


def recorded_windows(
    plan: Plan,
    items: Iterable[Item],
    count: int,
    translate: Callable[[list[Item]], list[Segment]],
    failure: str,
) -> Iterator[Segment]:
    """Give `translate` a window at a time, and store its segments. `failure` is if all fail."""
    run, done = plan.run, 0
    for window in windows(items, lambda item: item.text):
        label = f"segments {done + 1:,}–{done + len(window):,} of {count:,}"
        with run.progress.part(len(window), count, label, kind=plan.settings.strategy):
            segments = translate(window)
        run.flush(*_outputs(plan, window, segments))
        sentences = (sentence for segment in segments for sentence in segment.sentences)
        made = [one for one in sentences if one.chosen not in (MEMORY, GLOSSARY)]
        plan.stop_if_nothing_works(made, failure)
        done += len(window)
        yield from segments


def translate_window(
    plan: Plan,
    strategy: Strategy,
    texts: Sequence[str],
    references: Sequence[str | None] | None = None,
    recall: Recall | None = None,
    places_markup: bool = True,
) -> list[Segment]:
    """What the memory holds is used as it stands, and the rest goes to the strategy."""
    recall = recall or Recall(plan, None)
    hits = list(map(recall.segment, texts))
    places = [place for place, hit in enumerate(hits) if hit is None]
    if references and any(references) and any(hits):
        plan.run.note(
            "--memory holds some of the sentences being evaluated, which flatters the scores."
        )

    def describe(index: int, sentence: str) -> Sentence | SentenceResult:
        known = recall.sentence(sentence, references[places[index]] if references else None)
        term = plan.glossary and plan.glossary.whole(sentence, plan.target)
        if term and isinstance(known, Sentence):
            return SentenceResult(sentence, term, GLOSSARY, confidence=1.0)
        return known

    def translate(sentences: list[Sentence]) -> list[SentenceResult]:
        return _with_doubts(strategy(sentences), plan.settings.min_confidence)

    rest = [texts[place] for place in places]
    made = iter(
        segment_translator(plan, places_markup)(rest, translate=translate, describe=describe)
    )
    return [hit or next(made) for hit in hits]


def _with_doubts(results: list[SentenceResult], least: float | None) -> list[SentenceResult]:
    for result in results:
        if least and result.confidence is not None and result.confidence < least:
            result.flags = merge_flags(result.flags, ["low_confidence"])
    return results


def _outputs(plan: Plan, window: list[Item], segments: list[Segment]) -> Iterator[Outputs]:
    """One for each file in the window. Each segment gets its key."""
    for item, segment in zip(window, segments, strict=True):
        segment.key = item.key
    start = 0
    for system, group in groupby(window, lambda item: item.system):
        items = list(group)
        own, start = segments[start : start + len(items)], start + len(items)
        references = [item.reference for item in items if item.reference is not None]
        yield Outputs(
            system, plan.direction, items[0].position, own, references or None, items[0].file
        )
