"""What is remembered about a model, so that a cached run needs neither torch nor the network."""

import hashlib
import os
import platform
import shutil
from functools import cache
from importlib import metadata
from pathlib import Path

from pydantic import BaseModel

from .recipes import Precision, canonical_json, digest
from .records import Json

# Files that cannot change what a model computes.
_IRRELEVANT_SUFFIXES = frozenset({".md", ".log", ".png", ".jpg", ".pyc", ".duckdb", ".wal"})


class TranslatorFacts(BaseModel):
    family: str
    languages: list[str]
    parameters: int
    sources: list[str] | None = None
    targets: list[str] | None = None
    """With `sources`, for a model that translates one way: those of `languages` on each side."""
    unknown_marks: str = "\N{ZERO WIDTH SPACE}"
    """The punctuation that the vocabulary lacks. The default is for a model behind a server."""
    gives_tokens: bool = True
    """Whether it gives next-token probabilities and forced scores, and not only text."""

    def translates(self, source: str, target: str) -> bool:
        sources, targets = self.sources or self.languages, self.targets or self.languages
        return source in sources and target in targets


class ModelCard(BaseModel):
    fingerprint: str
    file_state: str | None = None
    """For a folder: its files' sizes and times when the fingerprint was taken."""
    translator_facts: dict[str, TranslatorFacts] = {}
    """Keyed by the value of `--family`, or by `detected` if none was given."""
    auto_precision: dict[str, Precision] = {}
    """What `--precision auto` chose, by `machine_name`."""
    findings: dict[str, Json] = {}
    """What the check of meaning found out about the model, such as each direction's calibration."""


def _model_files(folder: Path) -> list[Path]:
    """The folder's own files, and those of the sub-folders that COMET and embedders use."""
    files = [*folder.glob("*"), *folder.glob("checkpoints/*.ckpt"), *folder.glob("[0-9]_*/*")]
    return sorted(
        path
        for path in files
        if path.is_file() and path.name[0] != "." and path.suffix not in _IRRELEVANT_SUFFIXES
    )


def file_state(folder: Path) -> str:
    """Changes whenever a model file does. The ctime catches an edit that restores the mtime."""
    stats = {str(path.relative_to(folder)): path.stat() for path in _model_files(folder)}
    state = {name: [s.st_size, s.st_mtime_ns, s.st_ctime_ns] for name, s in stats.items()}
    return digest(canonical_json(state)).hex()


def content_hash(folder: Path) -> str:
    hashes = {}
    for path in _model_files(folder):
        with path.open("rb") as file:
            name = path.relative_to(folder).as_posix()
            hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(canonical_json(hashes)).hex()


def uses_gpu(device: str) -> bool:
    """A guess that needs no torch."""
    return device.startswith("cuda") or (device == "auto" and Path("/dev/nvidiactl").exists())


def _has_nvidia_driver() -> bool:
    """Windows and WSL have the driver's program, but not its device file."""
    return Path("/dev/nvidiactl").exists() or bool(shutil.which("nvidia-smi"))


@cache
def machine_name(device: str) -> str:
    """Names the kind of machine, without torch. Machines with one name run the same kernels."""
    try:
        lines = Path("/proc/cpuinfo").read_text().splitlines()
    except OSError:
        lines = []
    features = next((line for line in lines if line.startswith(("flags", "Features"))), "")
    gpu = _has_nvidia_driver() and (
        # Whether torch can use the GPU depends on its build, such as `+cpu`, and on what is hidden.
        metadata.version("torch").partition("+")[2],
        os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"),
    )
    kind = digest(f"{features or platform.processor()} {gpu}").hex()[:8]
    return f"{device} on {platform.machine()}-{kind}"
