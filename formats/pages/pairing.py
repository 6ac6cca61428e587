"""Finding each tag's partner, and dividing the pieces of Markdown and HTML into passages."""

from collections.abc import Iterator
from itertools import groupby

from ...text.prose import is_prose
from ..passages import Kind, Passage, Piece, Writer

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


def passages_of(text: str, pieces: list[Piece], writer: Writer) -> Iterator[Passage]:
    for is_wall, group in groupby(_paired(text, pieces), lambda piece: piece.kind == "wall"):
        run = list(group)
        for part in ([wall] for wall in run) if is_wall else _menu_items(run):
            if any(piece.kind == "text" or piece.inner for piece in part):
                yield Passage(text, part, writer)


def _paired(text: str, pieces: list[Piece]) -> list[Piece]:
    """The pieces with every `open` and `close` well nested, and no wall between partners."""
    done: list[Piece] = []
    unclosed: list[int] = []  # Places in `done`.
    own_pairs = 0

    def give_up(since: int, kind: Kind | None = None) -> None:
        while len(unclosed) > since:
            tag = done[unclosed.pop()]
            # An unknown tag without a partner is a word, as in `Type your <name> here`.
            tag.kind = kind or ("wall" if tag.name in _KNOWN else "word")

    for piece in pieces:
        done.append(piece)
        is_own = piece.name in (EMPHASIS, LINK)
        if piece.kind == "open":
            unclosed.append(len(done) - 1)
            own_pairs += is_own
        elif piece.kind == "close" and (depth := _depth_of_opener(done, unclosed)) is not None:
            give_up(depth + 1, "mark")
            own_pairs -= is_own
            _close(text, done, unclosed.pop())
        elif piece.kind in ("close", "wall"):
            piece.kind = "mark" if own_pairs else "wall"
            if not own_pairs:
                give_up(0)
    give_up(0)
    return done


def _depth_of_opener(done: list[Piece], unclosed: list[int]) -> int | None:
    name = done[-1].name
    for depth in reversed(range(len(unclosed))):
        found = done[unclosed[depth]].name
        if found == name:
            return depth
        is_far = len(unclosed) - depth > _FURTHEST_PARTNER
        if name not in (EMPHASIS, LINK) and (found in (EMPHASIS, LINK) or is_far):
            break
    return None


def _close(text: str, done: list[Piece], place: int) -> None:
    opener, closer, all_of_it = done[place], done[-1], done[place:]
    opener.partner, closer.partner = closer, opener
    kinds = {piece.kind for piece in all_of_it}
    if opener.name == EMPHASIS or ("text" in kinds and opener.name not in _ATOM_KINDS):
        return
    if is_prose("".join(piece.value for piece in all_of_it if piece.kind in ("text", "space"))):
        return
    if kinds & {"text", "word"}:
        kind = _ATOM_KINDS.get(opener.name, "word")
    else:
        kind = "break" if kinds & {"space", "break"} else "mark"
    inner = [change for piece in all_of_it for change in piece.inner]
    value = "".join(piece.value for piece in all_of_it)
    done[place:] = [Piece(kind, opener.start, closer.end, value, inner=inner)]


def _menu_items(run: list[Piece]) -> list[list[Piece]]:
    """Each item of a menu, and each piece between them, on its own. Else the run whole."""
    items: list[list[Piece]] = []
    closer, has_labels = None, _has_touching_labels(run)
    for piece in run:
        if closer:
            items[-1].append(piece)
            closer = None if piece is closer else closer
            continue
        has_words = piece.kind == "text" and any(map(str.isalnum, piece.value))
        is_item = has_labels or piece.name in _STANDALONE
        if has_words or (piece.kind == "open" and not is_item):
            return [run]
        items.append([piece])
        closer = piece.partner
    return items if sum(len(item) > 1 for item in items) > 1 else [run]


def _has_touching_labels(run: list[Piece]) -> bool:
    """As in `<span>Price</span><span>In stock</span>`, which only a style sheet sets apart."""
    return any(
        (end.kind, start.kind) == ("close", "open")
        and before.kind == after.kind == "text"
        and before.value[-1:].islower()
        and after.value[:1].isupper()
        for before, end, start, after in zip(run, run[1:], run[2:], run[3:], strict=False)
    )
