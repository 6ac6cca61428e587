"""Layering: flags beat `PIVOTMT_*` variables, which beat the config, which beats the preset."""

import difflib
import glob
import logging
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..arguments import is_address
from ..decoding import decode
from ..errors import InputError
from ..records import Json
from . import Settings
from .fields import split_commas
from .panels import PIVOTING
from .presets import PRESETS
from .unused import Use, flag, unused_warnings

logger = logging.getLogger("pivotmt")

# Parts of a config that are not settings. `serve` reads `[[deployments]]`, and `sync` `[[files]]`.
_SECTIONS = ("systems", "deployments", "files")
# What a `distil` deployment may name, besides settings.
_TRAINING_INPUTS = ("train", "valid", "base")


def load_settings(given: Mapping[str, Any], command: str | None = None) -> Settings:
    """The settings for these flags or keywords. Warns of those that cannot affect `command`.

    Config keys and variables draw no warning, since several commands share them.
    """
    settings = _validate(_with_preset(_layers(given)))
    selects = "selected" in (settings.pivots or ()) and command in PIVOTING
    uses = (
        Use(flag(name), about.belongs_to(command), f"`{command}` does not read it.")
        for name, about in Settings.about().items()
        if command and given.get(name) is not None and not (selects and about.belongs_to("select"))
    )
    for warning in unused_warnings(uses):
        logger.warning(warning)
    return settings


def load_systems(given: Mapping[str, Any]) -> dict[str, Settings]:
    """The config's `[[systems]]` by name, each overriding the shared settings. May be empty."""
    shared = _layers(given)
    config = read_config(shared["config"]) if shared.get("config") else {}
    systems: dict[str, Settings] = {}
    for entry in config.get("systems", []):
        own = dict(entry)
        name = own.pop("name", None)
        if not isinstance(name, str) or not name or name in systems:
            raise InputError(f"Each [[systems]] in {shared['config']} needs a name of its own.")
        systems[name] = _validate(_with_preset(shared) | _with_preset(own), f"System {name!r}: ")
    return systems


def revise(settings: Settings, **changes: Any) -> Settings:
    """A validated copy with some fields changed."""
    kept = {name: getattr(settings, name) for name in settings.model_fields_set}
    return _validate(kept | changes)


def taking_lines_as_they_are(settings: Settings) -> Settings:
    """Turn off `split` and `preprocess` for a corpus's lines, unless the user has set them."""
    unset = {"split", "preprocess"} - settings.model_fields_set
    return revise(settings, **dict.fromkeys(unset, False))


def read_config(path: str | Path) -> Json:
    """A config file's content, with keys in snake case and paths relative to the file."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError("Bad value for --config: give a file's path.")
    path = Path(os.path.expanduser(path))
    try:
        decoded = decode(path.read_bytes())
        if decoded is None:
            raise InputError(f"The config {path} is not text. Save it as UTF-8.")
        content = tomllib.loads(decoded.text)
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The config {path} is not valid TOML: {error}.") from error
    if decoded.guessed:
        logger.warning(f"Read {path} as {decoded.encoding}, which is a guess. Save it as UTF-8.")
    folder = path.absolute().parent
    config = anchor_paths(content, folder)
    for section in _SECTIONS:
        entries = config.get(section, [])
        if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
            raise InputError(f"In {path}, start each entry of `{section}` with [[{section}]].")
        config[section] = [anchor_paths(entry, folder) for entry in entries]
    return config


def anchor_paths(table: Json, folder: Path) -> Json:
    """Make paths absolute, from the config's folder: a scheduled run may start in any other."""
    anchored = {key.replace("-", "_"): value for key, value in table.items()}

    def placed(key: str, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        hop, equals, name = value.partition("=") if key == "routes" else ("", "", value)
        is_path = _is_path(key, name, folder)
        return hop + equals + str(folder / os.path.expanduser(name)) if is_path else value

    for key, value in anchored.items():
        field = Settings.model_fields.get(key)
        is_list = field and "tuple" in repr(field.annotation)
        if is_list and isinstance(names := split_commas(value), tuple):
            items = [placed(key, name) for name in names]
            anchored[key] = value if items == list(names) else items
        else:
            anchored[key] = placed(key, value)
    return anchored


def _is_path(key: str, value: str, folder: Path) -> bool:
    field = Settings.model_fields.get(key)
    if key == "rejects":
        return not is_address(value)
    if value.startswith(("./", "../", "~/")) or (field and "pathlib" in repr(field.annotation)):
        return True
    may_be_file = key in _TRAINING_INPUTS or (field and Settings.about()[key].file)
    if not (may_be_file or key.endswith(("_model", "_models"))):
        return False
    # It may be a hub id or a built-in name, so it is a path only if such a file exists.
    # The file's name may be followed by more, or be a pattern: `my.py:Ranker`, `val.{lang}`.
    pattern = glob.escape(value.partition(":")[0]).replace("{lang}", "*")
    return bool(pattern and glob.glob(pattern, root_dir=folder))


def _layers(given: Mapping[str, Any]) -> Json:
    variables = {
        name: value
        for name in Settings.model_fields
        if (value := os.environ.get(f"PIVOTMT_{name.upper()}"))
    }
    values = variables | {name: value for name, value in given.items() if value is not None}
    config = read_config(values["config"]) if values.get("config", "") != "" else {}
    return {key: value for key, value in config.items() if key not in _SECTIONS} | values


def _with_preset(values: Json) -> Json:
    name = values.get("preset")
    if name is None:
        return values
    if not isinstance(name, str) or name not in PRESETS:
        raise InputError(f"Unknown preset {name!r}. Choose one of: {', '.join(PRESETS)}.")
    return PRESETS[name] | values


def _validate(values: Json, context: str = "") -> Settings:
    for name, value in values.items():
        if name in Settings.model_fields and (problem := _unusable(name, value)):
            raise InputError(f"{context}Bad value for {flag(name)}: {problem}.")
    try:
        return Settings(**values)
    except ValidationError as error:
        # `from None`, since pydantic's error prints the values, and one may be an API key.
        raise InputError(context + " ".join(map(describe_problem, error.errors()))) from None


def _unusable(name: str, value: Any) -> str | None:
    """What pydantic would let through, to fail much later or to mean something else."""
    kind = repr(Settings.model_fields[name].annotation)
    is_finite = str(value).lower().lstrip("+-") not in ("nan", "inf", "infinity")
    if "float" in kind and not is_finite and name != "beam_margin":
        return "give a finite number"
    if isinstance(value, bool) and "bool" not in kind:
        return "it is not a switch"
    if isinstance(value, set | frozenset) and len(value) > 1:
        return "give a list, since a set has no order"
    if isinstance(value, str | os.PathLike) and "\0" in str(value):
        return "it holds a null character"
    if "pathlib" in kind and os.path.expanduser(str(value)).startswith("~"):
        return "there is no such home folder"
    return None


def describe_problem(problem: Mapping[str, Any]) -> str:
    """One of pydantic's complaints, in the user's terms."""
    name = str(problem["loc"][0]) if problem["loc"] else ""
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(name, Settings.model_fields, n=1)
        return f"Unknown setting {name!r}." + (f" Did you mean {close[0]!r}?" if close else "")
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"Bad value for {flag(name)}: {message}." if name else f"{message}."
