"""Every setting that commands share, in groups, and how their sources are layered."""

from .evaluation import EvaluationSettings
from .files import FileSettings
from .memory import MemorySettings
from .merging import MergingSettings
from .operations import OperationSettings
from .translation import TranslationSettings


class Settings(
    OperationSettings,
    EvaluationSettings,
    MemorySettings,
    FileSettings,
    MergingSettings,
    TranslationSettings,
):
    """A field here is at once a flag, a `PIVOTMT_*` variable, a config key and a keyword."""
