"""Putting values of a fresh translation into a JSON or YAML file, and taking others out."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

import yaml

from ...core.errors import InputError
from ..catalogs.keyed_messages import KeyPath
from ..catalogs.yaml_messages import YamlDocument, write_scalar
from ..splicing import LINE_END, Edit, edited_text
from .messages import edited, encoded
from .value_tree import ValueTree

_COMMA = re.compile(r"\s*,")
_REST_OF_LINE = re.compile(r"[ \t]*(?:(?:#|//)[^\r\n]*)?(?=[\r\n]|\Z)")
_ANCHOR = re.compile(r"(?:^|\s)&\S")


def grafted(
    old: ValueTree, fresh: ValueTree, put: Collection[KeyPath], dropped: Collection[KeyPath]
) -> bytes:
    """The old file with the fresh one's values at `put`, and without its own at `dropped`."""
    name, is_yaml = old.document.source.name, isinstance(old.document, YamlDocument)
    try:
        # Removing comes first, since a new value may need the place of an old one.
        if removals := list(_removals(old, (), dropped)):
            old = ValueTree(edited(old.document, removals), like=old.document)
        if not old.nodes:
            return encoded(fresh.document, fresh.text)
        text = edited_text(old.text, _additions(old, fresh, put))
        if is_yaml:  # An alias in a new value may lack its anchor here.
            list(yaml.compose_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    except yaml.YAMLError as error:
        problem = getattr(error, "problem", error)
        raise InputError(
            f"{name} is kept as it is, since it would not be valid with its new keys: {problem}. "
            "Add them by hand, with empty values."
        ) from None
    return encoded(old.document, text)


def _removals(tree: ValueTree, parent: KeyPath, dropped: Collection[KeyPath]) -> Iterator[Edit]:
    children = tree.children.get(parent, [])
    gone: set[KeyPath] = set()
    is_last = True
    for child in reversed(children):
        # A list's later items would move up, and lose their keys.
        may_go = is_last or isinstance(child[-1], str)
        if may_go and _is_dropped(tree, child, dropped) and _can_go(tree, child):
            gone.add(child)
        else:
            is_last = False
    staying = [child for child in children if child not in gone]
    for child in staying:
        yield from _removals(tree, child, dropped)
    last = tree.start(staying[-1]) if staying else -1
    yield from (_removal(tree, child, tree.start(child) > last) for child in gone)
    if staying and children[-1] in gone:
        comma, last = (_COMMA.match(tree.text, tree.end(one[-1])) for one in (staying, children))
        if comma and not last:
            yield Edit(comma.end() - 1, comma.end(), "")


def _is_dropped(tree: ValueTree, address: KeyPath, dropped: Collection[KeyPath]) -> bool:
    if children := tree.children.get(address):
        return all(_is_dropped(tree, child, dropped) for child in children)
    # ARB keeps its notes on a message under `@` and the message's key.
    return address in dropped or any(
        (*address[:depth], str(step)[1:]) in dropped
        for depth, step in enumerate(address)
        if str(step).startswith("@")
    )


def _can_go(tree: ValueTree, address: KeyPath) -> bool:
    """An anchor may be in use, and the first key of a list's item shares its line with the dash."""
    start, value = tree.start(address), tree.nodes[address].span[0]
    shares_line = bool(tree.text[tree.line_start(start) : start].strip())
    is_anchor = _ANCHOR.search(tree.text, tree.nodes[address].key[1], value)
    return not is_anchor and (tree.is_flow(address[:-1]) or not shares_line)


def _removal(tree: ValueTree, address: KeyPath, is_at_end: bool) -> Edit:
    """Its line goes with it, or else the space on one side."""
    start, end = tree.start(address), tree.end(address)
    if comma := tree.is_flow(address[:-1]) and _COMMA.match(tree.text, end):
        end = comma.end()
    rest, line_start = _REST_OF_LINE.match(tree.text, end), tree.line_start(start)
    if rest and not tree.text[line_start:start].strip() and not rest[0].strip():
        line_end = LINE_END.match(tree.text, rest.end())
        return Edit(line_start, line_end.end() if line_end else rest.end(), "")
    if is_at_end:
        return Edit(start - (tree.text[start - 1] == " "), end, "")
    return Edit(start, end + tree.text.startswith(" ", end), "")


def _additions(old: ValueTree, fresh: ValueTree, put: Collection[KeyPath]) -> Iterator[Edit]:
    missing: dict[KeyPath, set[KeyPath]] = defaultdict(set)
    for address in put:
        if address not in fresh.nodes or address in old.children:
            continue
        if address in old.nodes:
            yield _replacement(old, fresh, address)
        else:
            starts = (address[:depth] for depth in range(1, len(address) + 1))
            new = next(start for start in starts if start not in old.nodes)
            missing[new[:-1]].add(new)
    # A mapping can end where the one around it does, and its new values then come first.
    for parent, new in sorted(missing.items(), key=lambda item: -len(item[0])):
        if parent in old.children:
            yield from _beside_others(old, fresh, parent, new)
        elif old.is_flow(parent) or old.value(parent) in ("", "null", "~"):
            yield _into_empty(old, fresh, parent, [c for c in fresh.children[parent] if c in new])


def _replacement(old: ValueTree, fresh: ValueTree, address: KeyPath) -> Edit:
    node, new = old.nodes[address], fresh.nodes[address]
    (start, _), end = node.span, old.end(address)
    if new.text is None:
        typed = fresh.value(address)
    elif node.text is None and isinstance(old.document, YamlDocument):
        typed = write_scalar(new.text, in_flow=old.is_flow(address[:-1]))
    else:
        typed = old.text[start:end] if new.text == node.text else node.write(new.text)
    return Edit(start, end, typed if start < end else f" {typed}")


def _beside_others(
    old: ValueTree, fresh: ValueTree, parent: KeyPath, new: Collection[KeyPath]
) -> Iterator[Edit]:
    """Each new value follows the one that it follows in the source."""
    first = old.children[parent][0]
    if type(first[-1]) is not type(next(iter(new))[-1]):
        return  # One file has a list where the other has a mapping.
    indent, is_flow = old.indent(first), old.is_flow(parent)
    gap = " " if indent is None else old.document.line_end + indent
    following: dict[KeyPath | None, list[str]] = defaultdict(list)
    before = None
    for child in fresh.children[parent]:
        if child in new:
            following[before].append(_typed(old, fresh, child, indent, is_flow))
        elif child in old.nodes:
            # ARB's notes stay with their message.
            notes = (*parent, f"@{child[-1]}")
            before = notes if notes in old.nodes else child
    comma = "," * is_flow
    for before, pieces in following.items():
        if before is None:
            yield Edit(at := old.start(first), at, "".join(one + comma + gap for one in pieces))
            continue
        end = old.end(before)
        typed = comma.join(gap + piece for piece in pieces)
        if own := is_flow and _COMMA.match(old.text, end):
            end, typed = own.end(), typed + comma
        else:
            yield Edit(end, end, comma)
        rest = _REST_OF_LINE.match(old.text, end) if indent is not None else None
        yield Edit(at := rest.end() if rest else end, at, typed)


def _into_empty(old: ValueTree, fresh: ValueTree, parent: KeyPath, new: list[KeyPath]) -> Edit:
    start, end, line_end = old.nodes[parent].span[0], old.end(parent), old.document.line_end
    outer = (old.indent(parent) or "") if parent else ""
    indent = outer + (_step(old) or _step(fresh) or "  ")
    is_json = not isinstance(old.document, YamlDocument)
    is_flow = is_json or (old.is_flow(parent[:-1]) if parent else old.text.startswith("{"))
    pieces = [line_end + indent + _typed(old, fresh, child, indent, is_flow) for child in new]
    if not is_flow:
        return Edit(len(old.text[:start].rstrip(" ")), end, "".join(pieces))
    opening, closing = "[]" if isinstance(new[0][-1], int) else "{}"
    return Edit(start, end, opening + ",".join(pieces) + line_end + outer + closing)


def _typed(
    old: ValueTree, fresh: ValueTree, address: KeyPath, indent: str | None, is_flow: bool
) -> str:
    """A value of the fresh file with its key, indented for the old one."""
    is_yaml, own = isinstance(old.document, YamlDocument), fresh.indent(address)
    if is_flow and (is_yaml or indent is None or own is None):
        return _on_one_line(fresh, address)
    first, *lines = LINE_END.split(fresh.text[fresh.start(address) : fresh.end(address)])
    if is_yaml and isinstance(address[-1], int) and fresh.is_flow(address[:-1]):
        first = f"- {first}"
    # In YAML, the indentation of a block's lines can be part of its text.
    step, own_step = ("", "") if is_yaml else (_step(old), _step(fresh))

    def moved(line: str) -> str:
        line = line.removeprefix(own or "")
        words = line.lstrip(" \t")
        deeper = line.removesuffix(words)
        deeper = deeper.replace(own_step, step) if step and own_step else deeper
        return line and (indent or "") + deeper + words

    return old.document.line_end.join([first, *map(moved, lines)])


def _on_one_line(tree: ValueTree, address: KeyPath) -> str:
    node, children = tree.nodes[address], tree.children.get(address)
    if children:
        inside = ", ".join(_on_one_line(tree, child) for child in children)
        value = f"[{inside}]" if isinstance(children[0][-1], int) else f"{{{inside}}}"
    elif node.text is None:
        value = tree.text[node.span[0] : tree.end(address)] or "null"
    else:
        is_yaml = isinstance(tree.document, YamlDocument)
        value = write_scalar(node.text, '"') if is_yaml else node.write(node.text)
    key = address[-1]
    return value if isinstance(key, int) else f"{json.dumps(key, ensure_ascii=False)}: {value}"


def _step(tree: ValueTree) -> str:
    """One level of the file's indentation."""
    first = tree.children.get((), [])[:1]
    return (tree.indent(first[0]) or "") if first else ""
