"""What is installed, reachable and missing. It downloads nothing, and creates no database."""

import os
import platform
import shutil
from collections.abc import Callable
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Literal, NamedTuple

from ..core.errors import PivotmtError
from ..core.settings import Settings
from ..core.settings.merging import split_server
from ..core.version import VERSION
from ..flows.tracking.server import configured_url, logged_in, why_unreachable, without_password
from ..models.inspection import describe_device, hub_model_state
from ..models.llm.server import OPENAI_URL, read_key
from ..pipeline.stages.llm import llm_recipe
from ..storage.cards import find_card
from ..storage.database import Database

Status = Literal["ok", "absent", "problem"]
Verdict = tuple[Status, str]

_LIBRARIES = ("torch", "transformers", "prefect", "duckdb", "sacrebleu")
_LOW_DISK_BYTES = 10**9
_TIMEOUT_SECONDS = 5


class Finding(NamedTuple):
    """`absent` is for what only some commands need; a `problem` would stop these settings' run."""

    check: str
    status: Status
    detail: str


def examine(settings: Settings) -> list[Finding]:
    checks: dict[str, Callable[[Settings], Verdict]] = {
        "libraries": _libraries,
        "device": _device,
        "database": _database,
        "model": _model,
        "prefect": _prefect,
        "llm": _llm,
        "comet": _comet,
        "ray": _ray,
    }
    return [Finding(name, *_guarded(check, settings)) for name, check in checks.items()]


def _guarded(check: Callable[[Settings], Verdict], settings: Settings) -> Verdict:
    try:
        return check(settings)
    except PivotmtError as error:
        return "problem", str(error)
    except Exception as error:  # A broken installation is what this command is for.
        return "problem", without_password(f"{type(error).__name__}: {error}")


def _libraries(settings: Settings) -> Verdict:
    versions = [f"{name} {version(name)}" for name in _LIBRARIES]
    return "ok", ", ".join([f"Python {platform.python_version()}", f"pivotmt {VERSION}", *versions])


def _device(settings: Settings) -> Verdict:
    return "ok", describe_device(settings.device)


def _database(settings: Settings) -> Verdict:
    path = settings.database_path.absolute()
    folder = next(parent for parent in path.parents if parent.exists())
    free = shutil.disk_usage(folder).free
    if not folder.is_dir() or not os.access(path if path.exists() else folder, os.W_OK):
        return "problem", f"{path} cannot be written. Name another with --db."
    if free < _LOW_DISK_BYTES:
        return "problem", f"{path} has only {free / 1e6:,.0f} MB of disk left to grow into."
    if not path.exists():
        return "ok", f"{path} will be created by the first run; {free / 1e9:,.0f} GB free"
    Database(path)
    return "ok", f"{path}, {path.stat().st_size / 1e6:,.1f} MB; {free / 1e9:,.0f} GB free"


def _model(settings: Settings) -> Verdict:
    if url := split_server(settings.model)[1]:
        return "ok", f"served at {url}"
    name, folder = settings.model, Path(settings.model).expanduser()
    if folder.is_dir() or folder.is_absolute() or name.startswith("."):
        if not (folder / "config.json").is_file():
            return "problem", f"{name} is not a folder with a config.json. Check --model."
        return "ok", f"the folder {name}"
    path = settings.database_path
    card = find_card(Database(path), name) if path.exists() else None
    return "ok", hub_model_state(name, card.fingerprint.partition("@")[2] if card else None)


def _prefect(settings: Settings) -> Verdict:
    if not settings.tracking:
        return "ok", "tracking is off"
    url = configured_url()
    if not url:
        return "ok", "no server is configured, so each command starts an embedded one"
    with logged_in(url):
        reason = why_unreachable()
    if reason:
        way_out = "Start it, correct PREFECT_API_URL, or use --no-tracking."
        return "problem", f"{without_password(url)} does not answer ({reason}). {way_out}"
    return "ok", f"{without_password(url)} answers"


def _llm(settings: Settings) -> Verdict:
    import httpx

    if not settings.llm_model:
        return "absent", "--strategy llm needs --llm-model, and --llm-url or a key for OpenAI"
    recipe = llm_recipe(settings, settings.llm_model, "", 0)
    key = read_key(recipe.connection.key_variable)
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        reply = httpx.get(f"{recipe.url}/models", headers=headers, timeout=_TIMEOUT_SECONDS)
    except httpx.HTTPError as error:  # Its text may quote a header, and so the key.
        return "problem", f"{recipe.url} does not answer ({type(error).__name__}). See --llm-url."
    if reply.status_code in (401, 403):
        return "problem", f"{recipe.url} refuses the key. Check {settings.llm_key_variable}."
    return "ok", f"{'OpenAI' if recipe.url == OPENAI_URL else recipe.url} answers"


def _comet(settings: Settings) -> Verdict:
    needed = "comet" in (*settings.metrics, settings.utility) or "comet" in settings.ranker
    return _extra("unbabel-comet", "comet", "COMET and COMETkiwi need", needed)


def _ray(settings: Settings) -> Verdict:
    needed = settings.runner == "ray" or bool(settings.ray_address)
    return _extra("ray", "ray", "--runner ray needs", needed)


def _extra(package: str, extra: str, who_needs: str, needed: bool) -> Verdict:
    try:
        return "ok", f"{package} {version(package)}"
    except PackageNotFoundError:
        return "problem" if needed else "absent", f"{who_needs} pip install '.[{extra}]' in a clone"
