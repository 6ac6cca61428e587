"""What decides whether a translated file is up to date."""

from ...core.recipes import canonical_json
from ...core.settings.changes import FILES
from ...core.settings.effects import contents, key_settings
from ...core.version import VERSION
from .glossary import glossary_digest
from .job import SELECTED, Job
from .memory import memory_digest
from .paths import paths_of


def file_recipe(job: Job) -> bytes:
    """Everything that decides a file's translation, apart from the file itself."""
    settings, pin = job.settings, job.run.models.weights
    chosen = key_settings(settings, FILES, pin) | contents(settings, FILES, pin)
    if settings.memory:  # As this run read it, since another may have added to it by now.
        chosen["memory"] = memory_digest(job.run, settings.memory)
    if settings.glossary:
        chosen["glossary"] = glossary_digest(job.run, settings.glossary)
    recipe = {
        "version": VERSION,
        "direction": job.direction,
        "settings": chosen,
        "model": job.model.model_dump(mode="json") if job.uses_model else None,
        "paths": paths_of(job) if SELECTED in (settings.pivots or ()) else None,
    }
    if settings.routes:
        recipe["routed"] = [each.model.model_dump(mode="json") for each in job.in_use]
    return canonical_json(recipe).encode()
