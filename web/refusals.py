"""Errors as replies, each in the form of the API that was called."""

import logging
import traceback
from collections.abc import Mapping

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from ..core.errors import InputError, PivotmtError
from ..storage.written_files import printable
from .limits import TooLarge

EXPECTED = (HTTPException, RequestValidationError, ValidationError, PivotmtError)

logger = logging.getLogger("pivotmt")


async def reply_to_error(request: Request, error: Exception) -> JSONResponse:
    is_deepl = request.url.path.startswith("/v2/")
    headers: Mapping[str, str] | None = None
    match error:
        case HTTPException():
            status, message, headers = error.status_code, error.detail, error.headers
        case RequestValidationError() | ValidationError():
            status, message = 400, _first_problem(error)
        case InputError():
            status, message = 413 if is_deepl and isinstance(error, TooLarge) else 400, str(error)
        case PivotmtError():
            status, message = 500, str(error)
            logger.error("A request failed. Its reply says why.")
        case _:
            status, message = 500, "The service met a fault. Its log says where."
            # An exception's own message may quote the text, so only its place is logged.
            frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
            logger.error(f"A request failed with {type(error).__name__}:\n{frames}")
    return JSONResponse({"message" if is_deepl else "error": printable(message)}, status, headers)


def _first_problem(error: RequestValidationError | ValidationError) -> str:
    problem = error.errors()[0]
    name = next((part for part in problem["loc"] if part not in ("body", "query")), "the body")
    if problem["type"] == "missing":
        return f"The request lacks `{name}`."
    return f"Bad value for `{name}`: {problem['msg'].removeprefix('Value error, ')}."
