"""How each decoder-only translator is asked, from the table in `translators.toml`."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from .languages import CODES, language_name, resolve_language, short_code

PLAIN_PROMPT = "llm"
"""The entry for a model that the table does not know."""


@dataclass(frozen=True)
class Prompting:
    pattern: str
    prompt: str
    turn: Literal["chat", "raw", "fields"] = "chat"
    start_token: bool = False
    languages: str = ""
    lacks: str = ""
    names: dict[str, str] = field(default_factory=dict)
    version: int = 1

    def known_languages(self) -> list[str]:
        listed = set(map(resolve_language, self.languages.split())) or set(CODES)
        return sorted(listed - set(map(resolve_language, self.lacks.split())))

    def template(self, source: str, target: str) -> str:
        """The prompt of one direction, in which only `{source}` is left to fill."""
        prompt = self.prompt
        for role, code in (("source", source), ("target", target)):
            name = self.names.get(code) or language_name(code)
            prompt = prompt.replace(f"{{{role}_language}}", name)
            prompt = prompt.replace(f"{{{role}_code}}", tag_of(code))
        return prompt


def tag_of(code: str) -> str:
    return {"zho_Hant": "zh-Hant", "kas_Deva": "ks-Deva"}.get(code) or short_code(code)


_TABLE = tomllib.loads(Path(__file__).with_name("translators.toml").read_text(encoding="utf-8"))
PROMPTINGS = {name: Prompting(**entry) for name, entry in _TABLE.items()}


def prompting_for(model: str) -> str:
    """The entry for a hub id, a folder or a name on a server."""
    name = Path(model).name.replace("_", "-")
    return next(key for key, entry in PROMPTINGS.items() if re.search(entry.pattern, name, re.I))
