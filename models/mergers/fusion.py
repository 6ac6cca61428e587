"""QE-fusion (Vernikos and Popescu-Belis 2024): a beam search over where the candidates differ.

The published code replaces every occurrence of a span's string, and splits only at spaces. Here a
span is a position, and a script without spaces is split into characters.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import regex

from ...core.languages import uses_spaces

Scorer = Callable[[list[list[str]]], list[list[float | None]]]
"""Each sentence's texts to their scores; None where one could not be computed."""

BEAM = 5

# Within unspaced text, a number, a Latin word or a placeholder stays whole.
_UNSPACED_TOKEN = regex.compile(r"(?:[!-~]+|\X)\s*")
_SPACED_TOKEN = regex.compile(r"[^ ]+ *")


@dataclass(frozen=True, slots=True)
class _Hypothesis:
    head: tuple[str, ...]
    """What stands in place of the base's tokens before `position`."""
    position: int
    score: float


class _Search:
    """One sentence's beam. Tokens carry their trailing space."""

    def __init__(self, ranked: Sequence[tuple[str, float]], language: str) -> None:
        self.token = _SPACED_TOKEN if uses_spaces(language) else _UNSPACED_TOKEN
        self.end = " " if uses_spaces(language) else ""
        (self.best, score), *others = ranked
        self.base = self._split(self.best)
        self.beam = [_Hypothesis((), 0, score)]
        self.spans = self._spans([text for text, _ in others])

    def _split(self, text: str) -> tuple[str, ...]:
        return tuple(self.token.findall(text.strip() + self.end))

    def _spans(self, others: list[str]) -> list[tuple[tuple[int, int], list[tuple[str, ...]]]]:
        alternatives: dict[tuple[int, int], list[tuple[str, ...]]] = defaultdict(list)
        for tokens in map(self._split, dict.fromkeys(others)):
            edits = SequenceMatcher(None, self.base, tokens, autojunk=False).get_opcodes()
            for kind, start, stop, other_start, other_stop in edits:
                if kind != "equal":
                    alternatives[start, stop].append(tokens[other_start:other_stop])
        return sorted(alternatives.items())

    def text(self, head: tuple[str, ...], position: int) -> str:
        if not position and not head:
            return self.best
        return "".join(head + self.base[position:]).strip()

    def propose(self, step: int) -> dict[str, tuple[tuple[str, ...], int]]:
        """The new texts from putting each alternative of one span into each member of the beam."""
        if step >= len(self.spans):
            return {}
        (start, stop), alternatives = self.spans[step]
        known = {"", *(self.text(member.head, member.position) for member in self.beam)}
        edits = [
            (member.head + self.base[member.position : start] + alternative, stop)
            for member in self.beam
            if member.position <= start
            for alternative in alternatives
        ]
        return {text: edit for edit in edits if (text := self.text(*edit)) not in known}

    def keep_best(self, scored: list[_Hypothesis]) -> None:
        self.beam = sorted(self.beam + scored, key=lambda member: -member.score)[:BEAM]


def fuse(
    pools: Sequence[Sequence[tuple[str, float]]], language: str, score: Scorer
) -> list[tuple[str, float]]:
    """The best text and its score for each pool of `(text, score)`, whose first is the base.

    All sentences advance together, so `score` is called once a step, with a large batch.
    """
    searches = [_Search(pool, language) for pool in pools]
    for step in range(max((len(search.spans) for search in searches), default=0)):
        proposals = [search.propose(step) for search in searches]
        scores = score([list(proposal) for proposal in proposals])
        for search, proposal, found in zip(searches, proposals, scores, strict=True):
            edits = zip(proposal.values(), found, strict=True)
            scored = [_Hypothesis(*edit, value) for edit, value in edits if value is not None]
            search.keep_best(scored)
    winners = [(search, search.beam[0]) for search in searches]
    return [(search.text(best.head, best.position), best.score) for search, best in winners]
