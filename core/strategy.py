"""What a strategy is, once it has been prepared for a plan."""

from collections.abc import Callable

from .records import Sentence, SentenceResult

Strategy = Callable[[list[Sentence]], list[SentenceResult]]


def failed(source: str) -> SentenceResult:
    """A sentence that could not be translated stays as it is, so that nothing is lost."""
    return SentenceResult(source, source, chosen="source", flags=["failed"])
