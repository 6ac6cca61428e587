"""Dividing a window of segments into the sentences that a strategy reads, and joining them again.

The caller translates what `wanted` gives and hands it to `take`, until nothing is wanted.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ..core.families import family_named
from ..core.records import Segment, Sentence, SentenceResult
from ..core.terms import GLOSSARY
from ..memory.lookup import contexts_of
from ..text.punctuation import ZERO_WIDTH_SPACE
from ..text.segments import Segmented
from ..text.spans import Marked
from ..text.strings import mark_string, written_string
from .needs import Needs
from .plan import Plan
from .recall import Recall
from .stages.candidates import Offered
from .stages.markup import align, recase


class Item(NamedTuple):
    """A segment to translate, and where a run records its translation."""

    text: str
    system: str | None = None
    """The name that it is recorded under. None is not recorded."""
    position: int = 0
    key: str | None = None
    reference: str | None = None
    file: str | None = None
    sentence: Sentence | None = None
    """If given, the strategy gets exactly this: the text is neither looked up nor divided."""
    context: str = ""
    note: str = ""


class Window:
    """What the memory holds is used as it stands. The rest is divided into sentences."""

    def __init__(
        self, plan: Plan, needs: Needs, items: Sequence[Item], regions: frozenset[str] = frozenset()
    ) -> None:
        """`regions` are all those of the target language that the run translates for."""
        self._plan, self._recall = plan, Recall(plan, needs.examples, regions)
        self._items = items
        self._hits = [
            self._recall.segment(
                Marked.of(item.text), contexts_of(item.context, item.key), item.key or ""
            )
            for item in items
        ]
        self._rest = [
            item._replace(text=mark_string(item.text, plan.settings.string_syntax))
            for item, hit in zip(items, self._hits, strict=True)
            if hit is None
        ]
        if any(self._hits) and any(item.reference for item in items):
            plan.workspace.note(
                "--memory holds some of the sentences being evaluated, which flatters the scores."
            )
        facts, aligner = needs.reader and needs.reader.facts, needs.aligner(plan)
        self._segmented = Segmented(
            [str(item.text) for item in self._rest],
            plan.source,
            plan.target,
            split=plan.settings.split,
            preprocess=plan.settings.preprocess,
            moses_punctuation=bool(facts and family_named(facts.family).moses_punctuation),
            unknown_marks=facts.unknown_marks if facts else ZERO_WIDTH_SPACE,
            describe=self._describe,
            align=aligner and partial(align, aligner),
            recase=aligner and partial(recase, aligner),
        )
        self.wanted, self.take = self._segmented.wanted, self._segmented.take

    def segments(self) -> list[Segment]:
        made = zip((item.text for item in self._rest), self._segmented.segments(), strict=True)
        return [
            _shown(item.text, item.text, hit) if hit else _shown(item.text, *next(made))
            for item, hit in zip(self._items, self._hits, strict=True)
        ]

    def _describe(self, index: int, sentence: str) -> Sentence | SentenceResult:
        item = self._rest[index]
        contexts = contexts_of(item.context, item.key)
        known = self._recall.sentence(sentence, Marked.of(item.text), contexts, item.reference)
        term = self._plan.glossary and self._plan.glossary.whole(sentence, self._plan.target)
        if term and isinstance(known, Sentence):
            return SentenceResult(sentence, term, GLOSSARY, confidence=1.0)
        return known


def _shown(given: str, marked: str, segment: Segment) -> Segment:
    """The segment as users see it, with the source's own syntax in the place of each token.

    A format that marked the `given` text gets the tokens back. A plain string is written here.
    """
    text = Marked.of(marked)
    show = text.show
    if not text.spans:
        return segment
    sentences = [
        replace(
            sentence,
            source=show(sentence.source),
            translation=show(sentence.translation),
            candidates=[
                replace(one, text=show(one.text), via=one.via and show(one.via))
                for one in sentence.candidates
            ],
            views=[replace(view, text=show(view.text)) for view in sentence.views],
        )
        for sentence in segment.sentences
    ]
    if not isinstance(given, Marked):
        translation = written_string(given, text, segment.translation)
        return replace(segment, source=given, translation=translation, sentences=sentences)
    return replace(
        segment,
        source=show(text),
        translation=show(segment.translation),
        sentences=sentences,
        hidden_source=str(text),
        hidden_translation=segment.translation,
    )


class SentenceWindow:
    """A window whose items are ready sentences, as in `combine` and in distilling."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._sentences = [item.sentence or Sentence(item.text) for item in items]
        self._results: dict[Sentence, SentenceResult] = {}

    def wanted(self) -> list[Sentence]:
        return [] if self._results else [s for s in self._sentences if _commonest(s) is None]

    def take(self, sentences: list[Sentence], results: list[SentenceResult]) -> None:
        self._results.update(zip(sentences, results, strict=True))

    def segments(self) -> list[Segment]:
        return [
            Segment(sentence.text, result.translation, result.flags, result.confidence, [result])
            if (result := self._results.get(sentence))
            else Segment(sentence.text, _commonest(sentence) or "")
            for sentence in self._sentences
        ]


def _commonest(line: Sentence) -> str | None:
    """What most systems made of a line without letters, whose numbers they may have localised."""
    if not isinstance(line, Offered) or any(map(str.isalpha, line.text)):
        return None
    votes = Counter(text for _, text in line.offers if text.strip())
    return votes.most_common(1)[0][0] if votes and line.text.strip() else line.text
