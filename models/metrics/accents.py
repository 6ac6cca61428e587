"""Unicode spells `é` as one character or as two, and metrics take those for different letters."""

import unicodedata
from collections.abc import Callable

_COMPOSED = (
    "Some segments have decomposed accents (Unicode's NFD). They are scored as if composed (NFC), "
    "so sacreBLEU would give these texts another score."
)
_MIXED = (
    "Some words differ from the reference only in their Unicode normalisation. They count as "
    "wrong, as in sacreBLEU. To have them count, convert both texts to NFC."
)


def comparable(translation: str, reference: str, warn: Callable[[str], None]) -> tuple[str, str]:
    """Both texts, with each line composed that is wholly decomposed, as macOS and PDFs give it.

    Lines that mix the forms stay. Public test sets have such lines, and the published scores
    count them as they are.
    """
    texts = translation, reference
    if all(unicodedata.is_normalized("NFC", text) for text in texts):
        return texts
    translation, reference = ("\n".join(map(_if_decomposed, one.split("\n"))) for one in texts)
    if (translation, reference) != texts:
        warn(_COMPOSED)
    own, expected = set(translation.split()), set(reference.split())
    if {*map(_composed, own - expected)} & {*map(_composed, expected)}:
        warn(_MIXED)
    return translation, reference


def _if_decomposed(line: str) -> str:
    return _composed(line) if unicodedata.is_normalized("NFD", line) else line


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
