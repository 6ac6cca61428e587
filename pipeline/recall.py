"""What `--memory` knows of a plan's segments and sentences."""

from collections import defaultdict
from pathlib import Path
from weakref import WeakKeyDictionary

from ..core.records import MEMORY, Entry, Segment, Sentence, SentenceResult, View
from ..memory.file import add_to_memory, read_memory
from ..memory.lookup import Memory
from ..storage.written_files import digest_of, printable
from .plan import Plan
from .run import Run


class _Loaded:
    def __init__(self, run: Run, path: Path) -> None:
        self.digest = digest_of(path).hex() if path.is_file() else ""
        self._entries: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        self._memories: dict[str, dict[str, Memory]] = {}
        for entry in read_memory(
            path, lambda note: run.note(printable(note)), run.settings.encoding
        ):
            self._entries[entry.source_language][entry.target_language].append(entry)

    def out_of(self, source: str) -> dict[str, Memory]:
        """By target."""
        if source not in self._memories:
            groups = self._entries[source].items()
            self._memories[source] = {code: Memory(source, code, own) for code, own in groups}
        return self._memories[source]


_loaded: WeakKeyDictionary[Run, dict[Path, _Loaded]] = WeakKeyDictionary()


def _load(run: Run, path: Path) -> _Loaded:
    files = _loaded.setdefault(run, {})
    if path not in files:
        files[path] = _Loaded(run, path)
        if not path.exists():
            run.note(f"The memory {printable(path)} does not exist yet. The first edit creates it.")
    return files[path]


def check_memory(run: Run) -> None:
    """Refuse a damaged file before any long work."""
    if run.settings.memory:
        _load(run, run.settings.memory)


def memory_digest(run: Run, path: Path) -> str:
    return _load(run, path).digest


def remember(run: Run, entries: list[Entry]) -> None:
    path = run.settings.memory
    assert path, "Edits are looked for only with a memory."
    if not run.settings.dry_run:
        add_to_memory(path, entries, run.settings.encoding)
        _loaded.pop(run, None)
    verb = "would go" if run.settings.dry_run else "went"
    run.note(f"Edits that {verb} into {printable(path)}: {len(entries):,}.")


class Recall:
    """The memory as one plan asks it. Without `--memory`, it knows nothing."""

    def __init__(self, plan: Plan, path: Path | None) -> None:
        self._job = plan
        self._others = dict(_load(plan.run, path).out_of(plan.source)) if path else {}
        self._own = self._others.pop(plan.target, None)

    def segment(self, text: str) -> Segment | None:
        if not self._own or (found := self._own.find(text)) is None:
            return None
        body = text.strip()
        indent, _, trailing = text.partition(body)
        return Segment(text, indent + found + trailing, [], 1.0, [_hit(body, found)])

    def sentence(self, text: str, reference: str | None) -> Sentence | SentenceResult:
        """The sentence's translation, or else all that may help a strategy to find one."""
        if self._own and (found := self._own.find_sentence(text)):
            return _hit(text, found)
        views = tuple(
            View(language, found)
            for language, memory in self._others.items()
            if (found := memory.find_sentence(text))
        )
        examples = self._own.nearest(text) if self._own and self._job.wants_examples else ()
        return Sentence(text, reference, views=views, examples=examples)


def _hit(source: str, translation: str) -> SentenceResult:
    return SentenceResult(source, translation, MEMORY, confidence=1.0)
