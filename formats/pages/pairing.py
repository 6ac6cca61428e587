"""Finding each tag's partner, and dividing the fragments of Markdown and HTML into passages."""

from collections.abc import Iterator
from itertools import groupby

from ...text.prose import is_prose
from ..passages import Fragment, Kind, Passage, Writer

# Markdown's own pairs, which its parser has matched already. HTML's have the element's name.
EMPHASIS, LINK = "*", "["
# A row of these with no words between them is a menu, not a sentence.
_STANDALONE = frozenset({LINK, "a", "button", "label"})
# Without prose inside, these travel as one atom: a linked address, a footnote's number.
_ATOM_KINDS: dict[str, Kind] = {LINK: "word", "a": "word", "sup": "mark", "sub": "mark"}
_KNOWN = frozenset(
    """a abbr acronym b bdi bdo big button cite code data del dfn em font i ins kbd label mark nobr
    q rb rp rt ruby s samp small span strike strong sub sup time tt u var""".split()  # noqa: SIM905
)
_FURTHEST_PARTNER = 64


def passages_of(text: str, fragments: list[Fragment], writer: Writer) -> Iterator[Passage]:
    for is_wall, group in groupby(
        _paired(text, fragments), lambda fragment: fragment.kind == "wall"
    ):
        run = list(group)
        for part in ([wall] for wall in run) if is_wall else _menu_items(run):
            if any(fragment.kind == "text" or fragment.inner for fragment in part):
                yield Passage(text, part, writer)


def _paired(text: str, fragments: list[Fragment]) -> list[Fragment]:
    """The fragments with every `open` and `close` well nested, and no wall between partners."""
    done: list[Fragment] = []
    unclosed: list[int] = []  # Places in `done`.
    own_pairs = 0

    def give_up(since: int, kind: Kind | None = None) -> None:
        while len(unclosed) > since:
            tag = done[unclosed.pop()]
            # An unknown tag without a partner is a word, as in `Type your <name> here`.
            tag.kind = kind or ("wall" if tag.name in _KNOWN else "word")

    for fragment in fragments:
        done.append(fragment)
        is_own = fragment.name in (EMPHASIS, LINK)
        if fragment.kind == "open":
            unclosed.append(len(done) - 1)
            own_pairs += is_own
        elif fragment.kind == "close" and (depth := _depth_of_opener(done, unclosed)) is not None:
            give_up(depth + 1, "mark")
            own_pairs -= is_own
            _close(text, done, unclosed.pop())
        elif fragment.kind in ("close", "wall"):
            fragment.kind = "mark" if own_pairs else "wall"
            if not own_pairs:
                give_up(0)
    give_up(0)
    return done


def _depth_of_opener(done: list[Fragment], unclosed: list[int]) -> int | None:
    name = done[-1].name
    for depth in reversed(range(len(unclosed))):
        found = done[unclosed[depth]].name
        if found == name:
            return depth
        is_far = len(unclosed) - depth > _FURTHEST_PARTNER
        if name not in (EMPHASIS, LINK) and (found in (EMPHASIS, LINK) or is_far):
            break
    return None


def _close(text: str, done: list[Fragment], place: int) -> None:
    opener, closer, all_of_it = done[place], done[-1], done[place:]
    opener.partner, closer.partner = closer, opener
    kinds = {fragment.kind for fragment in all_of_it}
    if opener.name == EMPHASIS or ("text" in kinds and opener.name not in _ATOM_KINDS):
        return
    if is_prose(
        "".join(fragment.value for fragment in all_of_it if fragment.kind in ("text", "space"))
    ):
        return
    if kinds & {"text", "word"}:
        kind = _ATOM_KINDS.get(opener.name, "word")
    else:
        kind = "break" if kinds & {"space", "break"} else "mark"
    inner = [change for fragment in all_of_it for change in fragment.inner]
    value = "".join(fragment.value for fragment in all_of_it)
    done[place:] = [Fragment(kind, opener.start, closer.end, value, inner=inner)]


def _menu_items(run: list[Fragment]) -> list[list[Fragment]]:
    """Each item of a menu, and each fragment between them, on its own. Else the run whole."""
    items: list[list[Fragment]] = []
    closer, has_labels = None, _has_touching_labels(run)
    for fragment in run:
        if closer:
            items[-1].append(fragment)
            closer = None if fragment is closer else closer
            continue
        has_words = fragment.kind == "text" and any(map(str.isalnum, fragment.value))
        is_item = has_labels or fragment.name in _STANDALONE
        if has_words or (fragment.kind == "open" and not is_item):
            return [run]
        items.append([fragment])
        closer = fragment.partner
    return items if sum(len(item) > 1 for item in items) > 1 else [run]


def _has_touching_labels(run: list[Fragment]) -> bool:
    """As in `<span>Price</span><span>In stock</span>`, which only a style sheet sets apart."""
    return any(
        (end.kind, start.kind) == ("close", "open")
        and before.kind == after.kind == "text"
        and before.value[-1:].islower()
        and after.value[:1].isupper()
        for before, end, start, after in zip(run, run[1:], run[2:], run[3:], strict=False)
    )
