"""Tables of names whose entries are imported only when asked for."""

from importlib import import_module
from typing import Any

from .errors import InputError
from .startup import starting


class Registry:
    """Maps a user-facing name to `"module:attribute"`, the module being relative to `package`."""

    def __init__(self, kind: str, package: str | None, entries: dict[str, str]) -> None:
        self.kind = kind
        self.package = package
        self.entries = entries

    def __contains__(self, name: str) -> bool:
        return name in self.entries

    def check(self, name: str) -> None:
        if name not in self.entries:
            raise InputError(
                f"Unknown {self.kind} {name!r}. Choose one of: {', '.join(self.entries)}."
            )

    def load(self, name: str) -> Any:
        self.check(name)
        module, attribute = self.entries[name].split(":")
        with starting():
            return getattr(import_module(module, self.package), attribute)
