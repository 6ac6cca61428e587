"""Saying so when a target names a region, as `pt-PT` does, and a model cannot be told of it."""

from ..core.families import family_named
from ..core.languages import language_name, region_name, usual_region
from .needs import Needs
from .plan import Plan

# Models learn these from a mix of standards, so even the usual region is not assured.
_MIXED = frozenset({"eng_Latn", "por_Latn", "spa_Latn"})


def disclose_region(plan: Plan, needs: Needs) -> None:
    settings = plan.settings
    if not plan.region or (plan.region == usual_region(plan.target) and plan.target not in _MIXED):
        return
    if settings.strategy == "llm" and settings.llm_when == "always":
        return
    if untold := next((each for each in needs.in_use(plan) if not _can_be_told(each)), None):
        plan.workspace.note(
            f"The model {untold.settings.model} has one {language_name(plan.target)}, so its "
            f"wording may not be that of {region_name(plan.region)} ({plan.region}). "
            "An LLM is told the region, and --memory keeps your wording for it."
        )


def _can_be_told(plan: Plan) -> bool:
    prompting = family_named(plan.facts.family).prompting
    # In this process, such a model's chat template writes the whole prompt by itself.
    return prompting is not None and not (prompting.turn == "fields" and plan.facts.gives_tokens)
