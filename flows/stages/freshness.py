"""What decides whether a translated file is up to date."""

from importlib.metadata import version
from pathlib import Path

from ...core.recipes import canonical_json
from ...core.settings.operations import OperationSettings
from .job import SELECTED, Job

# Settings that cannot change a file's translation.
_TRANSIENT = {
    *OperationSettings.model_fields,
    *("config", "device", "batch_size", "threads", "strict", "refresh_models", "source_languages"),
}


def file_recipe(job: Job) -> bytes:
    """All that decides a file's translation, but the file."""
    settings = job.settings.model_dump(mode="json", exclude=_TRANSIENT)
    local = [
        Path(str(value)) for key, value in settings.items() if key.endswith("_model") and value
    ]
    weights = sorted(path for folder in local for path in folder.rglob("*") if path.is_file())
    recipe = {
        "version": version("pivotmt"),
        "direction": job.direction,
        "settings": settings,
        "model": job.model.model_dump(mode="json") if job.uses_model else None,
        "paths": job.paths if SELECTED in (job.settings.pivots or ()) else None,
        "other_models": [path.stat().st_mtime_ns for path in weights],
    }
    return canonical_json(recipe).encode()
