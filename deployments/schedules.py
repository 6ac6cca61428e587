"""A config's `[[deployments]]`, checked before anything starts."""

import re
import zoneinfo
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.languages import resolve_direction
from ..core.records import Json
from ..core.settings.load import load_settings, load_systems, read_config
from ..core.settings.training import split_training_settings
from ..files.arguments import check_languages
from ..files.repository import open_repository
from ..flows.forms import anchored
from ..pipeline.strategies import check_strategy
from ..training.spec import with_defaults

# What each command takes besides settings.
_REQUIRED = {
    "translate": ("input", "out", "source", "target"),
    "sync": (),
    "evaluate": (),
    "select": ("source", "target"),
    "distil": ("input", "out", "source", "target"),
}
_OPTIONAL = ("out", "outputs", "summary")
_ALIASES = {"from": "source", "to": "target"}
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class Deployment:
    name: str
    command: str
    arguments: Json
    """The keywords of the command's function."""
    interval: timedelta | None = None
    cron: str | None = None
    timezone: str = "UTC"

    @property
    def when(self) -> str:
        if self.cron:
            return f"at {self.cron} ({self.timezone})"
        if not self.interval:
            return "when started by hand"
        seconds = self.interval.total_seconds()
        unit = next((unit for unit in "dhm" if seconds % _UNITS[unit] == 0), "s")
        return f"every {seconds / _UNITS[unit]:.10g}{unit} ({self.timezone})"

    @property
    def description(self) -> str:
        """For the UI, as Markdown."""
        when = f"at `{self.cron}` (cron, {self.timezone})" if self.cron else self.when
        overlap = " A scheduled run that falls due while another is at work is dropped."
        command = "train distil" if self.command == "distil" else self.command
        return f"Runs `pivotmt {command}` {when}." + overlap * bool(self.cron or self.interval)


def read_deployments(config: Path | None, flags: Json) -> list[Deployment]:
    """`flags` beat every entry's settings. With no entries, each command can be started by hand."""
    config, flags = config and config.absolute(), anchored(flags, Path.cwd())
    shared = {"config": str(config)} if config else {}
    entries = read_config(config)["deployments"] if config else []
    if not config or not entries:
        load_settings(shared | flags)
        return [Deployment(command, command, shared | flags) for command in _REQUIRED]
    deployments: dict[str, Deployment] = {}
    for entry in entries:
        name = entry.get("name")
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w -]*", name) or name in deployments:
            raise InputError(
                f"Each [[deployments]] in {config} needs a name of its own, made of letters, "
                "digits, spaces, - and _."
            )
        try:
            deployments[name] = _deployment(shared | entry | flags, config.parent)
        except InputError as error:
            raise InputError(f"Deployment {name!r}: {error}") from None
    return list(deployments.values())


def _deployment(entry: Json, folder: Path) -> Deployment:
    arguments = {_ALIASES.get(key, key): value for key, value in entry.items()}
    name, command = arguments.pop("name"), arguments.pop("command", None)
    interval, cron = arguments.pop("interval", None), arguments.pop("cron", None)
    timezone = arguments.pop("timezone", "UTC")
    if not isinstance(command, str) or command not in _REQUIRED:
        raise InputError(f"Set `command` to one of: {', '.join(_REQUIRED)}.")
    if interval is not None and cron is not None:
        raise InputError("Give `interval` or `cron`, not both.")
    if command == "distil" and "text" in arguments:  # Its flag; the form calls it `input`.
        arguments["input"] = arguments.pop("text")
    if command in ("translate", "sync") and isinstance(arguments.get("target"), list):
        arguments["target"] = ",".join(map(str, arguments["target"]))
    for key in {*_REQUIRED[command], *(key for key in _OPTIONAL if key in arguments)}:
        if not isinstance(arguments.get(key), str) or not arguments[key]:
            raise InputError(f"{command} needs {_spelled(key)} as a string.")
    arguments = anchored(arguments, folder)
    _check(command, arguments)
    return Deployment(name, command, arguments, _interval(interval), _cron(cron), _zone(timezone))


def _spelled(key: str) -> str:
    return f"`{next((alias for alias, name in _ALIASES.items() if name == key), key)}`"


def _check(command: str, arguments: Json) -> None:
    """What can be told without a model, so that a typo does not wait for the night's run."""
    if command == "sync":
        given = {key: value for key, value in arguments.items() if key not in ("redo", "summary")}
        check_strategy(open_repository(**given).settings.strategy)
        return
    own = (*_REQUIRED[command], "out", "summary", *["outputs"] * (command == "evaluate"))
    given = {key: value for key, value in arguments.items() if key not in own}
    if command == "distil":
        training, given = split_training_settings(given | {"text": arguments["input"]})
        with_defaults("distil", training)
    settings = load_settings(given)
    if command == "evaluate":
        load_systems(given)
        if not settings.corpus or not settings.directions:
            raise InputError("evaluate needs `corpus` and `directions`, here or in its config.")
    elif command == "select":
        resolve_direction(arguments["source"], arguments["target"])
    else:
        if command == "distil":
            resolve_direction(arguments["source"], arguments["target"])
        else:
            check_languages(arguments["source"], arguments["target"], arguments["out"])
        check_strategy(settings.strategy)
        if not Path(arguments["input"]).exists():
            raise InputError(f"There is no {arguments['input']}. Create it, or correct `input`.")


def _interval(value: Any) -> timedelta | None:
    if value is None:
        return None
    parts = re.fullmatch(r"(\d{1,8}(?:\.\d+)?) *([smhd]?)", str(value))
    seconds = float(parts[1]) * _UNITS[parts[2]] if parts else 0
    if not 1 <= seconds <= 366 * _UNITS["d"]:
        raise InputError(
            f'Bad `interval` {value!r}. Give seconds, or "90s", "10m", "6h" or "1d", up to a year.'
        )
    return timedelta(seconds=seconds)


def _cron(value: Any) -> str | None:
    if value is None:
        return None
    from prefect.client.schemas.schedules import CronSchedule

    try:
        return CronSchedule(cron=value).cron
    except ValueError:
        raise InputError(
            f'Bad `cron` {value!r}. Give minute, hour, day, month and weekday, as in "0 3 * * *".'
        ) from None


def _zone(name: Any) -> str:
    if name != "UTC" and str(name) not in zoneinfo.available_timezones():
        raise InputError(f'Unknown `timezone` {name!r}. Give a name such as "Europe/Berlin".')
    return name
