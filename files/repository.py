"""Which files `sync` keeps up to date: those of its arguments, or a config's `[[files]]`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..core.arguments import LANG, PathLike, check_path
from ..core.errors import InputError
from ..core.records import Json
from ..core.settings import Settings
from ..core.settings.load import load_settings, read_config, revise
from ..formats import check_output_name, format_of, open_document
from ..formats.outputs import holds_its_source
from ..formats.project_files import why_no_source
from ..pipeline.results import protected_files
from ..storage.lock_file import LockFile
from ..storage.written_files import path_key, printable
from .arguments import GivenLanguages, check_input, check_languages, input_for
from .assignment import Assignment, new_report
from .folder import anchors_in, files_in, with_anchors
from .renames import follow_renames

CONFIG, LOCK = Path("pivotmt.toml"), "pivotmt.lock"
# What an entry of `[[files]]` may say of its own files, besides where they are.
_OWN_SETTINGS = (
    *("input_format", "encoding", "column", "target_column"),
    *("delimiter", "skip_rows", "header", "unwrap"),
)


@dataclass(frozen=True)
class Repository:
    settings: Settings
    lock: LockFile
    assignments: list[Assignment]
    passed_over: dict[str, str]
    """The files in source folders that cannot be translated, each with the reason."""
    out_folders: list[Path]


@dataclass(frozen=True)
class _Group:
    """A source file or folder, for one target."""

    input: Path
    out: Path
    languages: GivenLanguages
    spelling: str
    settings: Settings


def with_config(given: Json) -> Json:
    """The keywords, with `pivotmt.toml` as their config if it is there and no other is named."""
    is_named = given.get("config") or os.environ.get("PIVOTMT_CONFIG")
    return given if is_named or not CONFIG.is_file() else given | {"config": str(CONFIG)}


def open_repository(
    input: PathLike | None = None,
    *,
    source: str | None = None,
    target: str | Sequence[str] | None = None,
    out: PathLike | None = None,
    lock: PathLike | None = None,
    **given: Any,
) -> Repository:
    """It takes the arguments of `sync`, and needs no model, database or server."""
    settings = load_settings(with_config(given), "sync")
    if settings.source_languages:
        raise InputError("sync does not read source_languages. Give each language its [[files]].")
    folder = Path(settings.config).parent if settings.config else Path()
    lock_file = LockFile(check_path(lock, "lock") if lock else folder / LOCK)
    if input is not None:
        groups = list(_groups(check_path(input, "input"), source, target, out, settings))
    elif source or target or out:
        raise InputError("--from, --to and --out need a SOURCE file or folder before them.")
    else:
        groups = _groups_of_config(settings, folder)
    assignments, passed_over = _assignments(groups, lock_file)
    _check_places(assignments, settings, lock_file)
    follow_renames(lock_file, assignments)
    out_folders = [group.out for group in groups if group.input.is_dir()]
    return Repository(settings, lock_file, assignments, passed_over, out_folders)


def _groups_of_config(settings: Settings, folder: Path) -> list[_Group]:
    entries = read_config(settings.config)["files"] if settings.config else []
    if not entries:
        raise InputError(
            "Give a SOURCE with --from, --to and --out, or list them as [[files]] in "
            f"{settings.config or CONFIG}."
        )
    groups = []
    for number, entry in enumerate(map(dict, entries), 1):
        try:
            # A deployment calls the path `input` and its language `source`. Both forms are taken.
            path = entry.pop("input" if "input" in entry else "source", None)
            source = entry.pop("from" if "from" in entry else "source", None)
            target = entry.pop("to" if "to" in entry else "target", None)
            out = entry.pop("out", None)
            if not isinstance(path, str) or not isinstance(out, str | None):
                raise InputError("Give `source` and `out` as paths in quotes.")
            if unknown := sorted(entry.keys() - set(_OWN_SETTINGS)):
                raise InputError(
                    f"It takes source, from, to, out, {', '.join(_OWN_SETTINGS)}, but not "
                    f"{unknown[0]!r}. Other settings stand at the top of the file."
                )
            own = revise(settings, **entry)
            groups += _groups(folder / path, source, target, out and folder / out, own)
        except InputError as error:
            raise InputError(f"{settings.config}, [[files]] number {number}: {error}") from None
    return groups


def _groups(
    input: Path, source: Any, target: Any, out: Any, settings: Settings
) -> Iterator[_Group]:
    if not source or not target:
        raise InputError("Name the languages with --from and --to.")
    languages = check_languages(source, target)
    if languages.source is None:
        raise InputError("sync does not detect languages. Name the source's with --from.")
    pattern = str(check_path(out, "out") if out else input)
    for typed in languages.targets:
        path = check_input(input_for(input, source, typed, settings), None)
        assert path, "It is a path, and so not standard input."
        own = Path(pattern.replace(LANG, typed))
        is_in_place = path_key(own) == path_key(path)
        if is_in_place and not (
            LANG in pattern if path.is_dir() else holds_its_source(path, settings)
        ):
            raise InputError(
                f"Say where the translations of {path} go, as in --out 'locales/{LANG}'."
            )
        if os.path.exists(own) and own.is_dir() != path.is_dir():
            raise InputError(f"Of {path} and {own}, one is a folder and the other is not.")
        if (kind := format_of(path)) and path.is_file() and path.suffix != own.suffix:
            check_output_name(own, settings.input_format or kind)
        yield _Group(path, path if is_in_place else own, languages, typed, settings)


def _assignments(groups: list[_Group], lock: LockFile) -> tuple[list[Assignment], dict[str, str]]:
    assignments, passed_over = [], {}
    # Outputs may lie among the sources, and so may the repository's own files.
    outs = [group.out for group in groups if group.out != group.input]
    known = {path_key(path) for path, _ in lock.outputs()}
    files: dict[tuple[Path, int], dict[Path, str | None]] = {}
    anchors: dict[Path, frozenset[str]] = {}
    for group in groups:
        settings, source = group.settings, group.languages.source
        assert source
        if (key := (group.input, id(settings))) not in files:
            files[key] = _files_of(group, outs, known | {path_key(lock.replaced)})
            anchors |= anchors_in(group.input, files[key], settings)
        target = group.languages.targets[group.spelling]
        for relative, reason in files[key].items():
            path, out = group.input / relative, group.out / relative
            if reason:
                passed_over[lock.name_of(path)] = reason
                continue
            read = partial(open_document, path, settings, source, target, group.spelling, {})
            opener = partial(with_anchors, read, anchors.get(path, frozenset()))
            report = new_report(lock.name_of(out), target, group.spelling)
            assignments.append(
                Assignment(source, target, group.spelling, path, opener, out, report, False)
            )
    return assignments, passed_over


def _files_of(group: _Group, outs: list[Path], known: set[str]) -> dict[Path, str | None]:
    folder, settings = group.input, group.settings
    if not folder.is_dir():
        return {Path(): None}
    listed = files_in(folder, outs or [folder], settings.input_format is not None)
    if group.out == folder:
        return {one: None for one in listed if holds_its_source(folder / one, settings)}
    own = known | {path_key(path) for path in (settings.memory, settings.glossary) if path}
    return {
        one: why or why_no_source(folder, one, settings, group.languages.source)
        for one, why in listed.items()
        if path_key(folder / one) not in own and ".edited-" not in one.name
    }


def _check_places(assignments: list[Assignment], settings: Settings, lock: LockFile) -> None:
    protected = protected_files(settings, (one.input for one in assignments))
    protected.check(lock.path, "lock")
    protected.add([lock.path], "the lock file")
    writers: dict[str, Assignment] = {}
    for one in assignments:
        if not one.out_file:
            raise InputError(f"sync writes files, and {one.out} is a pipe or a device.")
        if one.path != one.input:
            protected.check(one.path, "out")
        other = writers.setdefault(path_key(one.path), one)
        # A table that is filled in place may have a column for each language.
        is_table = one.path == one.input and format_of(one.path) in ("csv", "tsv", "jsonl")
        if other is not one and not (is_table and _column(one) != _column(other)):
            raise InputError(
                f"{printable(one.path)} would get two translations. Put {LANG} in --out, and give "
                "each source an output of its own."
            )


def _column(assignment: Assignment) -> str:
    return (assignment.open().settings.target_column or "").replace(LANG, assignment.tag)
