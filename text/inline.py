"""Carrying a format's inline markup through translation, as neutral tokens in a plain string.

    <g1>bold</g1>  a pair, which wraps words and may span sentences
    <x2/>          an atom that acts as a word: code, a variable, an image, a field
    <m3/>          an atom that takes no room, even inside a word: a bookmark, a footnote's mark
    <n4/>          an atom that parts words as a space does: a line break, a tab
    <s5/>          an atom that ends a sentence: the bar in `one car | {n} cars`

A format whose strings hold their own placeholders, such as `%s` or `<b>`, needs none of this.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, Literal, TypeAlias, TypeVar

Payload = TypeVar("Payload")
Role: TypeAlias = Literal["word", "mark", "break", "stop"]

_LETTERS: dict[Role, str] = {"word": "x", "mark": "m", "break": "n", "stop": "s"}
# Lenient, since people and LLMs retype tokens.
_TOKEN = re.compile(r"< ?(/?) ?([gxmns])([0-9]{1,9}) ?/? ?>", re.IGNORECASE)


def has_tokens(text: str) -> bool:
    return bool(_TOKEN.search(text))


def without_tokens(text: str) -> str:
    return _TOKEN.sub(lambda token: " " if token[2].lower() in "ns" else "", text)


@dataclass(frozen=True, slots=True)
class Markup(Generic[Payload]):
    kind: Literal["open", "close", "atom"]
    payload: Payload


class Inline(Generic[Payload]):
    """Builds a slot's text from a format's text and markup, and reads its translation back."""

    def __init__(self) -> None:
        self._built: list[str] = []
        self._loose_text: list[str] = []
        self._atoms: dict[str, str | Markup[Payload]] = {}
        self._opens: dict[str, Markup[Payload]] = {}
        self._closes: dict[str, Markup[Payload]] = {}
        self._parents: dict[str, str | None] = {}
        self._unclosed: list[str] = []

    def text(self, text: str) -> None:
        """Add text as a reader sees it, without the format's escapes."""
        self._loose_text.append(text)

    def open(self, payload: Payload) -> None:
        self._settle_text()
        name = self._next_name("g")
        self._opens[name] = Markup("open", payload)
        self._parents[name] = self._unclosed[-1] if self._unclosed else None
        self._unclosed.append(name)
        self._built.append(f"<{name}>")

    def close(self, payload: Payload) -> None:
        """Close the innermost open pair."""
        self._settle_text()
        name = self._unclosed.pop()
        self._closes[name] = Markup("close", payload)
        self._built.append(f"</{name}>")

    def atom(self, payload: Payload, role: Role = "word") -> None:
        self._settle_text()
        self._built.append(self._add_atom(Markup("atom", payload), role))

    @property
    def source(self) -> str:
        """The slot's text."""
        if self._unclosed:
            raise ValueError("A pair is still open. Add a tag that has no partner as an atom.")
        self._settle_text()
        return "".join(self._built)

    def read(self, translation: str) -> list[str | Markup[Payload]]:
        """Text, which the format must escape, and markup. `source` gives what was added.

        However damaged the translation, each atom and pair comes exactly once, and a pair lies
        only inside pairs that held it in the source. What was lost comes last, pairs as empty ones.
        """
        self._settle_text()
        parts: list[str | Markup[Payload]] = []
        atoms, opens = dict(self._atoms), dict(self._opens)
        stack: list[str] = []

        def close_until(kept: set[str]) -> None:
            while stack and stack[-1] not in kept:
                parts.append(self._closes[stack.pop()])

        position = 0
        for token in _TOKEN.finditer(translation):
            parts.append(translation[position : token.start()])
            position, name = token.end(), token[2].lower() + token[3]
            if name in atoms:
                parts.append(atoms.pop(name))
            elif name in opens and not token[1]:
                close_until(self._ancestors(name))
                parts.append(opens.pop(name))
                stack.append(name)
            elif name in stack and token[1]:
                close_until(self._ancestors(name))
        parts.append(translation[position:])
        close_until(set())
        parts += atoms.values()
        for name, opening in opens.items():
            parts += [opening, self._closes[name]]
        return _with_text_joined(parts)

    def adopt(
        self, other: "Inline[Payload]", key: Callable[[Payload], Hashable] = lambda payload: payload
    ) -> str:
        """The text of `other`, a translation read from a file, with this one's token numbers.

        Markup is matched by the `key` of its payloads, and else in order.
        """
        text = other.source
        self._settle_text()
        ours, theirs = self._identities(key), other._identities(key)
        names: dict[str, str] = {}
        for exact in (True, False):
            free: dict[Hashable, deque[str]] = defaultdict(deque)
            taken = set(names.values())
            for name, identity in ours.items():
                if name not in taken:
                    free[name[0], exact and identity].append(name)
            for name, identity in theirs.items():
                if name not in names and (matches := free[name[0], exact and identity]):
                    names[name] = matches.popleft()

        def renumbered(token: re.Match[str]) -> str:
            name = token[2] + token[3]
            return token[0].replace(name, names[name]) if name in names else ""

        return _TOKEN.sub(renumbered, text)

    def _identities(self, key: Callable[[Payload], Hashable]) -> dict[str, Hashable]:
        pairs: dict[str, Hashable] = {
            name: (key(opening.payload), key(self._closes[name].payload))
            for name, opening in self._opens.items()
        }
        atoms: dict[str, Hashable] = {
            name: (atom if isinstance(atom, str) else key(atom.payload),)
            for name, atom in self._atoms.items()
        }
        return pairs | atoms

    def _ancestors(self, name: str) -> set[str]:
        ancestors: set[str] = set()
        while parent := self._parents[name]:
            ancestors.add(name := parent)
        return ancestors

    def _next_name(self, letter: str) -> str:
        return f"{letter}{len(self._atoms) + len(self._opens) + 1}"

    def _add_atom(self, atom: str | Markup[Payload], role: Role) -> str:
        name = self._next_name(_LETTERS[role])
        self._atoms[name] = atom
        return f"<{name}/>"

    def _settle_text(self) -> None:
        """Text that looks like a token travels as an atom, and is read back as text."""
        text = "".join(self._loose_text)
        self._built.append(_TOKEN.sub(lambda found: self._add_atom(found[0], "word"), text))
        self._loose_text.clear()


def _with_text_joined(parts: list[str | Markup[Payload]]) -> list[str | Markup[Payload]]:
    joined: list[str | Markup[Payload]] = []
    for part in parts:
        if isinstance(part, str) and joined and isinstance(joined[-1], str):
            joined[-1] += part
        elif part != "":
            joined.append(part)
    return joined
