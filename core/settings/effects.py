"""Which settings decide a result, for cache keys, training plans and evaluation records."""

import re
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from ..errors import InputError
from ..plugins import imported_files
from ..recipes import Weights
from ..records import Json
from . import Settings
from .changes import Changes
from .fields import Group
from .training import TrainingSettings

_DEFAULTS = Settings().model_dump(mode="json") | TrainingSettings().model_dump(mode="json")

Pin = Callable[[str], Weights]
"""Gives a model folder's fingerprint without reading the weights each time."""


def changing(settings: Group, what: Changes) -> Json:
    """The value of every setting that can change `what`."""
    names = {name for name, about in settings.about().items() if about.changes >= what}
    return settings.model_dump(mode="json", include=names)


def key_settings(settings: Group, what: Changes, pin: Pin) -> Json:
    """The settings for a cache key: those not at their defaults, and files by their content.

    Leaving the defaults out lets a release add a setting and still find the stored rows.
    """
    chosen = settings.model_dump(exclude_defaults=True)
    values = changing(settings, what) | contents(settings, what, pin)
    return {name: value for name, value in values.items() if name in chosen}


def without_defaults(values: Json) -> Json:
    """Stored settings, in a form that compares equal however many defaults they spell out."""
    return {name: value for name, value in values.items() if (name, value) not in _DEFAULTS.items()}


def contents(settings: Group, what: Changes, pin: Pin) -> dict[str, str]:
    """A fingerprint for each setting that can change `what`, and names files or folders."""
    about, found = settings.about(), {}
    for name, value in changing(settings, what).items():
        if value and (about[name].file or isinstance(getattr(settings, name), Path)):
            texts = value if isinstance(value, list) else [value]
            if (prints := [_fingerprint(text, pin) for text in texts]) != texts:
                found[name] = ",".join(prints)
    return found


def _fingerprint(text: str, pin: Pin) -> str:
    """A hub id or a built-in name stands for itself. `FILE.py:CLASS` keeps its class."""
    if route := re.fullmatch(r"([^:=/]+:[^:=/]+=)(.+)", text):  # One of --routes.
        return route[1] + _fingerprint(route[2], pin)
    name = re.sub(r"(?<=\.py):\w+$", "", text)
    path = Path(name).expanduser()
    try:
        if path.is_file():
            imported = imported_files(path.resolve()) if path.suffix == ".py" else {}
            content = b"".join([path.read_bytes(), *imported.values()])
            return sha256(content).hexdigest() + text.removeprefix(name)
        return pin(name).fingerprint if path.is_dir() else text
    except (OSError, InputError):  # Whatever needs the file will say what is wrong with it.
        return text
