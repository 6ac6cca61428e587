"""How documents state a language."""

from functools import cache

from ...core.languages import CODES, script_of, short_code

_RIGHT_TO_LEFT = frozenset({"Arab", "Hebr"})
# Here the models' short codes are not the ones that browsers and word processors know.
_TAGS = {"nob": "nb", "nso": "nso", "tgl": "fil"}


@cache
def language_tag(code: str) -> str:
    """The BCP 47 tag for a FLORES code. It names the script only where there is a choice."""
    tag = _TAGS.get(code[:3]) or short_code(code)
    has_choice = sum(other[:3] == code[:3] for other in CODES) > 1 and code != "arb_Arab"
    return f"{tag}-{script_of(code)}" if has_choice else tag


def is_right_to_left(code: str) -> bool:
    return script_of(code) in _RIGHT_TO_LEFT
