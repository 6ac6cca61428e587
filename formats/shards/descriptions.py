"""The files beside the shards that `datasets` needs in order to open a folder.

They are what `save_to_disk` wrote, or the front matter of a hub repository's card.
"""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import yaml

from ...core.records import Json
from .kinds import matches, part_name

_STATE, _INFO, _SPLITS = SAVED = "state.json", "dataset_info.json", "dataset_dict.json"
CARD = "README.md"
_FRONT_MATTER = re.compile(r"\s*---\s*\n(.*?)\n---", re.DOTALL)
# The rest of a card, such as its languages and sizes, is not true of a translation.
_STILL_TRUE = "license", "license_name", "license_link", "configs", "dataset_info"


class Changes(NamedTuple):
    """How a translated folder differs from its input."""

    parts: Mapping[str, Sequence[str]]
    """The files that each shard has become."""
    fingerprint: str
    has_new_columns: bool


def listed_shards(name: str, content: Json) -> list[str]:
    files = content.get("_data_files", []) if isinstance(content, dict) else []
    return [posixpath.join(posixpath.dirname(name), file["filename"]) for file in files]


def saved_files(saved: Mapping[str, Json], changes: Changes) -> Iterator[tuple[str, bytes]]:
    """What `save_to_disk` would have written for the translation."""
    for name, content in saved.items():
        if posixpath.basename(name) == _STATE:
            parts = (part for one in listed_shards(name, content) for part in changes.parts[one])
            files = [{"filename": posixpath.basename(part)} for part in parts]
            # `Dataset.map` finds its cached results by the fingerprint.
            new = f"{changes.fingerprint[:8]}{content.get('_fingerprint', '')[-8:]}"
            content = content | {"_data_files": files, "_fingerprint": new}
            content |= {"_format_columns": None} if changes.has_new_columns else {}
        elif posixpath.basename(name) == _INFO and changes.has_new_columns:
            content = content | {"features": None}  # Then the shards' own are taken.
        yield name, json.dumps(content, indent=2).encode()


def read_card(card: bytes) -> Json:
    """What a translation keeps of a card. Without `configs`, `datasets` would mix the subsets."""
    found = _FRONT_MATTER.match(card.decode("utf-8-sig", errors="replace"))
    try:
        matter = found and yaml.safe_load(found[1])
    except yaml.YAMLError:
        return {}
    return {k: matter[k] for k in _STILL_TRUE if matter.get(k)} if isinstance(matter, dict) else {}


def written_card(card: Json, changes: Changes) -> bytes:
    def adapted(value: Any, key: str = "") -> Any:
        if key in ("data_files", "path") and isinstance(value, str | list):
            items = [value] if isinstance(value, str) else value
            if all(isinstance(item, str) for item in items):
                return [new for pattern in items for new in _patterns(pattern, changes.parts)]
        if isinstance(value, list):
            return list(map(adapted, value))
        if not isinstance(value, dict):
            return value
        dropped = {"splits", "download_size", "dataset_size"}
        dropped |= {"features"} if changes.has_new_columns else set()
        return {
            name: one if name == "features" else adapted(one, name)
            for name, one in value.items()
            if name not in dropped
        }

    matter = yaml.safe_dump(adapted(card), allow_unicode=True, sort_keys=False)
    return f"---\n{matter}---\n\nThis data set was translated by machine, with pivotmt.\n".encode()


def _patterns(pattern: str, parts: Mapping[str, Sequence[str]]) -> list[str]:
    """A card's pattern, or other ones if it would miss the parts of a shard that was divided."""
    bare = pattern.removeprefix("./")
    own = {shard: files for shard, files in parts.items() if matches(shard, bare)}
    if all(matches(file, bare) for files in own.values() for file in files):
        return [pattern]
    return [part_name(shard, None) if files[1:] else shard for shard, files in own.items()]
