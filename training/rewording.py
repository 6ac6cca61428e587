"""More text for a teacher to translate: the user's own, sent into a pivot language and back."""

from typing import NamedTuple

from ..core.errors import InputError
from ..core.records import Sentence
from ..pipeline.plan import DEFAULT_PIVOTS, Plan
from ..pipeline.translator import Translator
from .lessons import one_hop, translated


class RoundTrip(NamedTuple):
    translator: Translator
    hops: list[tuple[str, str]]

    def reworded(self, sentences: list[Sentence]) -> list[Sentence]:
        """The distinct results of the round trip, but for those flagged on either hop."""
        texts = [sentence.text for sentence in sentences]
        for hop in self.hops:
            with self.translator.workspace.progress.part(1, len(self.hops)):
                results = translated(self.translator, hop, list(map(Sentence, texts)), "rewording")
            texts = list(dict.fromkeys(one.translation for one in results if not one.flags))
        return list(map(Sentence, texts))


def round_trip(plan: Plan, model: str, family: str | None, is_required: bool) -> RoundTrip | None:
    """The hop out and the hop back, if any. The untuned `model` takes them, since it is free."""
    facts = plan.workspace.models.facts(model, family)
    for pivot in DEFAULT_PIVOTS:
        hops = [(plan.source, pivot), (pivot, plan.source)]
        if pivot != plan.source and all(facts.translates(*hop) for hop in hops):
            return RoundTrip(one_hop(plan, model, family, glossary=None), hops)
    if is_required:
        raise InputError(
            f"--reword needs {model} to translate {plan.source} into English, Spanish or French "
            "and back, which it cannot. Remove the flag."
        )
    return None
