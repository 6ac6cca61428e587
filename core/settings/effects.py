"""The settings that decide a result, as keys, plans and records hold them."""

import re
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from ..errors import InputError
from ..recipes import Weights
from ..records import Json
from .changes import Changes
from .fields import Group

Pin = Callable[[str], Weights]
"""Gives a model folder's fingerprint without reading the weights each time."""


def changing(settings: Group, what: Changes) -> Json:
    """The value of every setting that can change `what`."""
    names = {name for name, about in settings.about().items() if about.changes >= what}
    return settings.model_dump(mode="json", include=names)


def key_settings(settings: Group, what: Changes, pin: Pin) -> Json:
    """`changing`, for a key. Defaults are left out, so that adding a setting changes no key."""
    about, files = settings.about(), contents(settings, what, pin)
    chosen = settings.model_dump(exclude_defaults=True)
    return {
        name: value if about[name].pinned else files.get(name, value)
        for name, value in changing(settings, what).items()
        if about[name].pinned or name in chosen
    }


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
            return sha256(path.read_bytes()).hexdigest() + text.removeprefix(name)
        return pin(name).fingerprint if path.is_dir() else text
    except (OSError, InputError):  # Whatever needs the file will say what is wrong with it.
        return text
