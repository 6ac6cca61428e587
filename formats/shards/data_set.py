"""Finding a data set's shards, and the files that describe them."""

import json
import posixpath
import re
from dataclasses import dataclass, field, replace

from ...core.errors import InputError
from ...core.records import Json
from ...storage.places import Place
from .descriptions import CARD, SAVED, listed_shards, read_card
from .kinds import is_about_the_data, is_hidden, kind_of, matches
from .reading import Shard

_TABLES_LOG = re.compile(r"(?:^|/)(?:_delta_log/|\.hoodie/|metadata/[^/]+\.metadata\.json$)")


@dataclass
class DataSet:
    place: Place
    """Its folder, or its only file."""
    shards: list[Shard]
    is_folder: bool = False
    others: list[str] = field(default_factory=list)
    """The folder's files that are no shards."""
    saved: dict[str, Json] = field(default_factory=dict)
    """What `save_to_disk` wrote beside the shards, by each file's path."""
    card: Json = field(default_factory=dict)
    pattern: str | None = None
    """If only the folder's files that match it belong to the data set."""

    def would_take(self, file: Place) -> bool:
        """Whether a file in this place would be a part of the data set."""
        name = file.address.removeprefix(f"{self.place}/")
        is_passed_over = self.pattern and name != file.address and not matches(name, self.pattern)
        return self.place.holds(file) and not is_passed_over


def find_data_set(place: Place, input_format: str | None) -> DataSet:
    """`place` is a shard, a folder, or a pattern such as `data/train-*.parquet`."""
    with place.explained("read"):
        if "*" in place.address and place.state() is None:
            folder = Place(place.address.partition("*")[0].rpartition("/")[0])
            pattern = place.address[len(folder.address) + 1 :]
            names = [name for name in folder.files() if matches(name, pattern)]
            found = replace(_in_folder(folder, names, input_format), pattern=pattern)
        elif place.is_folder():
            found = _in_folder(place, place.files(), input_format)
        elif place.state() is None:
            raise InputError(f"There is no file or folder {place}.")
        else:
            kind = kind_of(place.name, input_format)
            found = DataSet(place, [Shard(place, place.name, kind)] if kind else [])
    if not found.shards:
        raise InputError(
            f"{place} holds no Parquet, Arrow or JSON Lines. Addresses, --shard, --rejects and "
            "--quality-columns are only for those. If it is misnamed, give --input-format."
        )
    return found


def _in_folder(folder: Place, names: list[str], input_format: str | None) -> DataSet:
    if any(map(_TABLES_LOG.search, names)):
        raise InputError(
            f"{folder} holds a table of Delta Lake, Iceberg or Hudi, whose files also keep rows "
            "that were deleted. Export it to plain Parquet first."
        )
    names = [name for name in names if not is_hidden(name)]
    own = [name for name in names if posixpath.basename(name) in SAVED]
    saved = {name: json.loads((folder / name).read()) for name in own}
    listed = [shard for name, content in saved.items() for shard in listed_shards(name, content)]
    if listed:  # The folder may also hold the results that `Dataset.map` has cached.
        kinds = {name: kind_of(name) for name in listed}
    else:
        kinds, saved = {name: kind_of(name) for name in names}, {}
        if input_format:
            data = (name for name in names if not is_about_the_data(name))
            named = {name: kind_of(name, input_format) for name in data}
            kinds = {
                name: kind for name, kind in kinds.items() if kind and kind == named.get(name)
            } or named
    shards = [Shard(folder / name, name, kind) for name, kind in kinds.items() if kind]
    card = read_card((folder / CARD).read()) if CARD in names and not listed else {}
    used = {*saved, *(shard.name for shard in shards), *([CARD] if card else [])}
    others = [] if listed else [name for name in names if name not in used]
    return DataSet(folder, shards, True, others, saved, card)
