"""A hub model's folders in the Hugging Face cache, and whether each is whole."""

import json
import os
from contextlib import suppress
from pathlib import Path

from ..core.errors import PivotmtError
from .atomic import atomic_write

Files = dict[str, int | None]
"""Each file's size, where it is known."""


def folder_of(name: str, commit: str) -> Path:
    return _repository(name) / "snapshots" / commit


def newest_first(name: str) -> list[Path]:
    main = _repository(name) / "refs" / "main"
    commit = main.read_text().strip() if main.is_file() else None
    folders = _repository(name).glob("snapshots/*")
    return sorted(folders, key=lambda path: (path.name != commit, -os.path.getmtime(path)))


def expect(folder: Path, files: Files) -> None:
    """Note what belongs in the folder before it is fetched, so that any later run can check it."""
    # A cache that several users share may be read-only.
    with suppress(OSError, PivotmtError), atomic_write(_list_path(folder)) as file:
        file.write(json.dumps(files).encode())


def expected_files(folder: Path) -> Files | None:
    """The files that `expect` noted, or None if another program fetched the folder."""
    try:
        return json.loads(_list_path(folder).read_bytes())
    except (OSError, ValueError):
        return None


def missing_files(folder: Path, files: Files) -> list[str]:
    return [
        name
        for name, size in files.items()
        if not (folder / name).is_file() or size not in (None, (folder / name).stat().st_size)
    ]


def is_whole(folder: Path) -> bool:
    if (files := expected_files(folder)) is not None:
        # A model's description is not worth refusing it for.
        needed = {name: size for name, size in files.items() if not _is_description(name)}
        return folder.is_dir() and not missing_files(folder, needed)
    # Without a list, the weights must do: one file, or every shard that an index names.
    for index in folder.glob("*.index.json"):
        with suppress(OSError, ValueError, KeyError):
            shards = json.loads(index.read_bytes())["weight_map"].values()
            if not missing_files(folder, dict.fromkeys(shards)):
                return True
    return any(
        path.suffix in (".safetensors", ".bin", ".ckpt")
        and "-of-" not in path.name
        and path.is_file()
        and (path.parent == folder or path.suffix == ".ckpt")
        for path in folder.rglob("*")
    )


def remove_damaged(folder: Path, files: Files) -> None:
    """The hub's client takes any file that exists for whole, and would not fetch it again."""
    for name in missing_files(folder, files):
        if (path := folder / name).is_file() and ".." not in Path(name).parts:
            path.resolve().unlink()
            path.unlink(missing_ok=True)


def remove_leftovers(folder: Path) -> None:
    """What killed downloads left of the files that are now whole."""
    for partial in folder.parents[1].glob("blobs/*.incomplete"):
        if partial.with_name(partial.name.partition(".")[0]).exists():
            with suppress(OSError):
                partial.unlink()


def _is_description(name: str) -> bool:
    return name.startswith(".") or name.endswith((".md", ".png", ".jpg"))


def _list_path(folder: Path) -> Path:
    return folder.parents[1] / ".pivotmt" / f"{folder.name}.json"


def _repository(name: str) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
