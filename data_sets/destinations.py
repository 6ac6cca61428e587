"""Where a data set's translation goes: a folder with a file for each unit, or one joined file."""

import posixpath
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple, cast

from ..core.arguments import LANG
from ..core.errors import InputError, RunFailed
from ..core.settings import Settings
from ..formats import check_output_name
from ..formats.shards.data_set import DataSet
from ..formats.shards.kinds import JSON_LINES, Kind, kind_of
from ..formats.shards.reading import Shard
from ..formats.shards.writing import join
from ..pipeline.results import protected_files
from ..storage.marks import HIDDEN, Mark, publish, read_mark
from ..storage.places import Place
from .division import Unit
from .rows import Target

NOT_SHARED = "Every worker must see the same folder. Name one that they share, or an address."


@dataclass(frozen=True)
class Destination:
    place: Place
    kind: Kind | None
    """None for a folder."""

    @property
    def folder(self) -> Place:
        """Where the units write. The parts of a single file wait in a hidden folder beside it."""
        return self.place.parent / HIDDEN / f"{self.place.name}.parts" if self.kind else self.place

    def file_of(self, unit: Unit) -> Place:
        return self.folder / unit.name

    def join(self, units: Sequence[Unit], mark: Mark) -> Place | None:
        """Make the single file from its parts. Gives the copy of a person's file, if any."""
        assert self.kind
        self.folder.look_afresh()
        parts = [Shard(self.file_of(unit), unit.name, unit.shard.kind) for unit in units]
        made = [read_mark(part.place) for part in parts]
        if not all(one.shard for one in made):
            raise RunFailed(f"Parts of {self.place} are missing. {NOT_SHARED}")
        # An empty shard's columns may have any type, so it counts only if all are empty.
        has_rows = any(one.tally.rows for one in made)
        pairs = zip(parts, made, strict=True)
        parts = [part for part, one in pairs if one.state and (one.tally.rows or not has_rows)]
        with tempfile.TemporaryFile() as file:
            content = cast(BinaryIO, file)
            join(parts, self.kind, content)
            return publish(self.place, content, mark, is_shard=False)


class Product(NamedTuple):
    """A translated data set: in one language, or with a column for each of several."""

    targets: tuple[Target, ...]
    kept: Destination
    rejected: Destination | None

    @property
    def destinations(self) -> list[Destination]:
        return [self.kept, *filter(None, [self.rejected])]


def products_of(
    data_set: DataSet, targets: Sequence[Target], out: Place, settings: Settings
) -> list[Product]:
    """Refuses a place that cannot be written, or that would spoil the input or another output."""
    rejects = Place.of(settings.rejects, "--rejects") if settings.rejects else None
    is_apart = LANG in out.address
    if targets[1:] and not (is_apart or LANG in (settings.target_column or "")):
        raise InputError(f"Several targets need {LANG} in --out or in --target-column.")
    if targets[1:] and is_apart and rejects and LANG not in rejects.address:
        raise InputError(f"Several targets need {LANG} in --rejects, as in --out.")
    is_whole_folder = data_set.is_folder and not data_set.pattern
    taken = {data_set.place: "the input"} if is_whole_folder else {}
    protected = protected_files(settings, [shard.place.local for shard in data_set.shards])

    def destination(pattern: Place, target: Target, flag: str) -> Destination:
        place = Place(pattern.address.replace(LANG, target.typed))
        with place.explained("write"):
            found = Destination(place, _kind_at(place, data_set, flag))
        for other, role in taken.items():
            if other.holds(place) or place.holds(other):
                raise InputError(
                    f"--{flag} {place} overlaps {role}, {other}, whose readers would take the "
                    "rows of both. Name a place apart from it."
                )
        if found.kind and settings.shard:
            raise InputError(f"With --shard, many jobs write to --{flag}, so it must be a folder.")
        files = [place] if found.kind else [place / shard.name for shard in data_set.shards]
        if any(map(data_set.would_take, files)):
            raise InputError(f"--{flag} {place} overlaps the input. Name a place apart from it.")
        for path in filter(None, (file.local for file in files)):
            protected.check(path, flag)
        if not settings.dry_run:
            files[0].check_writable()
        taken[place] = f"--{flag}"
        return found

    groups = [(target,) for target in targets] if is_apart else [tuple(targets)]
    return [
        Product(
            group,
            destination(out, group[0], "out"),
            rejects and destination(rejects, group[0], "rejects"),
        )
        for group in groups
    ]


def _kind_at(place: Place, data_set: DataSet, flag: str) -> Kind | None:
    """A name that ends as a shard's does is a file of that kind. Most others are folders."""
    if place.is_folder():
        return None
    if kind := kind_of(place.name):
        return kind
    own = data_set.shards[0].kind
    if data_set.is_folder or not posixpath.splitext(place.name)[1]:
        if place.state() is not None:
            raise InputError(
                f"--{flag} {place} is a file. Name a folder, or a file with an ending."
            )
        return None
    if own.format != JSON_LINES or not place.local:
        raise InputError(f"End --{flag} with .parquet, .jsonl or .jsonl.gz, or name a folder.")
    check_output_name(place.local, JSON_LINES, flag)
    return Kind(JSON_LINES)
