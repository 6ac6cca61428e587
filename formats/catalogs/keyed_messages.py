"""Messages under keys, as JSON and YAML hold them: which are plurals, and which the language."""

import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from ...core.languages import CODES, ENGLISH
from ...text.prose import is_prose
from ...text.spans import Parts, typed_text
from ..language_tags import is_language, language_tag
from ..splicing import Edit
from ..tables.columns import find_columns, list_names
from .catalog import Catalog
from .edited_messages import Held
from .plurals import (
    CATEGORIES,
    TargetForm,
    cldr_forms,
    exact_zero,
    gettext_forms,
    gettext_rule,
    match_forms,
)
from .variables import DOUBLED_APOSTROPHES, PLAIN, shows_count

MAX_DEPTH = 100
KeyPath: TypeAlias = tuple[str | int, ...]

_LANGUAGE_KEYS = frozenset({"locale", "lang", "language"})
_TAG = re.compile(r"[a-z]{2,3}(?:[-_][A-Za-z\d]{2,4}){0,2}")
# Java, and Flutter with `use-escaping`, need every apostrophe doubled. Only the file can tell.
_DOUBLED, _SINGLE = re.compile(r"\w''\w"), re.compile(r"\w'\w")
# Rails nests `one`, i18next appends `_one`, and Flutter `One`.
_FORM = re.compile(
    rf"(|.*[_.-])({'|'.join(CATEGORIES)}|plural)|(.*[a-z\d])({'|'.join(CATEGORIES).title()})"
)

# Programs read these as codes, though they can be words: a list item's `id`, and Rails' options.
_KEY_OF_CODE = re.compile(
    r"\]\.(?:id|key|identifier|slug|type|icon|role)$"
    r"|(?:date\.order|plural\.keys)\[\d+\]$|round_mode$"
)
# A pipeline names its steps in words, so only its other keys give it away.
_KEY_OF_TOOL = re.compile(
    r"(?:\]\.(?:run|uses|script|command|shell|hosts)|(?:script|commands)\[\d+\]"
    r"|\$schema|apiVersion|runs-on|devDependencies)$"
)
# Unlike `postgres`, `DEBUG` or `npm test`: a capitalised word, three words, or letters past ASCII.
_LIKE_WORDING = re.compile(r"(?:^|\s|>)[A-Z](?:[a-z]|\s)|(?:(?:^|\s)[A-Za-z']+\b){3}|[^\0-\x7f]")


class Node(NamedTuple):
    """A value of a mapping or a list."""

    path: KeyPath
    key: tuple[int, int]
    """Where its key is typed. In a list, nothing is."""
    span: tuple[int, int]
    text: str | None
    """None for what is no string."""
    write: Callable[[str], str]
    """Types a string in this value's style."""
    separator: str
    """What would follow a new node just before this one. It is empty if none can go there."""


class KeyedCatalog(Catalog):
    @abstractmethod
    def read_nodes(self) -> list[Node]:
        """Every value at any depth, mappings and lists included."""

    @abstractmethod
    def write_key(self, typed: str, key: str) -> str:
        """Type a key in the style of another."""

    def is_message(self, node: Node) -> bool:
        return not is_metadata(node.path) and not _KEY_OF_CODE.search(dotted(node.path))

    def reads_like_messages(self) -> bool:
        """Whether it seems to hold text for people, rather than a tool's settings."""
        if self.root or self._columns:
            return True
        if any(_KEY_OF_TOOL.search(dotted(node.path)) for node in self.nodes):
            return False
        parents = {node.path[:-1] for node in self.nodes if node.path}
        values = [
            node.text or ""
            for node in self.nodes
            if node.path not in parents and self.is_message(node)
        ]
        wordings = sum(bool(_LIKE_WORDING.search(text)) and is_prose(text) for text in values)
        return 2 * wordings >= len(values)

    def held(self) -> Iterator[Held]:
        return (Held(self._address(one.path), [one.text]) for one in self.nodes if one.text)

    def edits(self) -> Iterator[Edit]:
        self.nodes = self.read_nodes()
        # ARB describes the message `save` to its translators under `@save`.
        described = (one for one in self.nodes if one.path[1:] == ("description",))
        self._descriptions = {one.path[0]: one.text or "" for one in described}
        root = self._language_root()
        self.root = root.path if root else None
        if root and self.target:
            typed = self.text[slice(*root.key)]
            yield Edit(*root.key, self.write_key(typed, self.stated_tag))
        messages = []
        for node in self.nodes:
            if self.states_language(node):
                if self.target and not is_language(node.text or "", self.target):
                    yield Edit(*node.span, node.write(self.stated_tag))
            elif node.text and self.is_message(node):
                messages.append(node)
        texts = "\n".join(node.text or "" for node in messages)
        self._always_doubles = bool(_DOUBLED.search(texts)) and not _SINGLE.search(texts)
        yield from self._message_edits(self._in_columns(messages))

    @property
    def stated_tag(self) -> str:
        """Programs look a locale up by name, so `zh` and `no` stay as in the output's name."""
        typed = self.spelling.lower()
        return typed if len(typed) == 2 else self.target_tag

    def _in_columns(self, messages: list[Node]) -> list[Node]:
        """With `--column`, only the values under a key that it names, at any depth."""
        self._columns: set[str] = set()
        if (wanted := self.settings.column) is None:
            return messages
        keys = sorted({key for node in messages for key in node.path if isinstance(key, str)})
        named = {keys[position] for found in find_columns(wanted, keys) for position in found}
        self._columns = named
        self.notes.append(
            f"{self.source.name}: only the values under {list_names(sorted(named))} are translated."
            if named
            else f"{self.source.name} has no key {wanted!r}, so all its values are translated."
        )
        return [node for node in messages if not named or named.intersection(node.path)]

    def _message_edits(self, messages: list[Node]) -> Iterator[Edit]:
        """Each message is replaced. A plural may gain and lose keys, or swap a form's source."""
        taken = {node.path for node in self.nodes}
        sources = {node.path for node in messages}
        planned: dict[KeyPath, tuple[str, tuple[int, ...]]] = {}
        removals: dict[KeyPath, Edit] = {}
        for forms in self._plurals(messages):
            needed = dict(self._target_forms(forms))
            removals.update(self._removals(forms, needed))
            texts = {name: node.text or "" for name, node in forms.items()}
            for path, wanted in needed.items():
                text = wanted.text_from(texts)
                if path in sources:
                    planned[path] = text, wanted.samples
                elif path not in taken:
                    yield from self._add_before(forms["other"], path, text, wanted.samples)
        yield from removals.values()
        for node in messages:
            if node.path not in removals:
                yield from self._replace(node, *planned.get(node.path, (node.text or "", ())))

    def _removals(
        self, forms: dict[str, Node], needed: Collection[KeyPath]
    ) -> Iterator[tuple[KeyPath, Edit]]:
        """i18next's keys for the forms that the target lacks, with the gap up to the next form.

        Rails and Flutter look for `one` in any language, as i18next does for `_zero`.
        """
        if not needed or not str(forms["other"].path[-1]).endswith("_other"):
            return
        for (name, node), (_, following) in pairwise(forms.items()):
            # An anchor or a comment must not go with it.
            around = self.text[node.key[1] : node.span[0]]
            around += self.text[node.span[1] : following.key[0]]
            if name != "zero" and node.path not in needed and not around.strip(":, \t\r\n"):
                yield node.path, Edit(node.key[0], following.key[0], "")

    def _replace(self, node: Node, text: str, samples: tuple[int, ...]) -> Iterator[Edit]:
        def render(parts: Parts) -> str:
            new = typed_text(parts)
            return self.text[slice(*node.span)] if new == node.text else node.write(new)

        return self._translate_at(node.span, node.path, text, render, samples)

    def _add_before(
        self, node: Node, path: KeyPath, text: str, samples: tuple[int, ...]
    ) -> Iterator[Edit]:
        gap = self.text[node.key[1] : node.span[0]]
        start = self.write_key(self.text[slice(*node.key)], str(path[-1]))
        start += gap if re.fullmatch(" *: *", gap) else ": "

        def render(parts: Parts) -> str:
            return start + node.write(typed_text(parts)) + node.separator

        return self._translate_at((node.key[0], node.key[0]), path, text, render, samples)

    def _translate_at(
        self,
        span: tuple[int, int],
        path: KeyPath,
        text: str,
        render: Callable[[Parts], str],
        samples: tuple[int, ...],
    ) -> Iterator[Edit]:
        address = self._address(path)
        key = dotted(address)
        note = self._descriptions.get(f"@{path[0]}", "") if path else ""
        syntax = DOUBLED_APOSTROPHES if self._always_doubles or _DOUBLED.search(text) else PLAIN
        return self.translate(
            span,
            [text],
            render,
            key=key,
            address=address,
            syntax=syntax,
            samples=samples,
            note=note,
        )

    def _address(self, path: KeyPath) -> KeyPath:
        return path[1:] if path[:1] == self.root else path

    def _language_root(self) -> Node | None:
        """The key above all messages, if it names their language, as in Rails."""
        roots = [node for node in self.nodes if [*map(type, node.path)] == [str]]
        names = list(dict.fromkeys(str(root.path[0]) for root in roots))
        if not all(root.text is None for root in roots) or not all(map(_TAG.fullmatch, names)):
            return None
        is_source = [is_language(name, self.language) for name in names]
        if is_source == [True]:
            return roots[0]
        # Three letters are as often a word, such as `nav` or `app`.
        if names and all(len(re.split("[-_]", name)[0]) == 2 for name in names):
            if any(is_source):
                raise self.source.error(
                    self.line_at(roots[-1].key[0]),
                    f"it holds several languages ({', '.join(names[:9])}). "
                    "Put the source's messages in a file of their own.",
                )
            if len(names) == 1 and names[0][:2] in map(language_tag, CODES):
                self.notes.append(
                    f"{self.source.name}: its root key {names[0]!r} is kept, because --from names "
                    "another language."
                )
        return None

    def states_language(self, node: Node) -> bool:
        if node.text is None or not node.path:
            return False
        is_tag = node.path[-1] in _LANGUAGE_KEYS and _TAG.fullmatch(node.text) is not None
        is_source = is_tag and is_language(node.text, self.language)
        return is_source or node.path == ("@@locale",)

    def _plurals(self, messages: list[Node]) -> Iterator[dict[str, Node]]:
        """Each set of keys that are the forms of one message, by the names of the forms."""
        by_path = {node.path: node for node in messages}
        groups: dict[KeyPath, dict[str, Node]] = {}
        for path, node in by_path.items():
            if path and (found := _FORM.fullmatch(str(path[-1]))):
                stem, form = found[1] or found[3] or "", (found[2] or found[4]).lower()
                if form != "plural":
                    groups.setdefault((*path[:-1], stem), {})[form] = node
                elif stem.endswith("_") and (singular := by_path.get((*path[:-1], stem[:-1]))):
                    yield {"one": singular, "other": node}
        for (*_, stem), forms in groups.items():
            if "other" in forms and self._is_plural(str(stem), forms):
                yield forms

    def _is_plural(self, stem: str, forms: dict[str, Node]) -> bool:
        """Whether these are not just keys such as `gender.other` or `stepOne` and `stepOther`."""
        other = forms["other"].text or ""
        if shows_count(other) and (len(forms) > 1 or "count" in other.lower()):
            return True
        own = {form.name for form in cldr_forms(self.language or ENGLISH)}
        return len(forms) > 1 and stem[-1:] in ("", "_") and forms.keys() - {"zero"} == own

    def _target_forms(self, forms: dict[str, Node]) -> Iterator[tuple[KeyPath, TargetForm]]:
        """Each key that the target's language needs for a plural, and how to make its text."""
        if self.target is None or not forms["other"].separator:
            return
        self.note_missing_rules()
        *parents, last = forms["other"].path
        stem, ending = re.split("(other|Other|plural)$", str(last))[:2]
        ordinal = stem.endswith("_ordinal_")
        needed = cldr_forms(self.target, ordinal)
        if ending == "plural":
            # i18next's older style numbers the forms, unless a language has just two.
            numbered = gettext_forms(gettext_rule(self.target)) or ()
            needed = () if len(numbered) == 2 else numbered
        counted = {name: shows_count(node.text or "") for name, node in forms.items()}
        exact = exact_zero(forms, needed)
        for wanted in match_forms(needed, self.language, counted, exact, ordinal):
            name = wanted.name.title() if ending == "Other" else wanted.name
            yield (*parents, stem + name), wanted


def is_metadata(path: KeyPath) -> bool:
    return any(isinstance(key, str) and key.startswith("@") for key in path)


def dotted(path: KeyPath) -> str:
    """As in `menu.items[0]`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")
