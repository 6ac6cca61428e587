"""Recognising files with a syntax of their own, which translating line by line would break."""

import codecs
import re
from fnmatch import translate
from functools import cache
from pathlib import Path

from ..core.languages import CODES, short_code
from .shards.kinds import kind_of

# Pygments knows source code and most markup by name. These are the formats that it lacks.
_KINDS = {
    "a translation catalogue": "ftl strings stringsdict xcstrings resx resw resjson lang mo qm rc",
    "a memory or glossary": "tmx tbx sdltm",
    "a subtitle": "ass ssa ttml dfxp sbv sub smi sami scc stl lrc",
    "a markup": "rtf adoc asciidoc asc textile wiki mediawiki mdx pod texi dita ditamap dbk fodt "
    "sgm sgml svg plist opml sty cls ltx bib typ ipynb eml mht mhtml ics vcf conllu",
    "a template": "hbs handlebars mustache njk jinja jinja2 j2 liquid erb ejs astro svelte cshtml "
    "razor tmpl gotmpl",
    "a settings": "conf config env json5 jsonc lock csproj storyboard xib xaml ui",
}
_KIND_OF = {suffix: kind for kind, suffixes in _KINDS.items() for suffix in suffixes.split()}
_BINARY_SUFFIX = re.compile(
    r"t?gz|bz2|xz|zstd?|lz4|lzma|zip|7z|rar|tar|parquet|pq|arrow|feather|orc|avro|pkl|pickle|np[yz]"
    r"|h5|db|sqlite3?|duckdb|pdf|doc|xls[xmb]?|pptx?|od[tsp]|epub|png|jpe?g|gif|webp|mp[34]|wav"
)
# Corpora are named like `train.cs` and `news.ref`, so for these only the content can tell.
_CORPUS_SUFFIX = re.compile(r"\d*|src|trg|tgt|ref|hyp|in|out|raw|tok|train|dev|test|log")
_NO_PROSE_NAMES = re.compile(r"(?:cmakelists|robots|requirements[\w-]*|constraints)\.txt")
_FIRST_LINE = re.compile(r"\s*(?:#!/|<\?xml|<\?php|\{\\rtf|\\documentclass)")
_LINE_OF_CODE = re.compile(
    r"""\s*(?:[][{}()]+[;,]?$|.*(?:\ \{|\);)$|[\w.$-]+\ ?:?=|"[^"]*"\ ?[:=]|//|/\*|\(def
    |\#include|(?:using|import|export|use|package|my|const|let|var|print|return)\ .*;$
    |<[\w:-]+(?:\ [^<>]*=[^<>]*)?/>$)""",
    re.VERBOSE,
)


def refusal_by_name(path: Path) -> str | None:
    """Why a file of no supported format cannot be read as plain text either, if its name tells."""
    suffix = path.suffix.lower().removeprefix(".")
    if _NO_PROSE_NAMES.fullmatch(path.name.lower()):
        return _refusal("a settings")
    if suffix == "txt" or (suffix and _may_name_a_corpus(suffix)):
        return None
    if suffix in _KIND_OF:
        return _refusal(_KIND_OF[suffix])
    return (language := _language_of(path)) and _refusal(f"a structured ({language})")


def refusal_by_content(first_lines: list[str], path: Path | None) -> str | None:
    lines = [line.rstrip() for line in first_lines if line.strip()]
    code = sum(bool(_LINE_OF_CODE.match(line)) for line in lines)
    fewest = 1 if code and path and _language_of(path) else 3
    if lines and (_FIRST_LINE.match(lines[0]) or code >= max(fewest, len(lines) / 3)):
        return f"{_refusal('a code or markup')} If it is plain text, name it .txt."
    return None


def refusal_of_unknown(path: Path) -> str:
    """Why a folder's file is passed over when its name shows no format."""
    try:
        with path.open("rb") as file:
            start = file.read(8000)
    except OSError as error:
        return f"It cannot be read: {error.strerror}."
    if kind_of(path.name):
        return "It is a shard of a data set, among documents. Translate it apart from them."
    has_zeros = b"\0" in start and not start.startswith((codecs.BOM_LE, codecs.BOM_BE))
    if has_zeros or _BINARY_SUFFIX.fullmatch(path.suffix.lower()[1:]):
        return "It is a binary file, in a format that is not supported."
    return "Its name shows no supported format. If it is plain text, name it .txt."


def is_never_written(suffix: str) -> bool:
    """Whether a name that ends so promises a format that no output has."""
    is_foreign = _KIND_OF.get(suffix) not in (None, "a markup", "a template", "a settings")
    is_known = is_foreign or suffix == "rtf" or _BINARY_SUFFIX.fullmatch(suffix)
    return bool(is_known) and not _may_name_a_corpus(suffix)


def _refusal(kind: str) -> str:
    return (
        f"It is {kind} file, which is not supported: translating its lines would break it. "
        "Convert it to a format that pivotmt reads, such as Markdown, HTML, DOCX, PO or XLIFF."
    )


def _may_name_a_corpus(suffix: str) -> bool:
    is_language = (suffix in (code[:3], short_code(code)) for code in CODES)
    return bool(_CORPUS_SUFFIX.fullmatch(suffix)) or (len(suffix) <= 3 and any(is_language))


def _language_of(path: Path) -> str | None:
    spellings = (path.name, path.stem + path.suffix.lower())
    return next((name for name, globs in _languages() if any(map(globs.match, spellings))), None)


@cache
def _languages() -> list[tuple[str, re.Pattern[str]]]:
    """Pygments' list of programming and markup languages, with their files' names."""
    from pygments.lexers import get_all_lexers

    return [
        (name, re.compile("|".join(map(translate, globs))))
        for name, _, globs, _ in get_all_lexers(plugins=False)
        if globs
    ]
