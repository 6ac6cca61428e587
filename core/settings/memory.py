"""Settings for keeping people's translations and terms, and for finding what needs their review."""

from .changes import FILES, OUTPUT
from .fields import Group, UserPath, setting
from .panels import TEXT


class MemorySettings(Group):
    memory: UserPath | None = setting(
        None, TEXT, OUTPUT, only=("translate", "evaluate", "train distil")
    )
    """A CSV, TSV or TMX file of people's translations. Edits to outputs are added to it."""
    glossary: UserPath | None = setting(
        None, TEXT, OUTPUT, only=("translate", "evaluate", "combine", "check", "train distil")
    )
    """A CSV, TSV or TBX file of terms to translate as given, and names to leave as they are."""
    min_confidence: float | None = setting(
        None, TEXT, FILES, only=("translate", "evaluate", "combine", "check"), ge=0, le=1
    )
    """Flag a sentence `low_confidence` if its confidence, from 0 to 1, is less than this."""
