"""Which runs read a file, by the paths on their records."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.arguments import is_address
from ..database import Database
from ..runs import storable
from ..written_files import path_key

_PATH_SETTINGS = ("input", "files", "outputs", "reference")


class Reading(NamedTuple):
    run: str
    name: str | None
    """The file's name within the run's folder. None if the run was given the file itself."""
    is_source: bool
    """False for a reference or another system's output."""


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
    return found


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
