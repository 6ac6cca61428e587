"""From a model's name to its files: pinning a hub model to a commit, and fetching exactly that."""

import glob
import logging
from fnmatch import fnmatch
from pathlib import Path

from ..core.cards import content_hash, file_state
from ..core.errors import InputError, RunFailed
from ..core.recipes import Weights
from . import snapshots

# Other frameworks' copies of the same weights.
_OTHER_FORMATS = [
    "*.h5", "*.msgpack", "*.ot", "*.onnx", "*.onnx_data", "*.gguf", "*.tflite", "onnx/*",
    "openvino/*", "coreml/*", "runs/*", "original/*", "optimizer.pt", "training_args.bin",
]  # fmt: skip

_hashes: dict[tuple[Path, str], str] = {}
# Downloads for which the hub gave no list of files. It is asked only once in a process.
_unverifiable: set[Path] = set()

logger = logging.getLogger("pivotmt")


def folder_hash(folder: Path) -> str:
    """A folder's content hash, taken once per process while its files stay as they are."""
    key = (folder, file_state(folder))
    if key not in _hashes:
        _hashes[key] = content_hash(folder)
    return _hashes[key]


def pin_hub_model(name: str) -> str:
    """Download a hub model's newest commit, and return its fingerprint."""
    return f"{name}@{_download(name, None).name}"


def local_folder(weights: Weights) -> Path:
    """The folder that holds exactly these weights on this machine."""
    if weights.revision:
        return _download(weights.location, weights.revision)
    folder = Path(weights.location)
    if not folder.is_dir():
        raise InputError(f"The model folder {folder} is missing here. Every worker needs a copy.")
    if folder_hash(folder) != weights.fingerprint:
        raise RunFailed(f"The model in {folder} is not the one that the run began with. Run again.")
    return folder


def _download(name: str, commit: str | None) -> Path:
    """The hub's client may give a folder that lacks files, so the hub's own list decides."""
    from huggingface_hub import snapshot_download

    here = cached_snapshot(name, commit) if commit else None
    if here and (snapshots.expected_files(here) or here in _unverifiable):
        return here
    try:
        newest, files = _list_files(name, commit, timeout=5 if here else 20)
        folder = snapshots.folder_of(name, newest)
        snapshots.expect(folder, files)
        if snapshots.missing_files(folder, files):
            snapshots.remove_damaged(folder, files)
            snapshot_download(name, revision=newest, allow_patterns=list(map(glob.escape, files)))
        if missing := snapshots.missing_files(folder, files):
            raise OSError(0, f"{missing[0]} did not arrive whole")
    except Exception as error:  # The hub's errors have no common base across its versions.
        reason = explain_hub_error(name, error)
        if not (here := cached_snapshot(name, commit)):
            raise InputError(f"Cannot get the model {name!r}: {reason}") from error
        if not commit:
            logger.warning(f"Using the copy of {name} that is here, as no newer could be fetched.")
        _unverifiable.add(here)
        return here
    snapshots.remove_leftovers(folder)
    return folder


def _list_files(name: str, commit: str | None, timeout: float) -> tuple[str, snapshots.Files]:
    """The commit, and those of its files that torch needs."""
    from huggingface_hub import HfApi

    info = HfApi().model_info(name, revision=commit, timeout=timeout, files_metadata=True)
    files = {sibling.rfilename: sibling.size for sibling in info.siblings or []}
    has_safetensors = any(file.endswith(".safetensors") and "/" not in file for file in files)
    skipped = _OTHER_FORMATS + (["pytorch_model*"] if has_safetensors else [])
    return info.sha or commit or "main", {
        file: size
        for file, size in files.items()
        if not any(fnmatch(file, pattern) for pattern in skipped)
    }


def cached_snapshot(name: str, commit: str | None) -> Path | None:
    """An earlier download that is whole: of that commit, or else the newest."""
    folders = [snapshots.folder_of(name, commit)] if commit else snapshots.newest_first(name)
    return next(filter(snapshots.is_whole, folders), None)


def explain_hub_error(name: str, error: Exception) -> str:
    from huggingface_hub.errors import GatedRepoError, HFValidationError

    status = getattr(getattr(error, "response", None), "status_code", None)
    way_out = "Or give a folder that holds the model; `--preset lite` uses a smaller, open one."
    if isinstance(error, GatedRepoError):
        return (
            f"it is gated. Accept its terms at https://huggingface.co/{name}, then log in with "
            "`hf auth login` or set HF_TOKEN."
        )
    if isinstance(error, HFValidationError):
        return "it is neither a folder nor a Hugging Face id such as facebook/m2m100_418M."
    if status in (401, 403, 404):
        return (
            f"there is no such folder, and the hub has no such model or refuses it (HTTP {status})."
            f" Check the name, and set HF_TOKEN if it is private or gated. {way_out}"
        )
    reason = getattr(error, "strerror", None) or type(error).__name__
    return f"the download failed ({reason}). Check the network and the disk, and retry. {way_out}"
