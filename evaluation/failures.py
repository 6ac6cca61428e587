"""What went wrong in parts of an evaluation, while the other parts went on."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import PivotmtError

logger = logging.getLogger("pivotmt")


class Failures:
    def __init__(self) -> None:
        self.messages: list[str] = []
        self.first: Exception | None = None
        self._causes: Counter[tuple[str | None, str]] = Counter()

    @contextmanager
    def isolating(self, direction: str, system: str | None = None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            logger.debug("A part of the evaluation failed.", exc_info=True)
            cause = str(error) if isinstance(error, PivotmtError) else repr(error)
            self.messages.append(f"{f'{system} on ' if system else ''}{direction}: {cause}")
            self.first = self.first or error
            self._causes[system, cause] += 1

    def is_hopeless(self, system: str) -> bool:
        """The same error in two directions, such as a refused key, is not a direction's fault."""
        return any(name == system and count > 1 for (name, _), count in self._causes.items())

    def skip(self, direction: str, system: str) -> None:
        self.messages.append(f"{system} on {direction}: not tried, after the same error twice.")
