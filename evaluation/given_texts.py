"""What `score` was given, as files or as lists, read into columns of equal length."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..core.arguments import as_texts, check_path, is_path, wrong_type
from ..core.errors import InputError
from ..formats import read_lines
from ..formats.corpora.corpus import check_aligned


class NamedLines(NamedTuple):
    name: str
    lines: list[str]
    path: Path | None = None


def are_texts(given: Any) -> bool:
    """Whether it is one list of texts, and not of files or of further lists."""
    if given is None or is_path(given) or isinstance(given, Mapping):
        return False
    if not isinstance(given, list | tuple):
        return True  # A pandas, Arrow or NumPy column.
    return bool(given) and not any(
        os.path.isfile(item) if isinstance(item, str) else isinstance(item, Path | Iterable)
        for item in given
    )


def columns_of(
    given: Any, role: str, encoding: str | None, *, are_files: bool = False
) -> list[NamedLines]:
    """`given` is a file or a list of texts, a list of either, or a mapping from names to either."""
    if given is None:
        return []
    if is_path(given) or (are_texts(given) and not are_files):
        given = [given]
    if not isinstance(given, Iterable):
        raise wrong_type(role, "a file or a list of texts", given)
    names, items = (
        (list(given), list(given.values())) if isinstance(given, Mapping) else ([], given)
    )
    columns = []
    for item in items:
        if is_path(item):
            path = check_path(item, role)
            columns.append(NamedLines(path.name, read_lines(path, encoding), path))
        else:
            columns.append(NamedLines(role, as_texts(item, role)))
    names = names or _distinct_names(columns)
    return [one._replace(name=str(name)) for one, name in zip(columns, names, strict=True)]


def check_columns(columns: list[NamedLines]) -> None:
    check_aligned([(column.path or column.name, column.lines) for column in columns])
    first = columns[0]
    if not first.lines:
        raise InputError(f"{first.path or first.name} is empty, so there is nothing to score.")


def _distinct_names(columns: list[NamedLines]) -> list[str]:
    """The files' names, or their paths where those clash. A repeated one gets a number."""
    clash = len({one.name for one in columns}) < len({one.path for one in columns})
    seen: Counter[str] = Counter()
    names = []
    for column in columns:
        name = str(column.path) if clash and column.path else column.name
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
