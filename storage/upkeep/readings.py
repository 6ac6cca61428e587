"""Which runs read a file, by the paths on their records."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.arguments import is_address
from ...core.records import Json
from ..database import Database
from ..runs import storable
from ..written_files import path_key

_PATH_SETTINGS = ("input", "files", "outputs", "reference")


class Reading(NamedTuple):
    run: str
    name: str | None
    """The file's name in the run's segments. None if the run was given the file itself."""
    is_source: bool
    """False for a reference or another system's output."""


def files_read(paths: Iterable[Path]) -> Json:
    """For a run's record: the files of a corpus, which its name alone does not tell."""
    return {"files": sorted(set(map(str, paths)))}


def readings_of(database: Database, file: Path) -> list[Reading]:
    """A run of a folder counts for every file in it. The file need not exist any more."""
    paths = ", ".join(f"settings -> '{name}'" for name in _PATH_SETTINGS)
    groups = database.read(
        f"SELECT settings ->> 'working_folder', json_array({paths}), list(id) FROM runs "
        "GROUP BY ALL"
    )
    found = []
    for folder, values, runs in groups:
        for setting, value in zip(_PATH_SETTINGS, json.loads(values), strict=True):
            for given in filter(None, value if isinstance(value, list) else [value]):
                for name in _names_within(given, folder, file):
                    within = None if name == "." else name
                    found += [Reading(run, within, setting == "input") for run in runs]
    return found + list(_readings_by_sync(database, file))


def _readings_by_sync(database: Database, file: Path) -> Iterator[Reading]:
    """`sync` names its segments after their output, and records each output's source."""
    groups = database.read(
        "SELECT settings ->> 'working_folder', settings -> 'sources', list(id) FROM runs "
        "WHERE json_exists(settings, '$.sources') GROUP BY ALL"
    )
    for folder, sources, runs in groups:
        for name, source in json.loads(sources).items():
            if _names_within(source, folder, file):
                yield from (Reading(run, name, True) for run in runs)


def former_paths(database: Database, segments: Collection[str]) -> set[Path]:
    """Where a file stood before it was moved: paths that are gone, and held mostly its segments."""
    rows = database.read(
        f"""
        SELECT DISTINCT settings ->> 'working_folder', settings ->> 'input', file,
            settings -> 'sources' ->> file
        FROM runs JOIN (
            SELECT run, file FROM (SELECT DISTINCT run, file, source FROM run_outputs)
            WHERE file IS NOT NULL AND trim(source) <> '' GROUP BY ALL
            HAVING 2 * count_if(source IN (FROM batch)) > least(count(*), {len(segments)})
        ) ON run = id
        """,
        source=["", *segments],
    )
    paths = set()
    for folder, given, name, synced in rows:
        if synced or (given and not is_address(given)):
            path = Path(folder or "", synced or given)
            paths.add(path if synced or path.name == name else path / name)
    return {path for path in paths if not os.path.exists(path)}


def distilled_folders(database: Database) -> dict[str, Path]:
    """The `--out` of each run of `train distil`, by the run's id."""
    rows = database.read(
        "SELECT id, settings ->> 'working_folder', settings ->> 'out' FROM runs "
        "WHERE starts_with(name, 'train distil')"
    )
    return {run: Path(folder or "", out) for run, folder, out in rows}


def _names_within(given: str, working_folder: str | None, file: Path) -> set[str]:
    """The file's paths from `given`. A linked file is known by its own name and by its target's."""
    spellings = [Path(path_key(file)), Path(path_key(file.parent), storable(file.name))]
    # An older record does not say where a relative path starts, so any folder above may be it.
    starts = [working_folder] if working_folder else [os.getcwd(), *spellings[1].parents]
    starts = [os.getcwd()] if is_address(given) else starts  # An address starts in no folder.
    places = {path_key(Path(start, given)) for start in starts}
    return {
        spelling.relative_to(place).as_posix()
        for spelling in spellings
        for place in places
        if spelling.is_relative_to(place)
    }


def segments_read(database: Database, readings: Sequence[Reading]) -> set[str]:
    """The source segments that these runs stored for the file."""
    rows = database.read(
        "SELECT DISTINCT source FROM run_outputs JOIN batch USING (run) WHERE name IN ('', file)",
        run=[one.run for one in readings if one.is_source],
        name=[one.name or "" for one in readings if one.is_source],
    )
    return {source for (source,) in rows}
