"""What can be known about a server without importing the SDK."""

import os

from ...core.errors import InputError
from ...core.records import Failure

OPENAI_URL = "https://api.openai.com/v1"


class Unavailable(Failure):
    """The server could not answer. A plain Failure means that it rejected this one request."""


def read_key(variable: str | None) -> str | None:
    key = os.environ.get(variable, "").strip() if variable else ""
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has. Set it again.")
    return key or None
