"""Between a command's keywords and its flow's parameters, which are its form in the Prefect UI.

A flow has a parameter for each common keyword, and `settings` for all the others.
"""

import math
import os
import re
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
_SETTINGS = {*Settings.model_fields, *TrainingSettings.model_fields}
_HOLD_NO_TEXT = {*_SETTINGS, "target"} - {"text"}
_FIELD_OF_OPTION = {"from": "source", "to": "target", "text": "input"}
# Between backticks stands a command for a terminal, whose options are right as they are.
_OPTION_OR_COMMAND = re.compile(r"`[^`]*`|(?<![^\s(])--(no-)?([a-z][a-z-]*)")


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
    keywords = _flattened(_filled(form)) | {"tracking": True}
    if not (config := keywords.get("config")):
        return keywords
    config = Path(str(config)).expanduser().absolute()
    return anchored(keywords, config.parent) | {"config": str(config)}


def overridden_fields(form: Json) -> list[str]:
    """The fields that `settings` gives another value. It wins, as a field may be a mere default."""
    filled = _filled(form)
    keywords = _flattened(filled)
    return [name for name, value in filled.items() if keywords.get(name, value) != value]


def in_words_of_form(fields: Collection[str], message: str) -> str:
    """The message, with the command line's options named as a form with these `fields` has them."""

    def reworded(found: re.Match[str]) -> str:
        name = (found[2] or "").replace("-", "_")
        name = _FIELD_OF_OPTION.get(name, name)
        if name not in {*fields, *_SETTINGS, *_FILES}:
            return found[0]
        place = name if name in fields else f"settings.{name}"
        return f"`{place} = false`" if found[1] else f"`{place}`"

    return _OPTION_OR_COMMAND.sub(reworded, message)


def with_plain_boxes(fields: Json) -> Json:
    """A form's JSON schemas, without `null` as an alternative. Prefect accepts it all the same.

    The UI hides the box of such a field behind a tab, and shows none at all for a dictionary. A
    switch keeps its `null`, which is neither on nor off but leaves the matter to the config.
    """

    def plain(field: Json) -> Json:
        kinds = [kind for kind in field.get("anyOf", []) if kind != {"type": "null"}]
        if len(kinds) != 1 or kinds[0].get("type") == "boolean":
            return field
        return kinds[0] | {key: field[key] for key in field.keys() - {"anyOf", "default"}}

    return {name: plain(field) for name, field in fields.items()}


def anchored(keywords: Json, folder: Path) -> Json:
    """A command's keywords, with each relative path starting at `folder`, as a config's do."""
    texts = {key: str(v) if isinstance(v, Path) else v for key, v in keywords.items()}
    files = [
        key for key in _FILES if isinstance(texts.get(key), str) and not is_address(texts[key])
    ]
    own = {key: str(folder / Path(texts[key]).expanduser()) for key in files}
    return anchor_paths(texts, folder) | own


def _filled(form: Json) -> Json:
    """The UI's boxes take several lines, so a value often ends in a line break that nobody sees."""

    def trimmed(value: Any) -> Any:
        if isinstance(value, list):
            return [item for item in map(trimmed, value) if item not in ("", None)]
        return value.strip() if type(value) is str else value

    values = {name: trimmed(value) for name, value in form.items()}
    return {name: value for name, value in values.items() if value not in ("", [], None)}


def _flattened(form: Json) -> Json:
    others = {name.replace("-", "_"): value for name, value in (form.get("settings") or {}).items()}
    return {k: value for k, value in form.items() if value is not None and k != "settings"} | others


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
