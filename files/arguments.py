"""The checks of `translate`'s input and languages, which need neither a model nor a file's text."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ..core.arguments import LANG, PathLike, check_path, wrong_type
from ..core.errors import InputError
from ..core.languages import region_of, resolve_direction, resolve_language
from ..core.settings.fields import split_commas
from ..core.settings.files import FileSettings
from ..formats.outputs import holds_its_source
from ..storage.written_files import printable

AUTO = "auto"
STDIN = "-"


@dataclass(frozen=True)
class GivenLanguages:
    source: str | None
    """None where each input's language is to be detected."""
    targets: dict[str, str]
    """Each target's code, by its spelling as typed."""

    @property
    def arrow(self) -> str:
        """As shown in a run's name: `deu→eng+fra`."""
        targets = "+".join(code[:3] for code in self.targets.values())
        return f"{self.source[:3] if self.source else AUTO}→{targets}"

    def outputs(self, out: Path | BinaryIO | None) -> dict[str, Path | BinaryIO | None]:
        """Where each target goes, by its spelling."""
        if not isinstance(out, Path):
            return dict.fromkeys(self.targets, out)
        return {typed: Path(str(out).replace(LANG, typed)) for typed in self.targets}


def check_languages(source: str, target: str | Sequence[str], out: object = None) -> GivenLanguages:
    spellings = split_commas(target)
    if not isinstance(source, str):
        raise wrong_type("source", "a language or 'auto'", source)
    if not isinstance(spellings, tuple) or not all(isinstance(one, str) for one in spellings):
        raise wrong_type("target", "a language or a list of them", target)
    named = None if source.strip().lower() == AUTO else resolve_language(source)
    targets = {typed: resolve_language(typed) for typed in spellings or [""]}
    seen: dict[tuple[str, str], str] = {}
    for typed, code in targets.items():
        if named:
            resolve_direction(named, code)
        if (other := seen.setdefault((code, region_of(typed)), typed)) != typed:
            raise InputError(f"The targets {other} and {typed} are both {code}. Drop one of them.")
    if len(targets) > 1 and out is not None and LANG not in str(out):
        raise InputError(f"Several targets need {LANG} in --out, as in --out 'site/{LANG}'.")
    return GivenLanguages(named, targets)


def check_input(input: PathLike | None, text: object) -> Path | None:
    """The input's path, or None if the input is standard input or `text`."""
    if (input is None) == (text is None):
        raise InputError("Give either a file to translate (or - for standard input) or --text.")
    if input is None or (isinstance(input, str) and input == STDIN):
        return None
    if not os.path.exists(path := check_path(input, "input")) and LANG not in str(path):
        where = "" if path.is_absolute() else f" in {printable(Path.cwd())}"
        raise InputError(f"There is no file or folder {printable(path)}{where}.")
    return path


def input_for(input: Path, source: str, target: str, settings: FileSettings) -> Path:
    """An input with `{lang}` filled in. The languages are as typed.

    A PO or XLIFF file holds its sources, so each target has its own. Otherwise it is the source's
    file or folder, if there is one.
    """
    of_source, of_target = (Path(str(input).replace(LANG, typed)) for typed in (source, target))
    has_own = holds_its_source(of_target, settings) and of_target.exists()
    return of_target if has_own or not of_source.exists() else of_source
