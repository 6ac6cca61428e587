"""The files of `--memory` and `--glossary`, each parsed once and kept until it changes."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ..core.records import Entry
from ..core.settings import Settings
from ..storage.written_files import digest_of, printable
from ..text.terms import Glossary
from .file import read_memory
from .glossary import read_glossary
from .lookup import Memory

Note = Callable[[str], None]


class _Parsed:
    def __init__(self, path: Path, encoding: str | None, note: Note) -> None:
        self.state = _state_of(path)  # Taken first, so that a change while reading is seen later.
        self.digest = digest_of(path).hex() if path.is_file() else ""


class ParsedMemory(_Parsed):
    def __init__(self, path: Path, encoding: str | None, note: Note) -> None:
        super().__init__(path, encoding, note)
        self.entries = list(read_memory(path, note, encoding))
        self._by_source: dict[str, dict[str, Memory]] = {}
        if not path.exists():
            note(f"The memory {path} does not exist yet. The first edit creates it.")

    def out_of(self, source: str) -> dict[str, Memory]:
        """What it holds for one source language, by target."""
        if source not in self._by_source:
            groups: dict[str, list[Entry]] = defaultdict(list)
            for entry in self.entries:
                if entry.source_language == source:
                    groups[entry.target_language].append(entry)
            self._by_source[source] = {to: Memory(source, to, own) for to, own in groups.items()}
        return self._by_source[source]


class ParsedGlossary(_Parsed):
    def __init__(self, path: Path, encoding: str | None, note: Note) -> None:
        super().__init__(path, encoding, note)
        self._concepts = read_glossary(path, note, encoding)
        self._by_source: dict[str, Glossary] = {}

    def out_of(self, source: str) -> Glossary:
        if source not in self._by_source:
            self._by_source[source] = Glossary(self._concepts, source)
        return self._by_source[source]


Parsed = TypeVar("Parsed", bound=_Parsed)


class Library:
    """A file is read on first use. That reading stands until `forget_changed` is called."""

    def __init__(self, note: Note) -> None:
        self._note = lambda message: note(printable(message))
        self._parsed: dict[tuple[type, Path, str | None], Any] = {}
        self._lock = threading.Lock()

    def memory(self, settings: Settings) -> ParsedMemory:
        return self._read(ParsedMemory, settings.memory, settings.encoding)

    def glossary(self, settings: Settings) -> ParsedGlossary:
        return self._read(ParsedGlossary, settings.glossary, settings.encoding)

    def forget_changed(self) -> None:
        with self._lock:
            kept = self._parsed.items()
            self._parsed = {key: one for key, one in kept if one.state == _state_of(key[1])}

    def _read(self, kind: type[Parsed], path: Path | None, encoding: str | None) -> Parsed:
        assert path, "The caller checks that the setting was given."
        with self._lock:
            if (key := (kind, path, encoding)) not in self._parsed:
                self._parsed[key] = kind(path, encoding, self._note)
            return self._parsed[key]


def _state_of(path: Path) -> tuple[int, ...]:
    if not os.path.exists(path):
        return ()
    stat = path.stat()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
