"""What `--memory` knows of a direction's segments and sentences."""

from ..core.records import MEMORY, Segment, Sentence, SentenceResult, View
from ..memory.checks import check_correction
from ..memory.lookup import Contexts
from ..text.spans import Marked
from .plan import Plan


class Recall:
    """Without `--memory`, it knows nothing."""

    def __init__(self, plan: Plan, wants_examples: bool, regions: frozenset[str]) -> None:
        self._own, self._others, self._wants_examples = None, {}, wants_examples
        if plan.settings.memory:
            memory = plan.workspace.library.memory(plan.settings)
            self._own = memory.into(plan.source, plan.target, plan.region, regions)
            others = (code for code in memory.targets(plan.source) if code != plan.target)
            self._others = {code: memory.into(plan.source, code) for code in others}

    def segment(self, text: Marked, contexts: Contexts, key: str) -> Segment | None:
        if not self._own or (found := self._own.find(text, contexts)) is None:
            return None
        body = text.strip()
        indent, _, trailing = text.partition(body)
        hit = _hit(body, found)
        # People also write into the memory by hand, and nothing has checked those rows.
        if check_correction(text.show(body), text.show(found), self._own.target, key):
            hit.flags.append("lost_placeholder")
        return Segment(str(text), indent + found + trailing, hit.flags[:], 1.0, [hit])

    def sentence(
        self, text: str, segment: Marked, contexts: Contexts, reference: str | None
    ) -> Sentence | SentenceResult:
        """The sentence's translation, or else all that may help a strategy to find one."""
        if self._own and (found := self._own.find_sentence(text, segment, contexts)):
            return _hit(text, found)
        views = tuple(
            View(language, found)
            for language, memory in self._others.items()
            if (found := memory.find_sentence(text, segment, contexts))
        )
        examples = self._own.nearest(text) if self._own and self._wants_examples else ()
        return Sentence(text, reference, views=views, examples=examples)


def _hit(source: str, translation: str) -> SentenceResult:
    return SentenceResult(source, translation, MEMORY, confidence=1.0)
