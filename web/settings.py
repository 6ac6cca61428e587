"""The service takes `translate`'s settings, but for those that only make sense for a run."""

import logging

from ..core.records import Json
from ..core.settings import Settings
from ..core.settings.load import load_settings, revise
from ..core.settings.unused import Use, flag, unused_warnings
from ..files.repository import with_config

_OF_A_RUN = (
    "dry_run", "strict", "artifact_text", "runner", "ray_address", "workers",
    "source_languages", "quality_columns", "rejects", "shard",
)  # fmt: skip


def service_settings(flags: Json) -> Settings:
    """A config that runs share may hold any of them, and draws no warning."""
    settings = load_settings(with_config(flags), "web")
    typed = (name for name in (*_OF_A_RUN, "tracking") if flags.get(name))
    for warning in unused_warnings(Use(flag(one), False, "It is for a run.") for one in typed):
        logging.getLogger("pivotmt").warning(warning)
    changed = settings.model_fields_set.intersection(_OF_A_RUN)
    return revise(settings, **{name: Settings.model_fields[name].default for name in changed})
