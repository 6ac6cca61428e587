"""How a setting is declared, and the types that settings share."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from .changes import Changes
from .panels import Panel


class About(NamedTuple):
    panel: Panel
    changes: Changes
    commands: tuple[str, ...]
    file: bool
    shared: bool

    def belongs_to(self, command: str) -> bool:
        if command == "serve":  # It hands its flags to the commands that it runs.
            return any(map(self.belongs_to, ("translate", "evaluate", "select")))
        if command == "sync":
            return self.belongs_to("translate")
        if command == "web":
            return self.belongs_to("translate")
        return command in self.commands or command.split()[0] in self.commands


def setting(
    default: Any,
    panel: Panel,
    changes: Changes,
    *also: str,
    only: tuple[str, ...] = (),
    file: bool = False,
    shared: bool = False,
    **limits: Any,
) -> Any:
    """Declare a setting, and which results it `changes`.

    The commands that read it are those in `only`, or else its panel's, and those in `also`.
    With `file`, its value may name a file or folder, whose content then enters cache keys.
    With `shared`, all systems of an evaluation must have the same value.
    """
    field = Field(default, **limits)
    field.metadata.append(About(panel, changes, (only or panel.commands) + also, file, shared))
    return field


class Group(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", protected_namespaces=(), use_attribute_docstrings=True
    )

    @classmethod
    def about(cls) -> dict[str, About]:
        """Each field's declaration, by name."""
        fields = cls.model_fields.items()
        return {name: m for name, field in fields for m in field.metadata if isinstance(m, About)}


def split_commas(value: Any) -> Any:
    """Accept `"a,b"` as well as `["a", "b"]` and `["a,b"]`."""
    if isinstance(value, str):
        value = [value]
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return tuple(part.strip() for item in value for part in item.split(",") if part.strip())
    return value


Names = Annotated[tuple[str, ...], BeforeValidator(split_commas)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
# A hub id or a folder. Not a Path, which would rewrite the id's slash on Windows.
ModelName = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, Path) else v)]
PathOrAddress = ModelName  # A Path would drop a slash of `s3://`.
