"""The files of `--memory` and `--glossary`, each parsed once and kept until it changes."""

import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ..core.languages import language_name, usual_region
from ..core.records import Entry
from ..core.settings import Settings
from ..formats.language_tags import language_tag
from ..storage.written_files import digest_of, printable
from ..text.terms import Glossary
from .file import read_with_revisions, state_of
from .glossary import read_glossary
from .lookup import Memory

Note = Callable[[str], None]


class _Parsed:
    def __init__(self, path: Path, encoding: str | None, note: Note) -> None:
        self.state = state_of(path)  # Taken first, so that a change while reading is seen later.
        self.digest = digest_of(path).hex() if path.is_file() else ""


class ParsedMemory(_Parsed):
    def __init__(self, path: Path, encoding: str | None, note: Note) -> None:
        super().__init__(path, encoding, note)
        revised = read_with_revisions(path, note, encoding)
        self.entries, self._revisions = [entry for entry, _ in revised], dict(revised)
        self._path, self._note = path, note
        self._by_source: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for entry in self.entries:
            self._by_source[entry.source_language][entry.target_language].append(entry)
        self._memories: dict[tuple[object, ...], Memory] = {}
        if not path.exists():
            note(f"The memory {path} does not exist yet. The first edit creates it.")

    def targets(self, source: str) -> list[str]:
        return list(self._by_source[source])

    def into(
        self, source: str, target: str, region: str = "", taken: frozenset[str] = frozenset()
    ) -> Memory:
        """What it holds for a direction: the entries for the region, and else those for any.

        A target without a region borrows one, though none that is `taken` by another target.
        """
        if (key := (source, target, region, taken)) not in self._memories:
            entries = self._by_source[source].get(target, [])
            best_last = ["", region] if region else [self._borrowed(entries, taken), ""]
            own = (one for wanted in best_last for one in entries if one.region == wanted)
            self._memories[key] = Memory(source, target, own, self._revisions)
        return self._memories[key]

    def _borrowed(self, entries: list[Entry], taken: frozenset[str]) -> str:
        """TMX files say `de-DE` for German, so the language's usual region is borrowed.

        Another is borrowed only if the memory began with it, and has no second one.
        """
        regions = {entry.region for entry in entries} - {""}
        if not (free := regions - taken):
            return ""
        target = entries[0].target_language
        if (usual := usual_region(target)) in free:
            return usual
        is_used = regions == {entries[0].region}
        self._note(
            f"The {language_name(target)} for {', '.join(sorted(free))} in {self._path} is "
            f"{'used' if is_used else 'not used'} where no region is named. "
            f"Name one as in {language_tag(target)}-{min(free)}."
        )
        return min(free) if is_used else ""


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
            self._parsed = {key: one for key, one in kept if one.state == state_of(key[1])}

    def _read(self, kind: type[Parsed], path: Path | None, encoding: str | None) -> Parsed:
        assert path, "The caller checks that the setting was given."
        with self._lock:
            if (key := (kind, path, encoding)) not in self._parsed:
                self._parsed[key] = kind(path, encoding, self._note)
            return self._parsed[key]
