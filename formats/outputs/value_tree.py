"""Where each value of a JSON or YAML file is typed, with its key and all that it holds."""

import re
from collections import defaultdict

from ..catalogs.keyed_messages import KeyedCatalog, KeyPath, is_metadata

_CLOSING = re.compile(r"(?:[\s,]|(?:#|//)[^\r\n]*|/\*.*?\*/)*+[]}]", re.DOTALL)


class ValueTree:
    """Values by their addresses, which leave out a root key that names the language."""

    def __init__(self, document: KeyedCatalog, like: KeyedCatalog | None = None) -> None:
        """If the file is a translation, `like` is its source, which tells if it has such a key."""
        self.document, self.text = document, document.text
        root = document.root or ()
        tops = {node.path for node in document.nodes if len(node.path) == 1}
        if like and like.root and not root and len(tops) == 1:
            root = tops.pop()
        self.nodes = {
            node.path[len(root) :]: node
            for node in sorted(document.nodes, key=lambda one: one.span[0])
            if node.path[: len(root)] == root
        }
        children: dict[KeyPath, list[KeyPath]] = defaultdict(list)
        for address in filter(None, self.nodes):
            children[address[:-1]].append(address)
        self.children = dict(children)

    def leaves(self) -> list[KeyPath]:
        """The values that hold no others, without notes for translators and the language's name."""
        return [
            address
            for address, node in self.nodes.items()
            if address and address not in self.children and not is_metadata(address)
            if not self.document.states_language(node)
            if node.text is not None or not self.is_flow(address)
        ]

    def is_plain(self, address: KeyPath) -> bool:
        """Whether a value can be copied by itself: it is no message, and no alias of another."""
        node = self.nodes[address]
        if node.text is None:
            return not self.value(address).startswith("*")
        return not (node.text and self.document.is_message(node))

    def is_flow(self, address: KeyPath) -> bool:
        """Whether it is a mapping or a list in brackets, as all of JSON's are."""
        node = self.nodes[address]
        return node.text is None and self.text.startswith(("{", "["), node.span[0])

    def value(self, address: KeyPath) -> str:
        """A string's text, or any other value as it is typed."""
        node = self.nodes[address]
        return self.text[slice(*node.span)] if node.text is None else node.text

    def start(self, address: KeyPath) -> int:
        """Where its key starts, or its dash in a list."""
        start = self.nodes[address].key[0]
        has_dash = isinstance(address[-1], int) and not self.is_flow(address[:-1])
        return self.text.rfind("-", 0, start) if has_dash else start

    def end(self, address: KeyPath) -> int:
        start, end = self.nodes[address].span
        if children := self.children.get(address):
            end = self.end(children[-1])
        if not self.is_flow(address):
            return end
        closing = _CLOSING.match(self.text, end if children else start + 1)
        return closing.end() if closing else end

    def line_start(self, offset: int) -> int:
        return self.document.line_start(offset)

    def indent(self, address: KeyPath) -> str | None:
        """The space before it, or None if it does not start its line. A list's dash is space."""
        start = self.start(address)
        before = self.text[max(self.line_start(start), start - 1000) : start]
        return None if before.strip(" \t-") else before.replace("-", " ")
