"""Checking what a Python caller passes: paths, names, and lists or columns of texts."""

import os
import re
from collections.abc import Iterable, Mapping, Set
from numbers import Number
from pathlib import Path
from typing import Any, TypeAlias

from .errors import InputError

LANG = "{lang}"
"""In a path or a column's name, it stands for each language."""

PathLike: TypeAlias = str | os.PathLike[str]
Column: TypeAlias = Iterable[Any]
"""A list, a tuple, a generator, or a column of pandas, NumPy, Polars, Arrow or datasets."""


def is_path(value: object) -> bool:
    """Where an argument is a file or a column, a string names a file."""
    return isinstance(value, str | os.PathLike)


def is_address(value: object) -> bool:
    """Whether it names a place in fsspec's way, as `s3://bucket/key` does."""
    return isinstance(value, str) and bool(re.match(r"[a-z][a-z0-9+]+://", value))


def check_path(value: object, name: str) -> Path:
    text = os.fsdecode(value) if isinstance(value, str | os.PathLike) else None
    if not text or "\0" in text:
        raise wrong_type(name, "a path", value)
    return Path(os.path.expanduser(text))


def as_texts(column: object, name: str) -> list[str]:
    """One string per item. A missing value is an empty string, and a number is written out."""
    refused = (
        str | bytes | Mapping | Set | os.PathLike
    )  # These iterate, but not over items in order.
    is_table = len(getattr(column, "shape", ())) > 1
    if isinstance(column, refused) or is_table or not isinstance(column, Iterable):
        raise wrong_type(name, "a list or one column of texts", column)
    items = getattr(column, "to_pylist", column.__iter__)()
    return [_as_text(item, f"{name}[{index}]") for index, item in enumerate(items)]


def wrong_type(name: str, wanted: str, value: object) -> InputError:
    shown = repr(value) if value is None or isinstance(value, float | str) else type(value).__name__
    return InputError(f"`{name}` must be {wanted}, not {shown}.")


def _as_text(item: object, name: str) -> str:
    if isinstance(item, str):
        try:
            return item.encode().decode()  # Also turns NumPy's strings into plain ones.
        except UnicodeEncodeError:
            raise InputError(f"`{name}` is not valid Unicode. Decode its source again.") from None
    # pandas' own missing values, by name, since importing pandas is slow.
    if item is None or type(item).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(item, Number):
        return str(item) if item == item else ""
    raise wrong_type(name, "a string", item)
