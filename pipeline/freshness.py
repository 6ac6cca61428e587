"""What decides whether a translated file is up to date."""

from ..core.recipes import canonical_json
from ..core.settings.changes import FILES
from ..core.settings.effects import contents, key_settings
from ..core.version import VERSION
from ..memory.library import glossary_digest
from .plan import SELECTED, Plan
from .recall import memory_digest
from .selection.choosing import paths_of


def file_recipe(plan: Plan) -> bytes:
    """Everything that decides a file's translation, apart from the file itself."""
    settings, pin = plan.settings, plan.run.models.weights
    chosen = key_settings(settings, FILES, pin) | contents(settings, FILES, pin)
    if settings.memory:  # As this run read it, since another may have added to it by now.
        chosen["memory"] = memory_digest(plan.run, settings.memory)
    if settings.glossary:
        chosen["glossary"] = glossary_digest(plan.run, settings.glossary)
    recipe = {
        "version": VERSION,
        "direction": plan.direction,
        "settings": chosen,
        "model": plan.model.model_dump(mode="json") if plan.uses_model else None,
        "paths": paths_of(plan) if SELECTED in (settings.pivots or ()) else None,
    }
    if settings.routes:
        recipe["routed"] = [each.model.model_dump(mode="json") for each in plan.in_use]
    return canonical_json(recipe).encode()
