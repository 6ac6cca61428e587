"""From a model's name to its files: pinning a hub model to a commit, and fetching exactly that."""

import os
from pathlib import Path

from ..core.cards import content_hash, file_state
from ..core.errors import InputError, RunFailed
from ..core.recipes import Weights

# Other frameworks' copies of the same weights.
_OTHER_FORMATS = [
    "*.h5", "*.msgpack", "*.ot", "*.onnx", "*.onnx_data", "*.gguf", "*.tflite", "onnx/*",
    "openvino/*", "coreml/*", "runs/*", "original/*", "optimizer.pt", "training_args.bin",
]  # fmt: skip

_hashes: dict[tuple[Path, str], str] = {}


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
    from huggingface_hub import HfApi, snapshot_download

    if commit and (folder := cached_snapshot(name, commit)):
        return folder
    try:
        info = HfApi().model_info(name, revision=commit, timeout=20)
        files = [sibling.rfilename for sibling in info.siblings or []]
        has_safetensors = any(file.endswith(".safetensors") and "/" not in file for file in files)
        skipped = _OTHER_FORMATS + (["pytorch_model*"] if has_safetensors else [])
        return Path(snapshot_download(name, revision=info.sha or commit, ignore_patterns=skipped))
    except Exception as error:  # The hub's errors have no common base across its versions.
        if folder := cached_snapshot(name, commit):
            return folder
        raise InputError(
            f"Cannot get the model {name!r}: {explain_hub_error(name, error)}"
        ) from error


def cached_snapshot(name: str, commit: str | None) -> Path | None:
    """An earlier download, unless it was interrupted before it had the weights."""
    from huggingface_hub import constants

    repository = Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
    main = repository / "refs" / "main"
    if commit is None and main.is_file():
        commit = main.read_text().strip()
    snapshots = [repository / "snapshots" / commit] if commit else repository.glob("snapshots/*")
    for folder in sorted(filter(Path.is_dir, snapshots), key=os.path.getmtime, reverse=True):
        suffixes = {path.suffix for path in folder.rglob("*")}
        if suffixes & {".safetensors", ".bin", ".ckpt"} and not any(
            repository.glob("blobs/*.incomplete")
        ):
            return folder
    return None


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
    return f"the download failed ({reason}). Check the network and the disk. {way_out}"
