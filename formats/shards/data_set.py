"""Finding a data set's shards, and the files that make a folder one that `datasets` saved."""

import json
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch

from ...core.errors import InputError
from ...core.records import Json
from ...storage.places import Place
from .kinds import is_hidden, kind_of
from .reading import Shard

_STATE, _INFO, _SPLITS = "state.json", "dataset_info.json", "dataset_dict.json"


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

    def saved_files(
        self, parts: Mapping[str, Sequence[str]], fingerprint: str, has_new_columns: bool
    ) -> Iterator[tuple[str, Json]]:
        """`saved`, for a translation in which each shard has become these `parts`."""
        for name, content in self.saved.items():
            if posixpath.basename(name) == _STATE:
                own = [
                    part for shard in _listed(name, content) for part in parts.get(shard, [shard])
                ]
                files = [{"filename": posixpath.basename(part)} for part in own]
                # `Dataset.map` finds its cached results by the fingerprint.
                new = f"{fingerprint[:8]}{content.get('_fingerprint', '')[-8:]}"
                content = content | {"_data_files": files, "_fingerprint": new}
                content |= {"_format_columns": None} if has_new_columns else {}
            elif posixpath.basename(name) == _INFO and has_new_columns:
                content = content | {"features": None}  # Then the shards' own are taken.
            yield name, content


def find_data_set(place: Place, input_format: str | None) -> DataSet:
    """`place` is a shard, a folder, or a pattern such as `data/train-*.parquet`."""
    with place.explained("read"):
        if "*" in place.address and place.state() is None:
            folder = Place(place.address.partition("*")[0].rpartition("/")[0])
            pattern = place.address[len(folder.address) + 1 :]
            forms = pattern, pattern.replace("**/", "")
            names = [name for name in folder.files() if any(fnmatch(name, one) for one in forms)]
            found = _in_folder(folder, names, input_format)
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
    names = [name for name in names if not is_hidden(name)]
    own = [name for name in names if posixpath.basename(name) in (_STATE, _INFO, _SPLITS)]
    saved = {name: json.loads((folder / name).read()) for name in own}
    listed = [shard for name, content in saved.items() for shard in _listed(name, content)]
    if listed:  # The folder may also hold the results that `Dataset.map` has cached.
        kinds = {name: kind_of(name) for name in listed}
    else:
        kinds, saved = {name: kind_of(name) for name in names}, {}
        if input_format:
            named = {name: kind_of(name, input_format) for name in names}
            kinds = {name: kind for name, kind in kinds.items() if kind == named[name]} or named
    shards = [Shard(folder / name, name, kind) for name, kind in kinds.items() if kind]
    others = [name for name in names if not (kinds.get(name) or name in saved or listed)]
    return DataSet(folder, shards, True, others, saved)


def _listed(name: str, content: Json) -> list[str]:
    files = content.get("_data_files", []) if isinstance(content, dict) else []
    return [posixpath.join(posixpath.dirname(name), file["filename"]) for file in files]
