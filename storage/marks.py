"""The mark beside each file of a translated data set: what it was made from, and what it holds.

Marks lie with the output and not in the database, so any machine can tell what is finished. They
hold hashes and counts, and no text.
"""

import itertools
from io import BytesIO
from typing import BinaryIO

from pydantic import BaseModel, ValidationError

from .places import Place, digest_of

HIDDEN = ".pivotmt"
_SUFFIX = ".mark"


class Tally(BaseModel):
    rows: int = 0
    texts: int = 0
    flagged_rows: int = 0
    flags: dict[str, int] = {}
    """How many texts have each flag."""
    bad_rows: int = 0
    problems: list[str] = []
    """Where the first few bad rows are, and what is wrong with them."""

    def __add__(self, other: "Tally") -> "Tally":
        flags = {name: self.flags.get(name, 0) + n for name, n in other.flags.items()}
        return Tally(
            rows=self.rows + other.rows,
            texts=self.texts + other.texts,
            flagged_rows=self.flagged_rows + other.flagged_rows,
            flags=self.flags | flags,
            bad_rows=self.bad_rows + other.bad_rows,
            problems=[*self.problems, *other.problems][:20],
        )


class Mark(BaseModel):
    shard: str = ""
    input: str = ""
    """The hash of the input's state, and of the range and the columns that were read."""
    recipe: str = ""
    """Empty while the file is being replaced, and where another try could do better."""
    tally: Tally = Tally()
    digests: list[str] = []
    """Of the file as we wrote it. There are two while it is being replaced."""
    state: str | None = None
    """None if there were no rows to write, and so there is no file."""


def read_mark(file: Place) -> Mark:
    try:
        return Mark.model_validate_json(_mark_of(file).read())
    except (FileNotFoundError, NotADirectoryError, ValidationError):
        return Mark()


def marked_files(folder: Place) -> list[Place]:
    split = (name.split("/") for name in folder.files() if name.endswith(_SUFFIX))
    return [
        folder / "/".join([*parts[:-2], parts[-1].removesuffix(_SUFFIX)])
        for parts in split
        if HIDDEN in parts and parts.index(HIDDEN) == len(parts) - 2
    ]


def stands(file: Place, mark: Mark) -> bool:
    """Whether the file is as its mark says. It is read only if it was copied or changed."""
    state = file.state()
    return state == mark.state or (state is not None and file.digest() in mark.digests)


def holds_others_work(file: Place, mark: Mark) -> bool:
    return file.state() is not None and file.size() > 0 and not stands(file, mark)


def publish(file: Place, content: BinaryIO | None, mark: Mark, is_shard: bool) -> Place | None:
    """Put `content` in the file's place, or with None remove the file, and then mark it.

    Whatever stands there and is not ours is copied aside first. Gives that copy.
    """
    old, digests = read_mark(file), [digest_of(content)] if content else []
    known = old.model_copy(update={"digests": [*old.digests, *digests], "recipe": ""})
    copy = _set_aside(file, is_shard) if holds_others_work(file, known) else None
    # Both versions are marked first, so that after a kill neither looks like someone's work.
    write_mark(file, known)
    if content:
        file.write(content)
    else:
        file.remove()
    write_mark(file, mark.model_copy(update={"digests": digests, "state": file.state()}))
    return copy


def write_mark(file: Place, mark: Mark) -> None:
    _mark_of(file).write(BytesIO(mark.model_dump_json().encode()))


def withdraw(file: Place) -> None:
    file.remove()
    _mark_of(file).remove()


def _mark_of(file: Place) -> Place:
    return file.parent / HIDDEN / (file.name + _SUFFIX)


def _set_aside(file: Place, is_shard: bool) -> Place:
    """A shard's copy is hidden and loses its ending, or readers would take its rows twice."""
    stem, dot, ending = file.name.partition(".")
    names = (
        f"{HIDDEN}/{file.name}.edited-{n}" if is_shard else f"{stem}.edited-{n}{dot}{ending}"
        for n in itertools.count(1)
    )
    copy = next(file.parent / name for name in names if (file.parent / name).state() is None)
    with file.open() as old:
        copy.write(old)
    return copy
