"""More text for a teacher to translate: the user's own, sent into a pivot language and back."""

from ..core.errors import InputError
from ..core.records import Sentence
from ..core.settings.load import revise
from ..pipeline.plan import DEFAULT_PIVOTS, Plan
from ..pipeline.strategies.paths import direct
from .lessons import translated


def round_trip(plan: Plan, model: str, family: str | None, is_required: bool) -> list[Plan]:
    """The hop out and the hop back, if any. The untuned `model` takes them, since it is free."""
    alone = {"strategy": "direct", "routes": (), "direct_model": None, "pivots": None}
    settings = revise(plan.settings, model=model, family=family, glossary=None, **alone)
    facts = plan.run.models.facts(model, family)
    for pivot in DEFAULT_PIVOTS:
        hops = [(plan.source, pivot), (pivot, plan.source)]
        if pivot != plan.source and all(facts.translates(*hop) for hop in hops):
            return [Plan(plan.run, settings, *hop) for hop in hops]
    if is_required:
        raise InputError(
            f"--reword needs {model} to translate {plan.source} into English, Spanish or French "
            "and back, which it cannot. Remove the flag."
        )
    return []


def reworded(hops: list[Plan], sentences: list[Sentence]) -> list[Sentence]:
    """What comes back, each once. A sentence that a guard flags on either hop is left out."""
    texts = [sentence.text for sentence in sentences]
    for hop in hops:
        with hop.run.progress.part(1, len(hops)):
            results = translated(hop, direct(hop), list(map(Sentence, texts)), "rewording")
        texts = list(dict.fromkeys(result.translation for result in results if not result.flags))
    return list(map(Sentence, texts)) if hops else []
