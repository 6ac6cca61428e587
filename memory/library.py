"""The file of `--glossary`, read once in a run."""

from pathlib import Path
from weakref import WeakKeyDictionary

from ..core.settings import Settings
from ..pipeline.run import Run
from ..storage.written_files import digest_of, printable
from ..text.terms import Glossary
from .glossary import read_glossary


class _Loaded:
    def __init__(self, run: Run, path: Path) -> None:
        self.digest = digest_of(path).hex() if path.is_file() else ""
        self._concepts = read_glossary(
            path, lambda note: run.note(printable(note)), run.settings.encoding
        )
        self._glossaries: dict[str, Glossary] = {}

    def out_of(self, source: str) -> Glossary:
        if source not in self._glossaries:
            self._glossaries[source] = Glossary(self._concepts, source)
        return self._glossaries[source]


_loaded: WeakKeyDictionary[Run, dict[Path, _Loaded]] = WeakKeyDictionary()


def _load(run: Run, path: Path) -> _Loaded:
    files = _loaded.setdefault(run, {})
    if path not in files:
        files[path] = _Loaded(run, path)
    return files[path]


def glossary_for(run: Run, settings: Settings, source: str, target: str) -> Glossary | None:
    """None also for a command that takes no glossary, though it may share a config with one."""
    path = settings.glossary
    if path is None or not settings.about()["glossary"].belongs_to(run.command):
        return None
    glossary = _load(run, path).out_of(source)
    if target not in glossary.targets and (glossary.targets or not glossary.has_names):
        run.note(f"The glossary {printable(path)} translates no term for {source}:{target}.")
    return glossary


def glossary_digest(run: Run, path: Path) -> str:
    return _load(run, path).digest
