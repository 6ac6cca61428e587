"""Work that a process does once, such as loading a model. No row is charged for its time."""

import contextlib
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Startup:
    """What starting up took inside one `measuring` block."""

    announce: Callable[[str], None]
    seconds: float = 0.0


_startup: ContextVar[Startup | None] = ContextVar("startup", default=None)


@contextlib.contextmanager
def measuring(announce: Callable[[str], None] = lambda message: None) -> Iterator[Startup]:
    token = _startup.set(startup := Startup(announce))
    try:
        yield startup
    finally:
        _startup.reset(token)


@contextlib.contextmanager
def starting(what: str | None = None) -> Iterator[None]:
    """The block imports, loads, connects or waits for its turn. `what` names it in the log."""
    startup = _startup.get() or Startup(lambda message: None)
    began, before = time.perf_counter(), startup.seconds
    if what:
        startup.announce(f"Loading {what}.")
    try:
        yield
    finally:
        startup.seconds = before + time.perf_counter() - began  # Inner blocks count once.
    if what:
        startup.announce(f"Loaded {what} in {startup.seconds - before:.1f} s.")


def started_elsewhere(seconds: float) -> None:
    """A worker in another process spent this long starting up."""
    if startup := _startup.get():
        startup.seconds += seconds
