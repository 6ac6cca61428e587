"""What decides whether a translated file is up to date."""

from ..core.recipes import canonical_json
from ..core.settings.changes import FILES
from ..core.settings.effects import key_settings
from ..core.strategy import Strategy
from ..core.version import VERSION
from .prepared import Prepared


def file_recipe(prepared: Prepared[Strategy]) -> bytes:
    """Everything that decides a file's translation, apart from the file itself."""
    plan, needs = prepared.ready.plan, prepared.ready.needs
    settings, models, library = plan.settings, plan.workspace.models, plan.workspace.library
    chosen = key_settings(settings, FILES, models.weights)
    if settings.memory:  # As this run read it, since another may have added to it by now.
        chosen["memory"] = library.memory(settings).digest
    if settings.glossary:
        chosen["glossary"] = library.glossary(settings).digest
    recipe = {
        "version": VERSION,
        "direction": plan.direction,
        "settings": chosen,
        "model": models.description(settings) if prepared.uses_model else None,
        "paths": plan.paths if prepared.selects else None,
    }
    if plan.region:
        recipe["region"] = plan.region
    if settings.routes:
        recipe["routed"] = [models.description(each.settings) for each in needs.in_use(plan)]
    return canonical_json(recipe).encode()
