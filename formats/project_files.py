"""What lies beside a project's texts and is no source: its settings, and its translations."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import InputError
from ..core.languages import CODES, ENGLISH
from ..core.settings.files import FileSettings
from . import format_of, open_document
from .catalogs.keyed_messages import KeyedCatalog
from .language_tags import language_tag, may_be_language

_TOOL_FILE = re.compile(
    r"""(?:package|composer|bower|deno|angular|[jt]sconfig|appsettings|pubspec|analysis_options
    |l10n|crowdin|_?config|hugo|mkdocs|(?:docker-)?compose|openapi|swagger|azure-pipelines
    |[\w-]+[-.](?:lock|config|schema))(?:\.\w+)?\.(?:json|ya?ml)""",
    re.VERBOSE,
)
_MESSAGE_FOLDER = re.compile(r"_?locales?|i18n|l10n|intl|langs?|languages|translations?|messages")
# A language's tag as a whole name, or as the end of one: `de/`, `pt-BR.json`, `app_de.arb`.
_TAG_IN_PATH = re.compile(r"(?<![^/._])([a-z]{2,3})(?:[-_][A-Z][A-Za-z]{1,3}){0,2}(?=[/.])")
_LANGUAGES = frozenset(language_tag(code).partition("-")[0] for code in CODES)
# PO and XLIFF are not here: a file for another language still holds the source's text.
_ONE_LANGUAGE = ("json", "arb", "yaml", "markdown", "html")


def why_no_source(
    folder: Path, relative: Path, settings: FileSettings, language: str | None
) -> str | None:
    """Why a folder run passes over a file that it could read. `language` is the source's."""
    if settings.input_format or (kind := format_of(relative)) not in _ONE_LANGUAGE:
        return None
    if language and (original := _original_of(folder, relative, language)):
        return f"It is {original} in another language."
    if kind in ("json", "yaml") and _holds_settings(folder, relative, settings, language):
        return (
            "It looks like settings or data, not messages. Translate it by itself, with --column "
            "for the keys that hold text."
        )
    return None


def _original_of(folder: Path, relative: Path, language: str) -> str | None:
    """`en/app.json` for `fr/app.json`, if it is there and `language` is English."""
    name = relative.as_posix()
    for tag in _tags_in(name):
        original = name[: tag.start()] + language_tag(language) + name[tag.end() :]
        if not may_be_language(tag[1], language) and (folder / original).is_file():
            return original
    return None


def _tags_in(path: str) -> Iterator[re.Match[str]]:
    return (tag for tag in _TAG_IN_PATH.finditer(path) if tag[1] in _LANGUAGES)


def _holds_settings(
    folder: Path, relative: Path, settings: FileSettings, language: str | None
) -> bool:
    """The path decides where it can, and else the content."""
    place = Path(folder.resolve().name, relative)
    if any(may_be_language(tag[1], language or ENGLISH) for tag in _tags_in(place.as_posix())):
        return False
    if _TOOL_FILE.fullmatch(relative.name):
        return True
    if any(map(_MESSAGE_FOLDER.fullmatch, place.parent.parts)):
        return False
    try:
        document = open_document(folder / relative, settings, language)
    except InputError:
        return False  # The run reports the error when the file's turn comes.
    return isinstance(document, KeyedCatalog) and not document.reads_like_messages()
