"""How documents state a language."""

import re
from functools import cache

from ..core.errors import InputError
from ..core.languages import CODES, resolve_language, script_of, short_code

_DETAILED_TAG = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?", re.I)
_RIGHT_TO_LEFT = frozenset({"Arab", "Hebr"})
# Here the models' short codes are not the ones that browsers and word processors know.
_TAGS = {"nob": "nb", "nso": "nso", "tgl": "fil"}


@cache
def language_tag(code: str, spelling: str = "") -> str:
    """The BCP 47 tag for a FLORES code. It names the script only where there is a choice.

    A `spelling` that is a tag with a region or a script, such as `pt_BR`, is kept.
    """
    typed = _DETAILED_TAG.fullmatch(spelling)
    if typed and (typed[3] or (typed[2] and len(typed[1]) == 2)):
        subtags = typed[1].lower(), (typed[2] or "").title(), (typed[3] or "").upper()
        return "-".join(filter(None, subtags))
    tag = _TAGS.get(code[:3]) or short_code(code)
    has_choice = sum(other[:3] == code[:3] for other in CODES) > 1 and code != "arb_Arab"
    return f"{tag}-{script_of(code)}" if has_choice else tag


def is_right_to_left(code: str) -> bool:
    return script_of(code) in _RIGHT_TO_LEFT


def direction_of(code: str) -> str:
    """As HTML's `dir` names it."""
    return "rtl" if is_right_to_left(code) else "ltr"


def may_be_language(tag: str, code: str | None) -> bool:
    """Whether a tag such as `en-GB` names the language, in any script. None may be any."""
    base = tag.lower().partition("-")[0]
    return code is None or base in (
        code[:3],
        short_code(code),
        language_tag(code).partition("-")[0],
    )


def is_language(tag: str, language: str | None) -> bool:
    """Whether a tag such as `pt-BR`, `cs_CZ.UTF-8` or `sr@latin` names this language and script."""
    if language is None:
        return False
    tag = re.sub(r"\.[\w-]+", "", tag.strip()).replace("_", "-")
    tag, _, modifier = tag.partition("@")
    if modifier.lower() in ("latin", "latn"):
        tag = f"{tag.partition('-')[0]}-Latn"
    try:
        return tag == language_tag(language) or resolve_language(tag) == language
    except InputError:
        return False
