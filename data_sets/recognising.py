"""Telling a data set from the documents that `translate` also takes."""

import os
from pathlib import Path

from ..core.arguments import LANG, is_address, is_path
from ..core.settings import Settings
from ..core.settings.fields import split_commas
from ..formats import format_of
from ..formats.shards.kinds import PLAIN_LINES, Kind, is_about_the_data, is_hidden, kind_of


def is_data_set(input: object, out: object, target: object, settings: Settings) -> bool:
    """Plain JSON Lines is a document, whose edits are learnt, unless more is asked of it."""
    asks_more = settings.shard or settings.rejects or settings.quality_columns
    if asks_more or is_address(input) or is_address(out):
        return True
    if not isinstance(input, str | os.PathLike):
        return False
    path = Path(os.path.expanduser(input))
    is_converted = is_path(out) and _is_packed(kind_of(str(out)))
    targets = split_commas(target)
    shares_out = isinstance(targets, tuple) and len(targets) > 1 and LANG not in str(out or LANG)
    if os.path.isdir(path):
        return is_converted or _is_mostly_shards(path, settings)
    kind = kind_of(path.name, settings.input_format)
    is_pattern = "*" in str(path) and not os.path.exists(path)
    return _is_packed(kind) or (kind is not None and (is_pattern or is_converted or shares_out))


def _is_mostly_shards(folder: Path, settings: Settings) -> bool:
    packed = plain = documents = 0
    for _, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_hidden(name) and name != "node_modules"]
        for name in names:
            if not is_hidden(name) and not is_about_the_data(name):
                kind = kind_of(name, settings.input_format)
                packed, plain = packed + _is_packed(kind), plain + (kind == PLAIN_LINES)
                documents += not kind and format_of(Path(name)) is not None
    if packed:
        return packed + plain + bool(settings.column) > documents
    return (
        bool(plain) and not documents and (settings.runner == "ray" or bool(settings.ray_address))
    )


def _is_packed(kind: Kind | None) -> bool:
    return kind not in (None, PLAIN_LINES)
