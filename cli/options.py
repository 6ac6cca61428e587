"""Options that several commands share, and how `--help` shows the settings."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from cyclopts import Group, Parameter
from cyclopts.help import HelpPanel
from pydantic import create_model
from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from ..core.settings import Settings
from ..core.settings.fields import About
from ..core.settings.panels import PANELS, SELECT
from ..core.settings.training import TrainingSettings

Command = TypeVar("Command", bound=Callable[..., None])
Options = Settings | None
Source = Annotated[str, Parameter(name="--from", help="The source language: de, deu_Latn, German.")]
Target = Annotated[str, Parameter(name="--to", help="The target language.")]
Details = Annotated[Path | None, Parameter(help="Write a JSON line per segment, with candidates.")]
Summary = Annotated[Path | None, Parameter(help="Write what was computed and cached, as JSON.")]
Db = Annotated[Path | None, Parameter(help="The DuckDB file. The default is the user's own.")]
Config = Annotated[Path | None, Parameter(help="A TOML file of settings.")]
AsJson = Annotated[
    bool, Parameter(name="--json", negative=(), show_default=False, help="Print JSON.")
]


def with_settings(command: str) -> Callable[[Command], Command]:
    """Give the function a flag for each setting that `command` reads."""
    groups = {}
    for place, one in enumerate(PANELS):
        is_brief = one.described_in and command not in one.described_in
        formatter = partial(_list_names, one.described_in[0]) if is_brief else None
        groups[one] = Group(one.title, sort_key=place, help_formatter=formatter)

    def flags(model: type[Settings | TrainingSettings]) -> Any:
        fields: dict[str, Any] = {}
        for name, about in model.about().items():
            field, show = model.model_fields[name], about.belongs_to(command)
            parse = show or _is_read_indirectly(about, command)
            group, has_default = groups[about.panel], bool(field.default)
            look = Parameter(group=group, parse=parse, show=show, show_default=has_default)
            fields[name] = Annotated[field.annotation, look], field
        return create_model(model.__name__, __base__=model, **fields)

    def decorate(function: Command) -> Command:
        hints = function.__annotations__
        hints["options"] = Annotated[flags(Settings) | None, Parameter(name="*")]
        if "training" in hints:
            hints["training"] = Annotated[flags(TrainingSettings) | None, Parameter(name="*")]
        return function

    return decorate


def _is_read_indirectly(about: About, command: str) -> bool:
    """`doctor` checks any command's settings, and `--pivots selected` may run `select`."""
    return command == "doctor" or (command in SELECT.commands and about.belongs_to("select"))


def _list_names(described_in: str, console: Console, options: Any, panel: HelpPanel) -> None:
    names = Text("  ".join(entry.names[0] for entry in panel.entries), style="cyan")
    title = f"{panel.title} (see `pivotmt {described_in} --help`)"
    if names:
        console.print(Panel(names, title=title, title_align="left"))


def given(options: Settings | TrainingSettings | None) -> dict[str, Any]:
    """Only the flags that were typed, since a default must not beat the config."""
    return {name: getattr(options, name) for name in options.model_fields_set} if options else {}
