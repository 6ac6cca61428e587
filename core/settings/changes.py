"""Which results a setting can change."""

from enum import IntEnum


class Changes(IntEnum):
    """From FILES on, each level also changes those before it."""

    NOTHING = 0
    DATA = 1
    """Which sentences, metrics or pivots are used. Results record those, and not the setting."""
    FILES = 2
    """How a document is read or written, and so whether its translation is up to date."""
    OUTPUT = 3
    """A sentence's translation, and so what an evaluation records of a system."""
    CANDIDATES = 4
    """The ranked candidates, and so the plan of a merger that is trained on them."""
    PATHS = 5
    """The translation along a single path, and so the ranking that `select` stores."""
    TRAINING = 6
    """Every trained model, even one that reads no candidates."""


NOTHING, DATA, FILES, OUTPUT, CANDIDATES, PATHS, TRAINING = Changes
