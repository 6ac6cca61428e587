"""What is asked of every kind of corpus, and what it gives."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeAlias

from ...core.errors import InputError
from ...core.languages import resolve_language
from ...core.recipes import canonical_json, digest
from ...core.settings import Settings
from .. import read_lines

Role: TypeAlias = Literal["train", "dev", "test"]

_SPLIT_NAMES: dict[str, tuple[str, ...]] = {
    "train": ("train",),
    "dev": ("dev", "validation", "valid", "val"),
    "test": ("devtest", "test"),
}


@dataclass(frozen=True)
class Corpus:
    name: str
    sources: list[str]
    references: list[str]
    files: list[Path] = field(default_factory=list)
    """Those that it was read from, which a run must not overwrite."""

    def head(self, limit: int | None) -> "Corpus":
        return replace(self, sources=self.sources[:limit], references=self.references[:limit])

    @property
    def fingerprint(self) -> str:
        return digest(canonical_json([self.sources, self.references])).hex()


@dataclass(frozen=True)
class CorpusQuery:
    name: str
    source: str
    target: str
    split: str | None
    """The user's choice, such as `dev` or `dev+devtest`."""
    role: Role
    """What the corpus is wanted for, which decides the split if the user has not."""
    settings: Settings

    def splits_among(self, available: Collection[str]) -> list[str]:
        chosen = []
        for wanted in (self.split or self.role).split("+"):
            names = [name for name in (wanted, *_SPLIT_NAMES.get(wanted, ())) if name in available]
            if not names:
                raise InputError(
                    f"The corpus has no {wanted} split. Choose one by ending its name with "
                    f"{' or '.join(f':{name}' for name in available)}."
                )
            chosen.append(names[0])
        return chosen


def read_aligned(files: Sequence[Path], encoding: str | None = None) -> list[list[str]]:
    """The lines of files that must be equally long."""
    texts = [read_lines(path, encoding) for path in files]
    check_aligned(list(zip(files, texts, strict=True)))
    return texts


def check_aligned(texts: Sequence[tuple[Path | str, Sequence[str]]]) -> None:
    """Each text's lines come with its file or its name."""
    first, expected = texts[0]
    for name, lines in texts:
        if len(lines) != len(expected):
            raise InputError(
                f"{first} has {len(expected)} lines, but {name} has {len(lines)}. "
                "Line n of each must belong to the same segment."
            )


def spelling_of(language: str, names: Iterable[str]) -> str | None:
    """The one of `names` that means `language`; its FLORES-200 code is preferred."""
    for name in sorted(names, key=lambda name: (name != language, name)):
        try:
            if resolve_language(name) == language:
                return name
        except InputError:
            continue
    return None
