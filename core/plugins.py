"""A user's own ranker or strategy, given as a Python object."""

import secrets
from typing import Any

from pydantic import ValidatorFunctionWrapHandler, WrapValidator


class Own(str):
    """The name under which a user's object stands in the settings. It carries the object.

    Nothing tells whether such an object has changed. So its name is new each time, which keeps
    a file that it translated from counting as up to date, and its results are not cached.
    """

    value: Any

    def __new__(cls, value: Any) -> "Own":
        own = super().__new__(cls, f"{type(value).__name__} {secrets.token_hex(4)}")
        own.value = value
        return own


def name_or_object(method: str) -> WrapValidator:
    """The check of a setting that takes a name, or an object that has `method`."""

    def validate(value: Any, as_text: ValidatorFunctionWrapHandler) -> str:
        if isinstance(value, str | bytes):
            return value if isinstance(value, Own) else as_text(value)
        if isinstance(value, type) or not callable(getattr(value, method, None)):
            raise ValueError(f"give a name, FILE.py:CLASS, or an object with a method `{method}`")
        return Own(value)

    return WrapValidator(validate)
