"""Searching again where a hop has lost a glossary's term.

What the model gets right unaided stays as it is, and shares its row with any other run.
"""

from collections.abc import Callable, Sequence
from functools import partial

from ...core.records import Json
from ...core.terms import Term, with_terms
from ...text.terms import holds, with_rivals

Rows = list[Json | None]
Search = Callable[[list[Json]], Rows]
"""From `DecodeRecipe`'s inputs to its outputs."""
Alone = Callable[[list[tuple[str, str]]], Rows]
"""From some of the source's words, each with a target language, to `DecodeRecipe`'s outputs."""


def holding_terms(
    search: Search, alone: Alone, inputs: list[Json], rows: Rows, terms: list[Sequence[Term]]
) -> Rows:
    """The usual search's `rows`, with a steered search wherever a whole beam lacks a term."""

    def lost(place: int, hypothesis: Json) -> list[Term]:
        return [
            t for t in terms[place] if not holds(t, hypothesis["text"], inputs[place]["target"])
        ]

    def faults(place: int, hypothesis: Json) -> tuple[bool, int]:
        """A translation that was cut off is worse than one that lost a term."""
        return "truncated" in hypothesis["flags"], len(lost(place, hypothesis))

    rows, lacking = list(rows), {}
    for place, row in enumerate(rows):
        if row and lost(place, row):
            best, *others = sorted([row, *row["runners_up"]], key=partial(faults, place))
            rows[place] = usual = row | best | {"runners_up": others}
            if lost(place, best):
                lacking[place] = usual
    if not lacking:
        return rows

    missing = {place: lost(place, usual) for place, usual in lacking.items()}
    words = list({(t.given, inputs[p]["target"]): None for p, own in missing.items() for t in own})
    renderings = dict(zip(words, map(_texts, alone(words)), strict=True))
    asked = []
    for place, usual in lacking.items():
        own, target = terms[place], inputs[place]["target"]
        rivalled = [
            with_rivals(term, renderings[term.given, target], usual["text"], own, target)
            if term in missing[place]
            else term
            for term in own
        ]
        asked.append(with_terms(inputs[place], rivalled))
    for (place, usual), row in zip(lacking.items(), search(asked), strict=True):
        rows[place] = row and min(usual, row, key=partial(faults, place))
    return rows


def _texts(row: Json | None) -> list[str]:
    return [hypothesis["text"] for hypothesis in [row, *row["runners_up"]]] if row else []
