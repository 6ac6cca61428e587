"""Turning bytes into text, through chardet."""

from typing import NamedTuple


class Decoded(NamedTuple):
    text: str
    encoding: str
    guessed: bool
    """True for a legacy code page. The user should be told, since the guess may be wrong."""


def decode(data: bytes) -> Decoded | None:
    """The text without its byte-order mark, or None if the bytes are no text."""
    from chardet import EncodingEra, detect

    # In a short text, the many ISO and mainframe code pages outbid Windows' by chance.
    eras = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_MAC | EncodingEra.DOS
    name = detect(data, encoding_era=eras, max_bytes=len(data) + 1, compat_names=False)["encoding"]
    # Valid UTF-8 is no matter for a guess, but chardet calls it binary if it has a form feed.
    if not (name or "").startswith(("utf-8", "utf-16", "utf-32")):
        name = "utf-8" if data.decode(errors="ignore").encode() == data else name
    if name is None:
        return None
    return Decoded(data.decode(name, "replace"), name, not name.startswith("utf"))
