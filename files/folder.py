"""The assignments for a folder, whose files go to the same places under each target's own."""

import contextlib
import hashlib
import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path

from ..core.errors import InputError
from ..core.languages import resolve_language
from ..core.settings import Settings
from ..formats import Document, format_of, open_document
from ..formats.folders import NO_DOCUMENTS, list_files, matches
from ..formats.pages.anchors import anchors_by_page
from ..formats.project_files import why_no_source
from ..pipeline.freshness import file_recipe
from ..pipeline.results import protected_files
from ..storage.atomic import check_writable
from ..storage.written_files import ABOUT_A_RUN, WrittenFiles, digest_of, path_key, printable
from .assignment import UP_TO_DATE
from .keepers import DatabaseKeeper
from .languages import detect_language
from .updates import look_at_output
from .work import Work

logger = logging.getLogger("pivotmt")
_PAGES = ("markdown", "md", "html")


def check_out_folder(folder: Path, out: object) -> Path:
    if not isinstance(out, Path):
        raise InputError(f"{folder} is a folder. Name another for its translations with --out.")
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out} is a file, but a folder's translations need a folder.")
    if out.resolve() == folder.resolve():
        raise InputError(f"--out {out} is the input folder. Name another; it may be inside it.")
    check_writable(out / ".pivotmt")
    return out


def assign_folder(
    work: Work, folder: Path, outs: dict[str, Path], own_files: dict[str, Path | None]
) -> None:
    """`own_files` are those of `--details` and `--summary`, by their flags."""
    settings, work.out_folders = work.run.settings, outs
    work.run.extras["files"] = work.reports
    files = files_in(folder, list(outs.values()), settings.input_format is not None)
    named = _languages_by_glob(work, list(files))
    outputs = [out / relative for out in outs.values() for relative in files]
    own = {flag: path for flag, path in own_files.items() if path}
    work.keeper = DatabaseKeeper(WrittenFiles(work.run.database, [*outputs, *own.values()], folder))
    work.unreadable |= {
        printable(p.as_posix()) for p, why in files.items() if why and why not in NO_DOCUMENTS
    }
    for relative, reason in _no_sources(work, own.values(), folder, files):
        files[relative] = reason
        work.unreadable.discard(printable(relative.as_posix()))
    protected = protected_files(settings, [folder / p for p, why in files.items() if not why])
    for flag, path in own.items():
        protected.check(path, flag)
        protected.add([path], f"the file of --{flag}")

    @cache
    def detected(path: Path) -> str:
        return detect_language(open_document(path, settings, None))

    work.anchors = anchors_in(folder, files, settings)
    for relative, unusable in files.items():
        path = folder / relative
        stated = named.get(relative, work.languages.source)
        unusable = unusable or why_no_source(folder, relative, settings, stated)
        for typed, out in outs.items():
            target = work.languages.targets[typed]
            report = work.new_report(relative.as_posix(), typed)
            if unusable:
                work.skip(report, unusable)
                continue
            # A language that the user named and the model lacks is a fault of the whole run.
            with contextlib.nullcontext() if stated else work.this_file_only(report):
                with work.reading(report):
                    source = stated or detected(path)
                if source == target:
                    work.skip(report, f"It is in {target} already.")
                else:
                    read = partial(open_document, path, settings, source, target, typed)
                    opener = partial(with_anchors, read, work.anchors.get(path, frozenset()))
                    work.assign(report, source, typed, path, opener, out / relative)
    for assignment, out in work.due_files():
        with work.this_file_only(assignment.report):
            protected.check(out, "out")
            look_at_output(assignment)
            _keeper(work).check_owner(assignment)


def anchors_in(
    folder: Path, files: dict[Path, str | None], settings: Settings
) -> dict[Path, frozenset[str]]:
    pages = (one for one in files if (settings.input_format or format_of(one)) in _PAGES)
    return anchors_by_page([folder / page for page in pages if not files[page]])


def with_anchors(read: Callable[[], Document], anchors: frozenset[str]) -> Document:
    document = read()
    document.linked_anchors = anchors
    return document


def _no_sources(
    work: Work, own: Iterable[Path], folder: Path, files: Iterable[Path]
) -> Iterator[tuple[Path, str]]:
    """The files that lie among the sources, but are the run's own, each with the reason."""
    settings, written = work.run.settings, _keeper(work).written
    ours = [path for path in own if (one := written.unchanged(path)) and one.input == ABOUT_A_RUN]
    reasons = {
        output: "It is a translation that an earlier run wrote."
        for output, _ in written.from_the_folder()
    } | {
        path_key(path): "It is the file of --details, --summary, --memory or --glossary."
        for path in (*ours, settings.memory, settings.glossary)
        if path
    }
    return ((one, why) for one in files if (why := reasons.get(written.key(folder / one))))


def pass_over_up_to_date(work: Work, wants_details: bool) -> None:
    """Mark a folder's outputs that need no work. A single file is always written again."""
    settings, recipe_of = work.run.settings, cache(file_recipe)
    # These settings need every segment, so no file is passed over. The cache has the rows.
    revisit = wants_details or settings.strict or settings.refresh_models
    for assignment, out in work.due_files() if work.folder else []:
        assert assignment.input
        recipe = recipe_of(work.translator.prepare(*assignment.direction, assignment.region))
        recipe += "#".join(sorted(work.anchors.get(assignment.input, ()))).encode()
        with work.this_file_only(assignment.report):
            assignment.made_from = hashlib.sha256(recipe + digest_of(assignment.input)).digest()
            wanted = assignment.digest, assignment.made_from
            known = [(old.digest, old.made_from) for old in _keeper(work).written.versions(out)]
            if wanted in known and not revisit:
                assignment.report["status"] = UP_TO_DATE


def report_files(work: Work) -> None:
    if not work.folder:
        if changed := [
            one for one in work.reports if one.keys() & {"edits", "set_aside", "removed"}
        ]:
            work.run.extras["files"] = changed
        return
    run, counts = work.run, Counter(report["status"] for report in work.reports)
    logger.info("Files: %s.", ", ".join(f"{n} {key}" for key, n in counts.items()) or "none")
    run.extras["orphans"] = _orphans(work)
    for output in run.extras["orphans"]:
        run.note(f"The source of {output} is gone. Delete it if it is no longer needed.")
    if work.unreadable and all(one.name in work.unreadable for one in work.assignments):
        run.verdict = run.verdict or (
            f"No file in {printable(work.folder)} could be translated. Each was skipped, for the "
            "reason given above."
        )
    if work.refused and run.settings.strict:
        run.verdict = run.verdict or (
            f"{work.refused} of the files could not be read or written, and --strict is on."
        )


def _keeper(work: Work) -> DatabaseKeeper:
    assert isinstance(work.keeper, DatabaseKeeper)
    return work.keeper


def files_in(folder: Path, outs: list[Path], any_name: bool) -> dict[Path, str | None]:
    """Each file's path within the folder, with the reason if it cannot be translated."""
    real = folder.resolve()
    inside = [out.resolve().relative_to(real) for out in outs if real in out.resolve().parents]
    listed = (
        (path.relative_to(folder), why) for path, why in list_files(folder, outs[0], any_name)
    )
    return {path: why for path, why in listed if not any(map(path.is_relative_to, inside))}


def _languages_by_glob(work: Work, files: list[Path]) -> dict[Path, str]:
    languages: dict[Path, str] = {}
    for pattern, spelling in work.run.settings.source_languages.items():
        language = resolve_language(spelling)
        if not (matching := [path for path in files if matches(path, pattern)]):
            work.run.note(f"No file matches {pattern!r} of source_languages.")
        languages = dict.fromkeys(matching, language) | languages
    return languages


def _orphans(work: Work) -> list[str]:
    """The outputs in this run's folders whose source is gone."""
    outs = tuple(os.path.join(path_key(out), "") for out in work.out_folders.values())
    inputs = {_keeper(work).written.key(one.input) for one in work.assignments if one.input}
    return sorted(
        output
        for output, input in _keeper(work).written.from_the_folder()
        if output.startswith(outs) and input not in inputs
        if os.path.exists(output) and not os.path.lexists(input)
    )
