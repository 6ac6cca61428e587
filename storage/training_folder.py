"""The folder of a training: its checkpoint while it runs, then the model and its card."""

import contextlib
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from ..core.errors import InputError
from ..core.training import (
    CARD_FILE,
    IN_USE,
    SEEN_FILE,
    STATE_FILE,
    TrainingCard,
    TrainingSpec,
    read_card,
)
from .atomic import atomic_write, check_writable


class TrainingFolder:
    """An earlier model in it stays whole and usable until the new one is complete."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # A model's fingerprint does not cover this sub-folder.
        self.checkpoints = path / "checkpoint"
        self.staging = self.checkpoints / "model"
        self._spec_file = self.checkpoints / "plan.json"

    def check(self, spec: TrainingSpec, overwrite: bool) -> TrainingCard | None:
        """Refuse a folder with another training in it. Return the card if this one is done."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--out {self.path} is a file. Name a folder.")
        if (self.path / IN_USE).is_symlink():
            raise InputError(f"--out {self.path} holds a distilled model's versions. Name another.")
        card, is_ours = read_card(self.path), self._spec_file.is_file()
        if not card and not is_ours and any(self._visible_files()):
            raise InputError(
                f"--out {self.path} holds files that `pivotmt train` did not write. "
                "Name a new or empty folder."
            )
        check_writable(self._spec_file)
        if overwrite:
            return None
        if is_ours and (self.checkpoints / STATE_FILE).exists():
            self._require_same(spec, self._stored_spec(), "the checkpoint of")
            return None
        if card:
            self._require_same(spec, card, "the model of")
        return card

    @contextlib.contextmanager
    def claim(self, spec: TrainingSpec, overwrite: bool) -> Iterator[None]:
        with locked(self.path):
            if overwrite and not self._resumes(spec):
                (self.checkpoints / STATE_FILE).unlink(missing_ok=True)
            shutil.rmtree(self.staging, ignore_errors=True)
            _write(self._spec_file, spec.model_dump_json(indent=2))
            yield

    def staged_files(self) -> list[str]:
        return sorted([SEEN_FILE, *(path.name for path in self.staging.iterdir())])

    def publish(self, card: TrainingCard, seen: Iterable[str]) -> None:
        """Move the staged model into place. The card comes last, and marks it as complete."""
        _write(self.staging / SEEN_FILE, "\n".join(sorted(seen)))
        old = read_card(self.path)
        for path in list(self.path.iterdir()):
            if old and path.name in (CARD_FILE, *old.files) and path.is_file():
                path.unlink()
        for name in card.files:
            (self.staging / name).replace(self.path / name)
        self.write_card(card)
        (self.checkpoints / STATE_FILE).unlink()
        shutil.rmtree(self.checkpoints)

    def write_card(self, card: TrainingCard) -> None:
        _write(self.path / CARD_FILE, card.model_dump_json(indent=2))

    def _visible_files(self) -> Iterator[Path]:
        return (path for path in self.path.rglob("[!.]*") if path.is_file())

    def _stored_spec(self) -> TrainingSpec:
        try:
            return TrainingSpec.model_validate_json(self._spec_file.read_bytes())
        except ValidationError:
            raise InputError(
                f"{self._spec_file} is damaged. --overwrite trains from the start."
            ) from None

    def _require_same(self, spec: TrainingSpec, stored: TrainingSpec, holds: str) -> None:
        if differences := spec.differences(stored):
            raise InputError(
                f"{self.path} holds {holds} another training, which differs in: "
                f"{', '.join(differences)}. Name another --out, or replace it with --overwrite."
            )

    def _resumes(self, spec: TrainingSpec) -> bool:
        """Repeating a killed command resumes it, even if that command had `--overwrite`."""
        try:
            return self._spec_file.is_file() and not spec.differences(self._stored_spec())
        except InputError:
            return False


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other trainings out. A killed process's lock ends with it."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another training is writing to {folder}. Wait for it, or name another --out."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _write(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode() + b"\n")
