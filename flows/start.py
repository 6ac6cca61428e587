"""Starting a command from Python or the command line: as its flow, unless tracking is off.

This file imports no Prefect, so a run without tracking never does.
"""

import inspect
import logging
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from ..core.arguments import is_address
from ..core.records import Json
from ..core.registry import Registry
from ..core.settings import Settings
from ..core.settings.load import load_settings
from ..core.settings.training import TrainingSettings
from ..data_sets.recognising import is_data_set
from ..files.arguments import check_input, check_languages
from ..pipeline.run import NewRun, Run
from ..pipeline.runner import Runner
from ..pipeline.strategies import check_strategy
from ..storage.places import Place
from ..tasks.workers import workers_for
from . import tracking

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

FLOWS = Registry(
    "flow",
    __package__,
    {
        "translate": ".translate:translate",
        "sync": ".sync:sync",
        "combine": ".combine:combine",
        "check": ".check:check",
        "evaluate": ".evaluate:evaluate",
        "score": ".score:score",
        "select": ".select:select",
        "compare_precisions": ".precision:precision",
        "train": ".train:train",
        "ranker": ".train:train_ranker",
        "distil": ".train:distil",
    },
)

logger = logging.getLogger("pivotmt")


def untracked_run(command: str, settings: Settings) -> Run:
    return Run(command, settings, Runner(settings.retries, workers_for(settings)))


def with_tracking(
    work: Callable[Concatenate[NewRun, Arguments], Result],
) -> Callable[Arguments, Result]:
    """A command as users call it. `work` is its plain function, which its flow calls too."""
    whole = inspect.signature(work)
    signature = whole.replace(parameters=list(whole.parameters.values())[1:])

    @wraps(work)
    def command(*positional: Any, **keywords: Any) -> Result:
        arguments = signature.bind(*positional, **keywords).arguments
        given = arguments.pop("given", {})
        settings = _settings_of(work.__name__, given)
        if settings.tracking and not settings.dry_run:
            _check_before_a_server_starts(work.__name__, arguments, settings)
            with tracking.connected(logger.warning) as is_connected:
                if is_connected:
                    from .tracking.outcome import start_flow

                    return start_flow(*_flow_for(work.__name__, arguments | given))
        return work(untracked_run, *positional, **keywords)

    vars(command).update(__signature__=signature)
    command.__module__ = "pivotmt"  # Pickled by this name, as `Dataset.map` does to hash it.
    return command


def _settings_of(name: str, given: Json) -> Settings:
    own = TrainingSettings.model_fields if name == "train" else {}
    return load_settings({key: value for key, value in given.items() if key not in own})


def _check_before_a_server_starts(name: str, arguments: Json, settings: Settings) -> None:
    """The commonest typos. The command checks these again, with all the rest, in its flow."""
    if name == "translate":
        input, out = arguments.get("input"), arguments.get("out")
        if is_data_set(input, out, arguments["target"], settings):
            for address in filter(is_address, [input, out, settings.rejects]):
                Place.of(address, "a data set")  # Prefect must not store a password.
            out = None
        else:
            check_input(input, arguments.get("text"))
        check_languages(arguments["source"], arguments["target"], out)
        check_strategy(settings.strategy)


def _flow_for(name: str, keywords: Json) -> tuple[Any, Json]:
    """The flow, and the keywords under the names that it gives them."""
    if name == "train" and keywords["method"] in ("distil", "ranker"):
        name = keywords.pop("method")
    if name == "distil":
        keywords["input"] = keywords.pop("text", None)
    return FLOWS.load(name), keywords
