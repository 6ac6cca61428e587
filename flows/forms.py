"""Between a command's keywords and its flow's parameters, which are its form in the Prefect UI.

A flow has a parameter for each common keyword, and `settings` for all the others.
"""

import math
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..core.arguments import is_address
from ..core.records import Json
from ..core.settings import Settings
from ..core.settings.load import anchor_paths
from ..core.settings.training import TrainingSettings
from ..storage.runs import storable

# The keywords that name files, and are no settings.
_FILES = ("input", "out", "outputs", "details", "summary", "lock")
_HOLD_NO_TEXT = {*Settings.model_fields, *TrainingSettings.model_fields, "target"} - {"text"}


class InMemory(str):
    """A value that only this process has, such as text or a stream. Prefect stores its label."""

    value: Any

    def __new__(cls, label: str, value: Any) -> "InMemory":
        held = super().__new__(cls, label)
        held.value = value
        return held


def form_of(fields: Collection[str], keywords: Json) -> Json:
    """The parameters for a flow with these `fields`. Prefect stores them, so they hold no text."""
    given = {name: _parameter(name, value) for name, value in keywords.items() if value is not None}
    others = {name: value for name, value in given.items() if name not in fields}
    return {name: given.get(name) for name in fields} | {"settings": others}


def keywords_of(form: Json) -> Json:
    """The keywords that `form_of` was given."""
    given = _flattened(form).items()
    return {name: value.value if isinstance(value, InMemory) else value for name, value in given}


def keywords_of_filled(form: Json) -> Json:
    """Those of a form that a person or a deployment filled in.

    A field that is left empty comes from the config, and a relative path starts at its folder.
    """
    filled = {name: value for name, value in form.items() if value not in ("", [])}
    keywords = _flattened(filled) | {"tracking": True}
    if not (config := keywords.get("config")):
        return keywords
    config = Path(str(config)).expanduser().absolute()
    return anchored(keywords, config.parent) | {"config": str(config)}


def anchored(keywords: Json, folder: Path) -> Json:
    """A command's keywords, with each relative path starting at `folder`, as a config's do."""
    texts = {key: str(v) if isinstance(v, Path) else v for key, v in keywords.items()}
    files = [
        key for key in _FILES if isinstance(texts.get(key), str) and not is_address(texts[key])
    ]
    own = {key: str(folder / Path(texts[key]).expanduser()) for key in files}
    return anchor_paths(texts, folder) | own


def _flattened(form: Json) -> Json:
    others = {name.replace("-", "_"): value for name, value in (form.get("settings") or {}).items()}
    return others | {k: value for k, value in form.items() if value is not None and k != "settings"}


def _parameter(name: str, value: Any) -> Any:
    if isinstance(value, bool | int | float):
        return "inf" if value == math.inf else value  # JSON has no infinity.
    if isinstance(value, str | os.PathLike) and name != "text":
        label = storable(os.fsdecode(value))
        return value if type(value) is str and label == value else InMemory(label, value)
    if isinstance(value, list | tuple) and all(isinstance(v, str | os.PathLike) for v in value):
        names = [storable(os.fsdecode(item)) for item in value]
        if name in _HOLD_NO_TEXT or (name != "text" and all(map(os.path.exists, names))):
            return value if names == value else InMemory(",".join(names), value)
    return InMemory(f"(a {type(value).__name__} in memory)", value)
