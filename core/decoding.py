"""Turning bytes into text, through charset-normalizer."""

import math
import re
from typing import NamedTuple

# What Windows saves each language in, by language or else by script.
_CODE_PAGES = {
    "cp1250": "als bos ces hrv hun pol ron slk slv szl", "cp1254": "azj crh kmr tur",
    "cp1257": "est lit ltg lvs", "cp1258": "vie", "cp1252": "Latn", "cp1251": "Cyrl",
    "cp1253": "Grek", "cp1255": "Hebr", "cp1256": "Arab", "cp874": "Thai", "cp949": "Hang",
    "cp932": "Jpan", "gb18030": "Hans", "cp950": "Hant",
}  # fmt: skip
_CODE_PAGE_OF = {key: page for page, keys in _CODE_PAGES.items() for key in keys.split()}
_RARER_PAGES = {"cp1250": ["iso8859_2"], "cp1251": ["koi8_r"], "cp1252": ["mac_roman", "cp850"]}
# Above this score of the library's, a reading is too garbled to offer as a guess.
_MOST_CHAOS = 1.0


class Decoded(NamedTuple):
    text: str
    encoding: str
    guessed: bool
    """True for a legacy code page. The user should be told, since the guess may be wrong."""


def decode(data: bytes, language: str | None = None) -> Decoded | None:
    """The text without its byte-order mark, or None if unreadable. `language` is a FLORES code."""
    from charset_normalizer import from_bytes

    page = language and _CODE_PAGE_OF.get(language[:3], _CODE_PAGE_OF.get(language[4:]))
    # Nearly any bytes are valid UTF-16, so without a mark it is offered only where NULs alternate.
    unmarked = ["utf_16_le", "utf_16_be"] if re.search(rb"\0[^\0]\0", data) else []
    pages = [page, *_RARER_PAGES.get(page, [])] if page else list(_CODE_PAGES)
    allowed = ["utf_8", "utf_16", "utf_32", *unmarked, *pages]
    matches = from_bytes(
        data,
        cp_isolation=allowed,
        threshold=math.inf,  # Valid UTF-8 must be among the matches, however odd its text looks.
        preemptive_behaviour=False,  # A text that mentions a charset need not be saved in it.
        language_threshold=math.inf if page else 0.1,  # Guess the language only if it is unknown.
    )
    utf8 = (one for one in matches if one.encoding == "utf_8" and not unmarked)
    best = next(utf8, matches.best())
    if best is None or (best.encoding in pages and best.chaos >= _MOST_CHAOS):
        return None
    name = "utf-8-sig" if best.encoding == "utf_8" and best.bom else best.encoding.replace("_", "-")
    return Decoded(str(best), name, best.encoding in pages)
