"""Telling a shard's format and compression from its name."""

import re
from typing import NamedTuple
from urllib.parse import unquote

PARQUET, ARROW, JSON_LINES = FORMATS = "parquet", "arrow", "jsonl"
_COMPRESSIONS = {
    "gz": "gzip", "bz2": "bz2", "zst": "zstd", "zstd": "zstd", "lz4": "lz4", "xz": "xz"
}  # fmt: skip
_ENDING = re.compile(
    rf"\.(?:(?P<parquet>parquet|pq)|(?P<arrow>arrow)|jsonl|ndjson"
    rf"|(?:jsonl?|ndjson)\.(?P<compression>{'|'.join(_COMPRESSIONS)}))$",
    re.IGNORECASE,
)
# Spark and Hadoop begin their working files with an underscore.
_HIDDEN = re.compile(r"(?:^|/)(?:\.|_(?:_|SUCCESS|temporary|delta_log|(?:common_)?metadata))")
_ABOUT_THE_DATA = re.compile(r"(?:^|/)(?:readme|licen[cs]e|dataset_|state\.json)[^/]*$", re.I)


class Kind(NamedTuple):
    format: str
    compression: str | None = None


PLAIN_LINES = Kind(JSON_LINES)


def kind_of(name: str, input_format: str | None = None) -> Kind | None:
    """None if the name is not a shard's. `--input-format` overrides all but the compression."""
    if input_format:
        named = input_format.lower().replace("ndjson", JSON_LINES)
        compression = _COMPRESSIONS.get(name.rpartition(".")[2].lower())
        return Kind(named, compression) if named in FORMATS else None
    if not (ending := _ENDING.search(name)):
        return None
    format = PARQUET if ending["parquet"] else ARROW if ending["arrow"] else JSON_LINES
    return Kind(format, _COMPRESSIONS.get((ending["compression"] or "").lower()))


def part_name(name: str, number: int | None) -> str:
    """`train.jsonl.gz` has `train-part00000.jsonl.gz`, so that parts sort in their rows' order.

    Without a number, it is the pattern of all the parts.
    """
    end = ending.start() if (ending := _ENDING.search(name)) else len(name)
    return f"{name[:end]}-part{'*' if number is None else f'{number:05}'}{name[end:]}"


def partition_of(name: str) -> dict[str, str | None]:
    """The columns that Hive, Spark and DuckDB keep in folders' names, as in `year=2024/`."""
    pairs = (folder.partition("=") for folder in name.split("/")[:-1])
    return {
        unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, sign, value in pairs
        if sign
    }


def is_hidden(name: str) -> bool:
    return bool(_HIDDEN.search(name))


def is_about_the_data(name: str) -> bool:
    return bool(_ABOUT_THE_DATA.search(name))


def matches(name: str, pattern: str) -> bool:
    """As in a shell, `*` stays within one folder, and `**` reaches any depth."""
    from fsspec.utils import glob_translate  # A run on documents need not load fsspec.

    # fsspec refuses a `**` that is not a whole name, as in `**.parquet`.
    pattern = re.sub(r"(?<=[^/])\*\*", "*", re.sub(r"\*\*(?=[^/])", "**/*", pattern))
    return bool(re.match(glob_translate(pattern), name))
