"""What `--memory` knows of a direction's segments and sentences."""

from ..core.records import MEMORY, Segment, Sentence, SentenceResult, View
from ..text.spans import Marked
from .plan import Plan


class Recall:
    """Without `--memory`, it knows nothing."""

    def __init__(self, plan: Plan, wants_examples: bool) -> None:
        settings, library = plan.settings, plan.workspace.library
        self._others = dict(library.memory(settings).out_of(plan.source)) if settings.memory else {}
        self._own = self._others.pop(plan.target, None)
        self._wants_examples = wants_examples

    def segment(self, text: Marked) -> Segment | None:
        if not self._own or (found := self._own.find(text)) is None:
            return None
        body = text.strip()
        indent, _, trailing = text.partition(body)
        return Segment(str(text), indent + found + trailing, [], 1.0, [_hit(body, found)])

    def sentence(
        self, text: str, segment: Marked, reference: str | None
    ) -> Sentence | SentenceResult:
        """The sentence's translation, or else all that may help a strategy to find one."""
        if self._own and (found := self._own.find_sentence(text, segment)):
            return _hit(text, found)
        views = tuple(
            View(language, found)
            for language, memory in self._others.items()
            if (found := memory.find_sentence(text, segment))
        )
        examples = self._own.nearest(text) if self._own and self._wants_examples else ()
        return Sentence(text, reference, views=views, examples=examples)


def _hit(source: str, translation: str) -> SentenceResult:
    return SentenceResult(source, translation, MEMORY, confidence=1.0)
