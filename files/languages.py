"""Telling a document's language, for `--from auto` and to catch a wrong `--from` or `--to`."""

from itertools import islice

from ..core.errors import InputError
from ..core.languages import language_name
from ..formats import Document
from ..formats.catalogs.catalog import Catalog
from ..guards import language_id
from ..guards.source_language import doubt_about

_SAMPLE_SEGMENTS = 200
_SAMPLE_CHARACTERS = 4000


def detect_language(document: Document) -> str:
    if language := language_id.detect(_sample(document)):
        return language
    raise InputError(
        f"The language of {document.source.name} is unclear. Name it with --from, "
        "or in a folder with source_languages."
    )


def doubt_about_source(document: Document, source: str) -> str | None:
    return doubt_about(document.source.name, _sample(document), source)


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
