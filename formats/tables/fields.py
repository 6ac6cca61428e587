"""Which texts of a nested record are translated, and where their translations go.

JSON Lines, Parquet and `datasets` all come down to records, so `--column`, `--skip` and
`--target-column` mean the same in each.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ...core.errors import InputError
from ...core.records import Json
from ...core.settings.files import FileSettings
from .columns import DEFAULT_COLUMN, find_columns, list_names, loosely

FieldPath = tuple[str | int, ...]
"""The keys and list positions that lead from a record to a value."""


class Field(NamedTuple):
    path: FieldPath
    name: str
    """The path's keys with dots between them, so all items of a list share one name."""
    value: Any

    @property
    def is_text(self) -> bool:
        return type(self.value) is str

    @property
    def names(self) -> tuple[str, ...]:
        """A turn's `content` may be a list of parts, whose `text` then goes by that name too."""
        is_part = self.path[-1] == "text" and self.path[1:] and type(self.path[-2]) is int
        return (self.name, self.name.removesuffix(".text")) if is_part else (self.name,)

    def label(self, with_positions: bool = True) -> str:
        """`messages[0].content`, or `messages[].content`."""
        steps = (
            f".{step}" if isinstance(step, str) else f"[{step if with_positions else ''}]"
            for step in self.path
        )
        return "".join(steps)[1:]


class Label(str):
    """A value that `--skip` can name, but that is no text to translate."""


class Text(NamedTuple):
    """A text to translate."""

    source: Field
    path: FieldPath
    """Where its translation goes."""
    held: str
    """What a target column holds there already."""
    needs_copy: bool = False
    """Whether that place lies in a copy of the source's column, which is still to be made."""


class Edit(NamedTuple):
    """A new value for a record. A field that is missing is added next to `beside`."""

    path: FieldPath
    value: Any
    beside: FieldPath = ()


COPY = object()
"""As an edit's value: whatever stands at `beside`."""


def copies_for(texts: Iterable[Text]) -> list[Edit]:
    columns = {text.path[:1]: text.source.path[:1] for text in texts if text.needs_copy}
    return [Edit(path, COPY, source) for path, source in columns.items()]


class Columns:
    """The settings that choose a record's texts. `targets` are the names of `--target-column`."""

    def __init__(self, settings: FileSettings, target_column: str | None = None) -> None:
        self.typed = settings.column or DEFAULT_COLUMN
        self._wanted = _bare(self.typed)
        self._targets = list(map(_bare, target_column.split(","))) if target_column else []
        pairs = (one.partition("=") for one in settings.skip)
        self._skipped = [
            (loosely(_bare(name)), value.strip().casefold()) for name, _, value in pairs
        ]
        self.names = [self._wanted, *map(_bare, self._wanted.split(","))]
        """What `--column` may mean: one name with commas in it, or several names."""
        others = [*self._targets, *(name for name, _ in self._skipped)]
        self._named = tuple(loosely(name) + "." for name in (*self.names, *others))

    def reaches(self, name: str) -> bool:
        """Whether a setting names this field or one inside it."""
        return any(one.startswith(loosely(name) + ".") for one in self._named)

    def fields(self, record: Json) -> list[Field]:
        """A list that no setting names is one field, since it may hold thousands of numbers."""
        return list(_walk(record, (), "", self.reaches))

    def choose(self, fields: Sequence[Field]) -> list[list[Field]]:
        """For each name in `--column`, the fields that have it and hold text."""
        names = tuple(dict.fromkeys(name for field in fields for name in field.names))
        return [
            [field for field in fields if field.is_text and name in field.names]
            for name in _matches(self._wanted, names)
        ]

    def texts(self, fields: Sequence[Field]) -> list[Text]:
        """The chosen texts that `--skip` leaves, each with the place of its translation."""
        skipped, chosen = set(self._skipped_parts(fields)), self.choose(fields)
        if self._targets and not len(set(self._targets)) == len(self._targets) == len(chosen):
            raise InputError(
                "--target-column needs a different name for each column of --column "
                f"({len(chosen)})."
            )
        by_path = {field.path: field for field in fields}
        texts = (
            _placed(source, self._targets[index], by_path)
            if self._targets
            else Text(source, source.path, "")
            for index, sources in enumerate(chosen)
            for source in sources
            if not any(source.path[:depth] in skipped for depth in range(len(source.path)))
        )
        found = {text.path: text for text in texts if text}
        if self._targets and any(one.path in found for sources in chosen for one in sources):
            raise InputError("--target-column must name other fields than --column.")
        return list(found.values())

    def check(self, name: str, records: Iterable[Json]) -> list[str]:
        """Refuse a column that holds text in none of the records. Gives warnings."""
        seen: dict[str, Field] = {}
        for record in records:
            for field in _walk(record, (), "", lambda _: True):
                if field.is_text or field.name not in seen:
                    seen[field.name] = field
            self.texts(self.fields(record))
            if all(self.choose(list(seen.values()))) and not self._unknown_skips(seen.values()):
                return []
        if seen and not all(self.choose(list(seen.values()))):
            offered = [one.label(with_positions=False) for one in seen.values() if one.is_text]
            raise InputError(
                f"{name} has no text in a field {self.typed!r}. Give --column one of those that "
                f"hold text: {list_names(offered) or 'there is none'}."
            )
        unknown = self._unknown_skips(seen.values()) if seen else []
        return [f"--skip has no effect on {name}, which has no field {one!r}." for one in unknown]

    def _unknown_skips(self, fields: Iterable[Field]) -> list[str]:
        known = {loosely(name) for field in fields for name in (field.name, str(field.path[-1]))}
        return [name for name, _ in self._skipped if name not in known]

    def _skipped_parts(self, fields: Sequence[Field]) -> Iterator[FieldPath]:
        """The turns, or other parts of a record, in which a field has a value of `--skip`."""
        for name, value in self._skipped:
            for path, dotted, held in fields:
                if name == loosely(str(path[-1])):
                    part = path[:-1]
                elif name == loosely(dotted):
                    items = [depth for depth, step in enumerate(path[:-1], 1) if type(step) is int]
                    part = path[: max(items, default=0)]
                else:
                    continue
                typed = held if isinstance(held, str) else json.dumps(held, default=str)
                if value == typed.casefold():
                    yield part


def _placed(source: Field, name: str, fields: dict[FieldPath, Field]) -> Text | None:
    """None if a target list exists, but has no place for this text."""
    keys = [step for step in source.path[:-1] if isinstance(step, str)]
    # A part's translation stands beside its `text`, even if it is named as a field of the turn.
    parents = (".".join(own) + "." for own in [keys, keys[:-1]][: len(source.names)])
    parent = next((one for one in parents if name.startswith(one)), "")
    is_sibling = isinstance(source.path[-1], str) and bool(parent)
    path = (*source.path[:-1], name.removeprefix(parent)) if is_sibling else (name,)
    if not any(isinstance(step, int) for step in source.path):
        [match] = _matches(name, tuple(field.name for field in fields.values()))
        path = next((field.path for field in fields.values() if field.name == match), path)
    elif not is_sibling:
        path = (name, *source.path[1:])
        if path not in fields:
            exists = any(one[0] == name and fields[one].value is not None for one in fields)
            return None if exists else Text(source, path, "", needs_copy=True)
    held = fields[path].value if path in fields else None
    return Text(source, path, "" if held is None else str(held))


def _walk(value: Any, path: FieldPath, name: str, enters: Callable[[str], bool]) -> Iterator[Field]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _walk(inner, (*path, key), f"{name}.{key}" if path else key, enters)
    elif isinstance(value, list) and enters(name):
        for position, inner in enumerate(value):
            yield from _walk(inner, (*path, position), name, enters)
    else:
        yield Field(path, name, value)


@lru_cache(maxsize=64)
def _matches(wanted: str, names: tuple[str, ...]) -> list[str | None]:
    found = find_columns(wanted, list(map(_bare, names)))
    return [names[positions[-1]] if positions else None for positions in found]


def _bare(name: str) -> str:
    """`messages[].content` and `messages.content` are the same."""
    return name.replace("[]", "").strip()
