"""The languages of a run: `--from`, which may be `auto`, and one or more for `--to`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from ..core.arguments import wrong_type
from ..core.errors import InputError
from ..core.languages import language_name, resolve_language
from ..core.settings.fields import split_commas
from ..formats import Document
from ..formats.catalogs.catalog import Catalog
from ..guards import language_id
from ..pipeline.plan import resolve_direction

AUTO = "auto"
LANG = "{lang}"
_SAMPLE_SEGMENTS = 200
_SAMPLE_CHARACTERS = 4000
# A few words may be a name or a quotation.
_FEWEST_BYTES_TO_WARN = 40


@dataclass(frozen=True)
class Languages:
    source: str | None
    """None where each input's language is to be detected."""
    targets: dict[str, str]
    """Each target's code, by its spelling as typed."""

    @property
    def arrow(self) -> str:
        """As shown in a run's name: `deu→eng+fra`."""
        targets = "+".join(code[:3] for code in self.targets.values())
        return f"{self.source[:3] if self.source else AUTO}→{targets}"

    def spelling(self, code: str) -> str:
        """A target as typed, which may name a region too."""
        return next(typed for typed, own in self.targets.items() if own == code)

    def outputs(self, out: Path | BinaryIO | None) -> dict[str, Path | BinaryIO | None]:
        """Where each target goes, by its code."""
        if not isinstance(out, Path):
            return dict.fromkeys(self.targets.values(), out)
        return {code: Path(str(out).replace(LANG, typed)) for typed, code in self.targets.items()}


def check_languages(source: str, target: str | Sequence[str], out: object = None) -> Languages:
    spellings = split_commas(target)
    if not isinstance(source, str):
        raise wrong_type("source", "a language or 'auto'", source)
    if not isinstance(spellings, tuple) or not all(isinstance(one, str) for one in spellings):
        raise wrong_type("target", "a language or a list of them", target)
    named = None if source.strip().lower() == AUTO else resolve_language(source)
    targets = {typed: resolve_language(typed) for typed in spellings or [""]}
    seen: dict[str, str] = {}
    for typed, code in targets.items():
        if named:
            resolve_direction(named, code)
        if (other := seen.setdefault(code, typed)) != typed:
            raise InputError(f"The targets {other} and {typed} are both {code}. Drop one of them.")
    if len(targets) > 1 and out is not None and LANG not in str(out):
        raise InputError(f"Several targets need {LANG} in --out, as in --out 'site/{LANG}'.")
    return Languages(named, targets)


def detect_language(document: Document) -> str:
    if language := language_id.detect(_sample(document)):
        return language
    raise InputError(
        f"The language of {document.source.name} is unclear. Name it with --from, "
        "or in a folder with source_languages."
    )


def doubt_about_source(document: Document, source: str) -> str | None:
    """A warning, if the document is plainly in another language than `source`."""
    sample = _sample(document)
    if len(sample.encode()) < _FEWEST_BYTES_TO_WARN or not language_id.is_off_target(
        sample, source
    ):
        return None
    found = language_id.detect(sample)
    if found is None or language_id.are_varieties(found, source):
        return None
    return (
        f"{document.source.name} seems to be in {language_name(found)} ({found}), not "
        f"{language_name(source)}. Check --from, or give --from auto."
    )


def check_translations(document: Document, target: str) -> None:
    """Refuse to fill the gaps of a catalog that is in another language, but does not say so."""
    sample = document.unlabelled_sample if isinstance(document, Catalog) else None
    if sample and language_id.is_off_target(sample, target):
        raise InputError(
            f"{document.source.name} states no language, and its translations are not in "
            f"{language_name(target)}. Give their language with --to, or state it in the file."
        )


def _sample(document: Document) -> str:
    filled = (text[:_SAMPLE_CHARACTERS] for text in document.segments() if text.strip())
    return " ".join(islice(filled, _SAMPLE_SEGMENTS))[:_SAMPLE_CHARACTERS]
