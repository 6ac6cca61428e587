"""Each system's output as a text file, for other scorers and for `combine`."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..core.errors import InputError
from ..storage.database import Database
from ..storage.user_files import write_user_file
from .scoring import SystemOutput


class PlainOutputs:
    """`FOLDER/deu_Latn-ces_Latn/SYSTEM.txt`, beside `source.txt` and `reference.txt`."""

    def __init__(self, folder: Path, systems: Iterable[str]) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"--outputs {folder} is a file. Name a folder.")
        self._folder, self._stems = folder, {}
        taken = {"source", "reference"}
        for system in systems:
            stem = re.sub(r"[^\w+=.]+", "-", system).strip("-.")[:60] or "system"
            while stem.casefold() in taken:  # Some file systems ignore case.
                stem += "_"
            taken.add(stem.casefold())
            self._stems[system] = stem

    def files(self, direction: str) -> list[Path]:
        return [self._file(direction, s) for s in ("source", "reference", *self._stems.values())]

    def write(self, database: Database, outputs: Sequence[SystemOutput]) -> None:
        """One direction's systems, a segment a line."""
        if not outputs:
            return
        first = outputs[0]
        texts = {"source": [each.source for each in first.segments], "reference": first.references}
        for one in outputs:
            texts[self._stems[one.record.system]] = [each.translation for each in one.segments]
        for stem, lines in texts.items():
            with write_user_file(database, self._file(first.record.direction, stem)) as file:
                file.writelines(f"{' '.join(line.splitlines())}\n".encode() for line in lines)

    def _file(self, direction: str, stem: str) -> Path:
        return self._folder / direction.replace(":", "-") / f"{stem}.txt"
