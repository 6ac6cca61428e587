"""The one check for a setting that was given and has no effect."""

from collections.abc import Iterable
from typing import NamedTuple


class Use(NamedTuple):
    """Whether one part of a command (a strategy, a file's format, a system) reads a setting."""

    setting: str
    """As the user knows it: `--beam`, or `The route de:en=MODEL`."""
    is_read: bool
    reason: str
    """The sentence that explains it, should no part read the setting."""
    value: str = ""
    """The systems of an evaluation may each have their own, and each must be read."""


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def unused_warnings(uses: Iterable[Use]) -> list[str]:
    """A warning for each setting that none of these parts reads."""
    uses = list(uses)
    read = {(use.setting, use.value) for use in uses if use.is_read}
    unread = (use for use in uses if (use.setting, use.value) not in read)
    return list(dict.fromkeys(f"{use.setting} has no effect here. {use.reason}" for use in unread))
