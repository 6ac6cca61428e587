"""Readable labels for directions and paths."""

from collections import Counter

from ...core.evaluation import UNKNOWN_LANGUAGE
from ...core.languages import CODES, language_name

_SCRIPTS_PER_LANGUAGE = Counter(code[:3] for code in CODES)


def direction_label(direction: str) -> str:
    """`deu→ces`. The script stays where the language has several: `deu→zho_Hant`."""
    source, target = (
        code if _SCRIPTS_PER_LANGUAGE[code[:3]] > 1 else code[:3] for code in direction.split(":")
    )
    return f"into {target}" if source == UNKNOWN_LANGUAGE else f"{source}→{target}"


def path_label(path: str, otherwise: str | None = None) -> str:
    """`via English` for a pivot. Any other path keeps its name, or gets `otherwise`."""
    if path in CODES:
        return f"via {language_name(path)}"
    return path if otherwise is None else otherwise
