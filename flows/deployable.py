"""The flows that deployments run. Their parameters are the forms in the Prefect UI.

`prefect.yaml` files name them as `pivotmt.flows.deployable.translate` and so on, so their names and
parameters are public. A parameter that is left empty comes from the config or the environment.
"""

import logging
from collections.abc import Callable
from importlib import import_module
from typing import Any

from prefect import flow
from prefect.exceptions import FailedRun
from prefect.states import Failed, State

from ..core.errors import PivotmtError
from ..runtime.tracking.flow_run import deployed

_OPTIONS: dict[str, Any] = {"persist_result": False, "retries": 0, "log_prints": False}


@flow(name="pivotmt-translate", flow_run_name="translate {source}→{target}", **_OPTIONS)
def translate(
    input: str,
    out: str,
    source: str,
    target: str,
    config: str | None = None,
    model: str | None = None,
    strategy: str | None = None,
    summary: str | None = None,
    settings: dict[str, Any] | None = None,
) -> State | None:
    """Translate a file, or what is new in a folder.

    Args:
        input: The file or folder to translate.
        out: The file or folder to write.
        source: The source language: de, deu_Latn or German.
        target: The target language.
        config: A TOML file of settings.
        model: A Hugging Face id or a folder.
        strategy: How to translate: auto, direct, maxens, best, llm, ...
        summary: A JSON file to write, with what was computed and cached.
        settings: Any other settings by name, such as {"beam": 4}.
    """
    return _run("translate", **locals())


@flow(name="pivotmt-evaluate", flow_run_name="evaluate", **_OPTIONS)
def evaluate(
    config: str | None = None,
    experiment: str | None = None,
    corpus: str | None = None,
    directions: list[str] | None = None,
    strategies: list[str] | None = None,
    model: str | None = None,
    fail_on_regression: bool | None = None,
    out: str | None = None,
    summary: str | None = None,
    settings: dict[str, Any] | None = None,
) -> State | None:
    """Evaluate an experiment, and compare it with its previous run.

    Args:
        config: A TOML file of settings and systems.
        experiment: The name under which runs are compared.
        corpus: A parallel corpus, such as flores200 or data/val.{lang}.
        directions: Each as SOURCE:TARGET, such as de:cs.
        strategies: The strategies to compare; the first is the baseline.
        model: A Hugging Face id or a folder.
        fail_on_regression: Fail the run if a score dropped significantly.
        out: A report to write: .html, .md, .csv or .tex.
        summary: A JSON file to write, with what was computed and cached.
        settings: Any other settings by name, such as {"limit": 100}.
    """
    return _run("evaluate", **locals())


@flow(name="pivotmt-select", flow_run_name="select {source}→{target}", **_OPTIONS)
def select(
    source: str,
    target: str,
    config: str | None = None,
    corpus: str | None = None,
    pool: list[str] | None = None,
    model: str | None = None,
    out: str | None = None,
    summary: str | None = None,
    settings: dict[str, Any] | None = None,
) -> State | None:
    """Rank a direction's pivots again, for runs that use the selected ones.

    Args:
        source: The source language: de, deu_Latn or German.
        target: The target language.
        config: A TOML file of settings.
        corpus: The parallel corpus to rank on.
        pool: The pivot languages to rank.
        model: A Hugging Face id or a folder.
        out: A report to write: .html, .md, .csv or .tex.
        summary: A JSON file to write, with what was computed and cached.
        settings: Any other settings by name, such as {"select_top": 3}.
    """
    return _run("select", **locals())


FLOWS = {"translate": translate, "evaluate": evaluate, "select": select}


def _run(command: str, settings: dict[str, Any] | None, **fields: Any) -> State | None:
    work: Callable[..., object] = getattr(import_module(f".{command}", __package__), command)
    others = {name.replace("-", "_"): value for name, value in (settings or {}).items()}
    filled = {name: value for name, value in fields.items() if value not in (None, "", [])}
    token = deployed.set(True)
    try:
        work(**others | filled | {"tracking": True})
    except PivotmtError as error:
        logging.getLogger("prefect.flow_runs").addFilter(_is_news)
        return Failed(message=str(error))
    finally:
        deployed.reset(token)
    return None


def _is_news(record: logging.LogRecord) -> bool:
    """Prefect logs a failed state's message, and then again with a traceback of its own."""
    return not (record.exc_info and isinstance(record.exc_info[1], FailedRun))
