"""A distilled model's folder: its versions, and the links that say which is in use.

versions/NAME/   a `TrainingFolder` each
current          a link to the version in use; replacing it is the swap
previous         a link to the one before
config.json, …   links through `current`, so that any program can load the folder itself
held_out.json    the sentences that versions are compared on, with the teacher's translations
"""

import json
import shutil
import tempfile
from pathlib import Path

from pydantic import TypeAdapter

from ..core.errors import InputError
from ..core.training import CARD_FILE, IN_USE, TrainingCard, read_card
from .atomic import atomic_write, check_writable
from .training_folder import TrainingFolder

_PREVIOUS = "previous"
Pairs = list[tuple[str, str]]


class ModelVersions:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._versions = path / "versions"
        self.held_out_file = path / "held_out.json"

    def check(self, direction: str) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--out {self.path} is a file. Name a folder.")
        is_copy = (self.path / IN_USE).exists() and not self.in_use
        if is_copy or (any(self.path.glob("[!.]*")) and not self._versions.is_dir()):
            raise InputError(
                f"--out {self.path} holds files that `pivotmt train distil` did not write, or is a "
                "copy without its links. Name a new or empty folder."
            )
        card = read_card(self.path / IN_USE)
        if card and (trained := f"{card.source}:{card.target}") != direction:
            raise InputError(f"{self.path} holds a model for {trained}. Name another --out.")
        check_writable(self.held_out_file)
        self._check_links()
        self.held_out()

    @property
    def in_use(self) -> str | None:
        return self._linked(IN_USE)

    def folder(self, version: str) -> TrainingFolder:
        return TrainingFolder(self._versions / version)

    def held_out(self) -> Pairs:
        if not self.held_out_file.exists():
            return []
        try:
            return TypeAdapter(Pairs).validate_python(json.loads(self.held_out_file.read_bytes()))
        except ValueError:
            raise InputError(
                f"{self.held_out_file} is damaged. Delete it, and other sentences will be held out."
            ) from None

    def hold_out(self, pairs: Pairs) -> None:
        with atomic_write(self.held_out_file) as file:
            file.write(json.dumps(pairs, ensure_ascii=False, indent=1).encode())

    def promote(self, version: str, card: TrainingCard) -> None:
        """A kill at any moment leaves a whole model in use: the old one, or the new."""
        for name in (CARD_FILE, *card.files):
            self._link(name, Path(IN_USE, name))
        if self.in_use:
            self._link(_PREVIOUS, Path("versions", self.in_use))
        self._link(IN_USE, Path("versions", version))

    def tidy(self, newest: str) -> None:
        """Delete unused versions. The newest stays, so that its text is not trained on again."""
        for folder in self._versions.glob("[0-9a-f]" * len(newest)):
            if folder.name not in (newest, self.in_use, self._linked(_PREVIOUS)):
                shutil.rmtree(folder)
        for path in self.path.iterdir():
            if path.is_symlink() and not path.exists():
                path.unlink()

    def _linked(self, name: str) -> str | None:
        link = self.path / name
        return link.readlink().name if link.is_symlink() and link.exists() else None

    def _link(self, name: str, target: Path) -> None:
        new = self.path / ".link"
        new.unlink(missing_ok=True)
        new.symlink_to(target, target_is_directory=target.parts[0] == "versions")
        new.replace(self.path / name)

    def _check_links(self) -> None:
        place = next(path for path in (self.path, *self.path.absolute().parents) if path.exists())
        try:
            with tempfile.TemporaryDirectory(dir=place, prefix=".") as trial:
                Path(trial, "link").symlink_to("target")
        except OSError as error:
            raise InputError(
                f"Cannot make symbolic links in {place}: {error.strerror}. Name an --out on "
                "another disk; on Windows, turn on Developer Mode."
            ) from None
