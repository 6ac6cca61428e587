"""Keeping links to a page's headings alive.

A site makes a heading's anchor from its words, so a translation changes it. A heading that is
linked to therefore gets its old anchor as `<a id="…"></a>`, and no link has to change.
"""

import contextlib
import html
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

# An address with a fragment: in a Markdown link, in a link's definition, or in HTML.
_LINK = re.compile(
    r"""(?:\]\(\s*<?|\]:[ \t]*<?|\bhref=["']?|\b(?:rel)?ref\s+")"""
    r"""(?!\w+:|//)([^\s#()<>"']{0,500})#([^\s#()<>"']{1,500})"""
)
_OWN_ANCHOR = re.compile(r"""(?:\b(?:id|name)=["']?|\{:? ?#)([^\s"'<>}]+)""")
_FOLDERS_OWN_PAGE = ("index", "_index", "readme")


def links_in(text: str) -> Iterator[tuple[str, str]]:
    """Each link's path, which is empty within a page, and its anchor."""
    return ((unquote(path), unquote(anchor)) for path, anchor in _LINK.findall(text))


def anchors_by_page(pages: Sequence[Path]) -> dict[Path, frozenset[str]]:
    """For each of a folder's pages, the anchors in it that the pages link to.

    Each site spells a page's address in its own way, as `a.md`, `../a/` or `/docs/a.html`, so only
    the last name in it is compared. At worst, a heading gets an anchor that nothing needs.
    """
    linked: dict[str, set[str]] = defaultdict(set)
    for page in pages:
        with contextlib.suppress(OSError):  # The file is reported when its turn comes.
            for path, anchor in links_in(page.read_text("utf-8", errors="replace")):
                if path:
                    linked[_name(PurePosixPath(path))].add(anchor)
    return {page: frozenset().union(*(linked[name] for name in _names(page))) for page in pages}


def anchor_tags(headings: Sequence[str], linked: Iterable[str], text: str) -> list[str]:
    """For each heading of a page, the tags that keep the `linked` anchors which its words made."""
    wanted: dict[str, list[str]] = defaultdict(list)
    for anchor in sorted(set(linked) - set(_OWN_ANCHOR.findall(text))):
        wanted[_letters(anchor)].append(anchor)
    tags, seen = [], Counter[str]()
    for letters in map(_letters, headings):
        # A repeated heading is numbered: `usage-1` on GitHub, and `usage_1` in MkDocs.
        anchors = wanted.pop(f"{letters}{seen[letters] or ''}", [])
        tags.append("".join(f'<a id="{html.escape(anchor)}"></a>' for anchor in anchors))
        seen[letters] += 1
    return tags


def _letters(text: str) -> str:
    """What a heading and its anchor share. Sites differ on accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def _name(path: PurePosixPath | Path) -> str:
    """The last name without its endings. It is empty for `./`, `../` and `/`."""
    return path.name.partition(".")[0].casefold()


def _names(page: Path) -> list[str]:
    is_folders_own = _name(page) in _FOLDERS_OWN_PAGE
    return [_name(page), *([_name(page.parent), "", *_FOLDERS_OWN_PAGE] if is_folders_own else [])]
