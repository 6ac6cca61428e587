"""Listing a folder's files, with the reason for each that cannot be translated."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from . import format_of
from .refusals import refusal_by_name, refusal_of_unknown

_HIDDEN = "It is hidden, or another program's working file."
_PACKAGES = "It holds other people's packages."
_LINKED = "Links to folders are not followed."
NO_DOCUMENTS = (_HIDDEN, _PACKAGES, _LINKED)
"""The reasons for passing over what nobody expects to have translated."""


def list_files(folder: Path, out: Path, any_name: bool) -> Iterator[tuple[Path, str | None]]:
    """Each file at any depth, in name order, and why it is passed over. `out` is not entered."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        yield folder, f"It cannot be listed: {error.strerror}."
        return
    for path in paths:
        if os.path.realpath(path) == os.path.realpath(out):
            continue
        if path.name.startswith((".", "~$")):
            yield path, _HIDDEN
        elif path.name == "node_modules":
            yield path, _PACKAGES
        elif os.path.isdir(path) and path.is_symlink():
            yield path, _LINKED
        elif os.path.isdir(path):
            yield from list_files(path, out, any_name)
        elif not os.path.isfile(path):
            yield path, "It is not a regular file that can be read."
        elif any_name or format_of(path) not in (None, "text"):
            yield path, None
        else:
            yield (
                path,
                refusal_by_name(path) or (None if format_of(path) else refusal_of_unknown(path)),
            )


def matches(relative: Path, pattern: str) -> bool:
    """A pattern without a slash is for the name alone. `*` reaches into subfolders."""
    pattern = pattern.removeprefix("./")
    if "/" not in pattern:
        return fnmatch(relative.name, pattern)
    pattern += "*" if pattern.endswith("/") else ""
    return any(fnmatch(relative.as_posix(), form) for form in (pattern, pattern.replace("**/", "")))
