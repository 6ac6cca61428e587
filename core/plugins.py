"""A user's own ranker or strategy, given as a Python object or in a file."""

import ast
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidatorFunctionWrapHandler, WrapValidator


class Own(str):
    """The name under which a user's object stands in the settings. It carries the object.

    Nothing tells whether such an object has changed. So its name is new each time, which keeps
    a file that it translated from counting as up to date, and its results are not cached.
    """

    value: Any

    def __new__(cls, value: Any) -> "Own":
        own = super().__new__(cls, f"{type(value).__name__} {secrets.token_hex(4)}")
        own.value = value
        return own


def name_or_object(method: str) -> WrapValidator:
    """The check of a setting that takes a name, or an object that has `method`."""

    def validate(value: Any, as_text: ValidatorFunctionWrapHandler) -> str:
        if isinstance(value, str | bytes):
            return value if isinstance(value, Own) else as_text(value)
        if isinstance(value, type) or not callable(getattr(value, method, None)):
            raise ValueError(f"give a name, FILE.py:CLASS, or an object with a method `{method}`")
        return Own(value)

    return WrapValidator(validate)


def imported_files(path: Path) -> dict[Path, bytes]:
    """The modules in a file's own folder that it imports, also through others. None is run."""
    found, waiting = {path: path.read_bytes()}, [path]
    while waiting:
        file = waiting.pop()
        for other in _possible_modules(file, found[file], path.parent):
            if other not in found and other.is_file():
                found[other] = other.read_bytes()
                waiting.append(other)
    del found[path]
    return dict(sorted(found.items()))


def _possible_modules(file: Path, code: bytes, folder: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):  # Running it will say what is wrong.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            start, names = folder, [one.name for one in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = file.joinpath(*[".."] * node.level).resolve() if node.level else folder
            names = [f"{node.module or ''}.{one.name}".lstrip(".") for one in node.names]
        else:
            continue
        for parts in (name.split(".") for name in names if name.split(".")[0] != "pivotmt"):
            for depth in range(1, len(parts) + 1):
                module = start.joinpath(*parts[:depth])
                yield from (module.with_name(f"{module.name}.py"), module / "__init__.py")
