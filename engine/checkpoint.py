"""Reading a model folder's configuration and weights, a tensor at a time."""

import json
import struct
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor

from ..core.errors import InputError
from ..core.records import Json


def read_json(folder: Path, name: str) -> Json:
    """A JSON file of the folder; empty if there is none."""
    path = folder / name
    try:
        return json.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Get the model again.") from error


Readers = dict[str, Callable[[], Tensor]]
"""By name, a function that reads the tensor."""


class Checkpoint:
    """A folder's tensors by name. Each read maps the file anew, so used pages leave memory."""

    def __init__(self, folder: Path) -> None:
        self._files: dict[str, Path] = {}
        self._readers: dict[Path, Readers] = {}
        for name in ("model.safetensors", "pytorch_model.bin"):
            if shards := read_json(folder, f"{name}.index.json").get("weight_map"):
                self._files = {key: folder / shard for key, shard in shards.items()}
            elif (folder / name).is_file():
                self._files = dict.fromkeys(self._readers_of(folder / name), folder / name)
            if self._files:
                return
        raise InputError(
            f"{folder} has no weights: neither model.safetensors nor pytorch_model.bin. "
            "Give the folder of a complete model."
        )

    def first_of(self, *names: str) -> str:
        """The first name that is present. Tied weights are saved under only one of their names."""
        for name in names:
            if name in self._files:
                return name
        raise KeyError(f"the weights lack {names[0]}")

    def __getitem__(self, name: str) -> Tensor:
        """A tensor that may still be backed by the file: copy what is to be kept."""
        return self._readers_of(self._files[self.first_of(name)])[name]()

    def _readers_of(self, path: Path) -> Readers:
        if path not in self._readers:
            index = _index_safetensors if path.suffix == ".safetensors" else _index_pickle
            self._readers[path] = index(path)
        return self._readers[path]


def _index_safetensors(path: Path) -> Readers:
    def read(name: str) -> Tensor:
        with safe_open(path, "pt") as file:
            return file.get_tensor(name)

    with safe_open(path, "pt") as file:
        return {name: partial(read, name) for name in list(file.keys())}


def _index_pickle(path: Path) -> Readers:
    """Unpickles once, to learn where in the file each tensor lies."""
    is_zip = zipfile.is_zipfile(path)
    tensors: dict[str, Tensor] = torch.load(path, "cpu", weights_only=True, mmap=is_zip)
    if not is_zip:  # torch's format before 1.6 can only be read whole.
        return {name: tensor.detach for name, tensor in tensors.items()}
    addresses = {name: tensor.untyped_storage().data_ptr() for name, tensor in tensors.items()}
    file_address = min(addresses.values()) - _start_of_tensors(path)

    def reader(start: int, tensor: Tensor) -> Callable[[], Tensor]:
        end, dtype = start + tensor.untyped_storage().nbytes(), tensor.dtype
        layout = (tensor.storage_offset(), tensor.shape, tensor.stride())

        def read() -> Tensor:
            file: Any = torch.UntypedStorage.from_file(str(path), False, end)
            return torch.empty(0, dtype=dtype).set_(file[start:end], *layout)

        return read

    return {name: reader(addresses[name] - file_address, tensors[name]) for name in tensors}


def _start_of_tensors(path: Path) -> int:
    """Where the bytes of the archive's first tensor begin: after its header, name and padding."""
    with path.open("rb") as file, zipfile.ZipFile(file) as archive:
        members = [one for one in archive.infolist() if "/data/" in one.filename]
        file.seek(min(member.header_offset for member in members))
        name_size, padding_size = struct.unpack("<26xHH", file.read(30))
        return file.tell() + name_size + padding_size
