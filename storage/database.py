"""Opening the DuckDB file: briefly, safely, and in turn with other processes.

Starting DuckDB takes ten times as long as opening a file. So a process keeps one empty instance,
and attaches the file to it for each connection. The file is locked only while it is attached.
"""

import contextlib
import functools
import itertools
import logging
import os
import random
import re
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from ..core.errors import InputError, RunFailed
from . import bulk, schema

LOCK_WAIT_SECONDS = 300.0
_LOCK_SIGNS = ("Could not set lock", "being used by another process", "already open in")
_OPEN_HERE_SIGN = "file handle conflict"
_INTERRUPTED = re.compile(
    r"\AQuery interrupted\Z|\AInvalid Input Error: .*(KeyboardInterrupt|TerminationSignal)"
)
CONFIG = {"autoinstall_known_extensions": False}
# Closing any handle on a file drops the whole process's lock on it, so threads take turns too.
_TURN = threading.RLock()
# An instance keeps about 14 kB from each look-up until it is closed, and a service runs for months.
USES_OF_INSTANCE = 100

logger = logging.getLogger("pivotmt")


def now() -> datetime:
    """The time as the database stores it: UTC, without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)


@functools.lru_cache(maxsize=1)
def _instance(path: Path) -> tuple[DuckDBPyConnection, Iterator[int]]:
    """A running DuckDB, and a counter of its uses."""
    # A large query spills beside the database, not into the working folder.
    return duckdb.connect(config={**CONFIG, "temp_directory": f"{path}.tmp"}), itertools.count(1)


if hasattr(os, "register_at_fork"):  # DuckDB's threads do not survive a fork.
    os.register_at_fork(before=_instance.cache_clear)


class Kept(threading.local):
    def __init__(self) -> None:
        self.stays_open = False
        self.connection: DuckDBPyConnection | None = None
        self.closing = contextlib.ExitStack()


class Database:
    """A file at the current schema version. Creating this object creates or migrates it."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._kept = Kept()
        with _TURN, _interruptible():
            try:
                if not self.path.exists() or self.path.stat().st_size == 0:
                    self._create()
                self._check_header()
            except (OSError, duckdb.Error) as error:
                reason = getattr(error, "strerror", None) or _first_line(error)
                raise InputError(
                    f"Cannot use {self.path} as the database: {reason}. Name another with --db."
                ) from error
            self._upgrade()

    @contextlib.contextmanager
    def connect(self, *, read_only: bool = False) -> Iterator[DuckDBPyConnection]:
        """A connection that locks other processes out, so never hold it while a model works."""
        self.let_go()
        with _TURN, self._explained(), self._attached(read_only) as connection:
            yield connection

    def read(self, query: str, *parameters: object, **batch: Sequence[Any]) -> list[Any]:
        """The rows of one query.

        Keywords are the columns of the table `batch`. If they are empty, so is the result.
        """
        if batch and not any(batch.values()):
            return []
        with (
            self.connect(read_only=True) as connection,
            bulk.batch(connection, **batch) if batch else contextlib.nullcontext(),
        ):
            return connection.execute(query, parameters).fetchall()

    def write(self, statement: str, *parameters: object) -> None:
        with self.connect() as connection:
            connection.execute(statement, parameters)

    @contextlib.contextmanager
    def staying_open(self) -> Iterator[None]:
        """Let this thread's look-ups share a connection, since attaching takes most of their time.

        Call `let_go` before any long work in the block.
        """
        self._kept.stays_open = True
        try:
            yield
        finally:
            self._kept.stays_open = False
            self.let_go()

    @contextlib.contextmanager
    def looking_up(self) -> Iterator[DuckDBPyConnection]:
        """A connection that only reads, and that `staying_open` keeps for the next look-up."""
        kept = self._kept
        if kept.connection is None:
            kept.connection = kept.closing.enter_context(self.connect(read_only=True))
        try:
            with self._explained():
                yield kept.connection
        finally:
            if not kept.stays_open:
                self.let_go()

    def let_go(self) -> None:
        """Close the connection that this thread's look-ups have left open, if there is one."""
        self._kept.connection = None
        self._kept.closing.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with _interruptible():
                yield
        except (duckdb.OperationalError, duckdb.FatalException) as error:
            if any(sign in str(error).lower() for sign in ("corrupt", "could not read")):
                raise self._damaged(_first_line(error)) from error
            raise RunFailed(
                f"The database {self.path} failed: {_first_line(error)}. Is the disk full? "
                "What was stored is kept, and the next run goes on from there."
            ) from error

    @contextlib.contextmanager
    def transaction(self) -> Iterator[DuckDBPyConnection]:
        """A connection whose statements are committed together, or not at all."""
        with self.connect() as connection:
            connection.begin()
            yield connection
            connection.commit()

    @contextlib.contextmanager
    def _attached(self, read_only: bool) -> Iterator[DuckDBPyConnection]:
        (instance, uses), is_detached = _instance(self.path), False
        try:
            self._wait_for_lock(instance, read_only)
            log = contextlib.nullcontext() if read_only else _guarded_log(self.path)
            with log, instance.cursor() as connection:
                yield connection.execute("USE pivotmt")
            # It fails on a full disk, where the committed rows stay safe in the write-ahead log.
            with contextlib.suppress(duckdb.Error), _interruptible():
                instance.execute("DETACH pivotmt")
                is_detached = True
        finally:
            # Whatever went wrong, closing the instance frees the file.
            if not is_detached or next(uses) == USES_OF_INSTANCE:
                _instance.cache_clear()
                instance.close()

    def _create(self) -> None:
        # A kill during creation can leave a file unopenable, so it only ever appears whole.
        target = self.path.resolve()
        if (log := Path(f"{target}.wal")).exists() and not target.exists():
            raise InputError(
                f"{log} holds the last rows of a database that is gone. Put {target.name} back, "
                "or delete that file too to start afresh."
            )
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as folder:
            draft = Path(folder) / "draft.duckdb"
            build_empty(draft)
            draft.chmod(0o600)
            try:
                os.link(draft, target)
            except OSError:
                # Another run made it, the file is an empty placeholder, or links are unsupported.
                if not target.exists() or target.stat().st_size == 0:
                    draft.replace(target)

    def _check_header(self) -> None:
        # DuckDB would open a CSV or SQLite file too, through a reader, and keep nothing.
        try:
            with self.path.open("rb") as file:
                header = file.read(12)
        except PermissionError:
            if os.name == "nt":  # Windows' way of saying that another run has it open.
                return
            raise
        if header[8:] != b"DUCK":
            raise self._damaged("it is not a DuckDB file")

    def _upgrade(self) -> None:
        with self.connect(read_only=True) as connection:
            version = schema.stored_version(connection)
        if version is None:
            raise InputError(
                f"{self.path} is a database of another program. Name a new file with --db."
            )
        if version > schema.latest_version():
            raise InputError(
                f"{self.path} was written by a newer pivotmt (format {version}; this one reads up "
                f"to {schema.latest_version()}). Upgrade pivotmt, or name another file with --db."
            )
        if version < schema.latest_version():
            with self.connect() as connection:
                schema.migrate(connection)

    def _wait_for_lock(self, instance: DuckDBPyConnection, read_only: bool) -> None:
        name = str(self.path).replace("'", "''")
        attach = f"ATTACH '{name}' AS pivotmt ({'READ_ONLY' if read_only else 'READ_WRITE'})"
        start, warned = time.monotonic(), False
        while True:
            if not self.path.exists():
                raise RunFailed(f"The database {self.path} was removed during the run. Run again.")
            try:
                with _interruptible():
                    instance.execute(attach)
                return
            except duckdb.Error as error:
                if _OPEN_HERE_SIGN in str(error):
                    raise InputError(
                        f"This program has {self.path} open already. Close that connection first."
                    ) from error
                if any(sign in str(error) for sign in ("Permission denied", "Read-only file")):
                    raise InputError(
                        f"No permission to write to {self.path}. Name another database with --db."
                    ) from error
                if not any(sign in str(error) for sign in _LOCK_SIGNS):
                    raise self._damaged(_first_line(error)) from error
                waited = time.monotonic() - start
                if waited > LOCK_WAIT_SECONDS:
                    raise RunFailed(
                        f"The database {self.path} stayed locked for {waited:.0f} s. Close the "
                        f"program that has it open, and run again. {_first_line(error)}"
                    ) from error
                if waited > 5 and not warned:
                    logger.warning("Waiting for another program to close %s.", self.path)
                    warned = True
            time.sleep(random.uniform(0.01, 0.1))

    def _damaged(self, reason: str) -> InputError:
        return InputError(
            f"The database {self.path} is damaged or unreadable ({reason}). It was left as it is. "
            "Restore it from a backup, move it away, or name another file with --db."
        )


def build_empty(path: Path) -> None:
    with duckdb.connect(path, config=dict(CONFIG)) as connection:
        schema.migrate(connection)
        connection.execute("CHECKPOINT")


@contextlib.contextmanager
def _guarded_log(path: Path) -> Iterator[None]:
    """Give the write-ahead log the database's permissions. DuckDB would let everyone read it."""
    log = Path(f"{path.resolve()}.wal")
    with contextlib.suppress(OSError):  # It is there already, or DuckDB will tell what is wrong.
        log.touch(path.stat().st_mode & 0o666, exist_ok=False)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            if not log.stat().st_size:  # DuckDB removes only a log that it wrote to.
                log.unlink()


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    """DuckDB wraps Ctrl-C in an error of its own, which callers would take for a fault."""
    try:
        yield
    except (RuntimeError, duckdb.Error) as error:
        if _INTERRUPTED.search(str(error)):
            raise KeyboardInterrupt from None
        raise


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")
