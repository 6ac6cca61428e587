"""Bring a repository's translations up to date. It is `translate`, with the record in a lock."""

import contextlib
import hashlib
import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..core.records import Json
from ..pipeline.results import PathLike, as_path, check_outputs, finish
from ..pipeline.run import NewRun, Run
from ..pipeline.strategies import check_strategy
from ..storage.atomic import atomic_write, check_writable
from ..storage.lock_file import LockFile
from ..storage.written_files import WrittenFiles, path_key, printable
from .arguments import GivenLanguages
from .edits import learn_edits
from .keepers import LockKeeper
from .renames import follow_renames
from .repository import Repository, open_repository
from .translate import carry_out
from .work import Work

logger = logging.getLogger("pivotmt")


def sync(
    new_run: NewRun,
    input: PathLike | None = None,
    *,
    source: str | None = None,
    target: str | Sequence[str] | None = None,
    out: PathLike | None = None,
    lock: PathLike | None = None,
    redo: bool = False,
    details: PathLike | None = None,
    summary: PathLike | None = None,
    **given: Any,
) -> Json:
    """Translate what is new or changed in `input`, or else in the config's `[[files]]`.

    People's translations stay. With `redo`, the machine's are all made again. It gives the summary.
    Other keywords are the command line's options in snake case.

    Raises `InputError` for bad input or settings, before any long work, and `RunFailed` otherwise.
    """
    repository = open_repository(input, source=source, target=target, out=out, lock=lock, **given)
    settings, assignments = repository.settings, repository.assignments
    check_strategy(settings.strategy)
    beside = {"details": as_path(details, "details"), "summary": as_path(summary, "summary")}
    paths = [path for one in assignments for path in (one.input, one.path)]
    check_outputs(settings, [*paths, repository.lock.path], **beside)
    check_writable(repository.lock.path)
    languages = GivenLanguages(None, {one.spelling: one.target for one in assignments})
    folder = repository.lock.path.absolute().parent
    work = Work(run := new_run("sync", settings), languages, folder, overwrite=False)
    work.assignments, work.redoes = assignments, redo
    run.extras["files"] = work.reports = [one.report for one in assignments]
    parameters: Json = {"input": input and printable(input), "out": out and printable(out)}
    # `cache forget` needs to know which source each output's segments came from.
    parameters["sources"] = {one.name: printable(one.input) for one in assignments}
    name = f"sync {printable(folder.name)}/ →{languages.arrow.partition('→')[2]}"
    with run.recorded(name, parameters):
        with _held(run, repository.lock.path) as lock_file:
            _carry_over(work, lock_file)
            written = WrittenFiles(run.database, [one.path for one in assignments], None)
            work.keeper = LockKeeper(lock_file, written)
            learn_edits(work)
            carry_out(work, beside["details"])
            for path, language in lock_file.outputs():
                if not os.path.lexists(path):
                    lock_file.replace(path, language, ())
        _report(work, repository, lock_file)
        finish(run, beside["summary"])
    return run.summary()


@contextlib.contextmanager
def _held(run: Run, path: Path) -> Iterator[LockFile]:
    """The lock file, for one run at a time. What was done is saved even if the run fails."""
    name = hashlib.sha256(path_key(path).encode()).hexdigest()[:16]
    with FileLock(run.database.path.with_name(f".sync-{name}.lock")):
        lock = LockFile(path)
        try:
            yield lock
        finally:
            if not run.settings.dry_run:
                lock.save()


def _carry_over(work: Work, lock: LockFile) -> None:
    """The old output is copied and not moved, since the lock cannot tell that nobody needs it."""
    earlier = follow_renames(lock, work.assignments)
    if earlier and not work.run.settings.dry_run:
        lock.save()  # After a kill, a copy without records would pass for a person's work.
    for assignment, old in earlier.items():
        with work.this_file_only(assignment.report):
            if not work.run.settings.dry_run:
                with atomic_write(assignment.path) as out:
                    out.write(old.read_bytes())
            work.run.note(
                f"{assignment.name} takes the translations of {printable(lock.name_of(old))}, "
                "whose source seems to have been renamed."
            )


def _report(work: Work, repository: Repository, lock: LockFile) -> None:
    run, counts = work.run, Counter(report["status"] for report in work.reports)
    for name, reason in repository.passed_over.items():
        logger.info(f"Passed over {name}: {reason}")
    logger.info("Files: %s.", ", ".join(f"{n} {key}" for key, n in counts.items()) or "none")
    outs = {path_key(one.path) for one in work.assignments}
    folders = [Path(path_key(folder)) for folder in repository.out_folders]
    run.extras["orphans"] = sorted(
        lock.name_of(path)
        for path in {path for path, _ in lock.outputs()}
        if path_key(path) not in outs and path.exists()
        if any(map(path.is_relative_to, folders))
    )
    for output in run.extras["orphans"]:
        run.note(f"The source of {output} is gone. Delete it if it is no longer needed.")
    if work.refused:
        run.verdict = run.verdict or (
            f"{work.refused} of the files could not be brought up to date, for the reasons above."
        )
