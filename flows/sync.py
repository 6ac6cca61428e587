"""The flow of `pivotmt sync`."""

from typing import Any

from prefect import flow
from prefect.states import State

from ..files.sync import sync as work
from .tracking.outcome import FLOW_OPTIONS, run_command


@flow(name="pivotmt-sync", **FLOW_OPTIONS)
def sync(
    config: str | None = None,
    input: str | None = None,
    out: str | None = None,
    source: str | None = None,
    target: str | None = None,
    lock: str | None = None,
    redo: bool | None = None,
    summary: str | None = None,
    settings: dict[str, Any] | None = None,
) -> State | None:
    """Bring a repository's translations up to date.

    Args:
        config: A TOML file of settings. Without an input, its files are translated.
        input: A file or folder of sources. A relative path starts at the config's folder.
        out: Where the translations are. {lang} in it stands for each target.
        source: The source language: de, deu_Latn, German.
        target: The target language, or several with commas between them.
        lock: The record. The default is pivotmt.lock, beside the config.
        redo: Make all the machine's translations again.
        summary: A JSON file to write, with what was computed and cached.
        settings: Any other settings by name, such as {"beam": 4}.
    """
    return run_command(work, locals())
