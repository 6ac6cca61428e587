"""Matching `--column` to a file's own names."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

DEFAULT_COLUMN = "text"


def find_columns(wanted: str, names: Sequence[str]) -> list[list[int]]:
    """For each wanted name, the positions that have it. An exact match beats a loose one."""
    if whole := _positions(wanted, names):
        return [whole]
    return [_positions(part.strip(), names) for part in wanted.split(",")]


def list_names(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:80]) for name in names[:20])
    return shown + (", ..." if len(names) > 20 else "")


def _positions(wanted: str, names: Sequence[str]) -> list[int]:
    exact = [index for index, name in enumerate(names) if name == wanted]
    loose = loosely(wanted)
    return exact or [index for index, name in enumerate(names) if loose and loosely(name) == loose]


@lru_cache(maxsize=1024)
def loosely(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
