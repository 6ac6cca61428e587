"""The flow of `pivotmt translate`."""

from typing import Any, Literal

from prefect import flow
from prefect.states import State

from ..files.translate import translate as work
from .tracking.outcome import FLOW_OPTIONS, run_command


@flow(name="pivotmt-translate", **FLOW_OPTIONS)
def translate(
    input: str,
    out: str,
    source: str,
    target: str,
    config: str | None = None,
    model: str | None = None,
    strategy: str | None = None,
    effort: Literal["low", "normal", "high"] | None = None,
    pivots: list[str] | None = None,
    memory: str | None = None,
    glossary: str | None = None,
    column: str | None = None,
    overwrite: bool | None = None,
    details: str | None = None,
    summary: str | None = None,
    settings: dict[str, Any] | None = None,
) -> State | None:
    """Translate a file, or what is new in a folder.

    Args:
        input: The file or folder to translate. A relative path starts at the config's folder.
        out: The file or folder to write. {lang} in it stands for each target.
        source: The source language: de, deu_Latn, German, or auto to detect it.
        target: The target language, or several with commas between them.
        config: A TOML file of settings.
        model: A Hugging Face id or a folder.
        strategy: How to translate: auto, direct, maxens, best, llm, ...
        effort: How many candidates the strategy auto tries.
        pivots: The languages to translate through.
        memory: A translation memory, whose approved translations are used.
        glossary: A file of terms, with how each must be translated.
        column: The column to translate, in a table.
        overwrite: Copy edited outputs aside, and replace them.
        details: A JSON Lines file to write, with each segment's candidates and flags.
        summary: A JSON file to write, with what was computed and cached.
        settings: Any other settings by name, such as {"beam": 4}.
    """
    return run_command(work, locals())
