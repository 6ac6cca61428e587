"""How a route gets the service, reads its fields, checks the key, and sees its client leave."""

import asyncio
import contextlib
import secrets
from collections.abc import Iterator
from typing import Annotated, Any
from urllib.parse import parse_qsl

from anyio import CancelScope
from fastapi import Depends, HTTPException, Request
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from ..core.errors import InputError
from . import limits
from .service import Service

NO_KEY = "This service needs its key, which `pivotmt web` printed or PIVOTMT_API_KEY holds."


async def _service(request: Request) -> Service:
    return request.app.state.service


Served = Annotated[Service, Depends(_service)]


def _check_key(request: Request, field: object = None, missing_status: int = 403) -> None:
    """The key follows any scheme in `Authorization`, or else is an API's own `field`."""
    if (key := request.app.state.service.key) is None:
        return
    sent = request.headers.get("authorization", "").partition(" ")[2].strip()
    given = [one for one in (sent, field) if one and isinstance(one, str)]
    if not given:
        raise HTTPException(missing_status, NO_KEY)
    if not any(secrets.compare_digest(one.encode(), key.encode()) for one in given):
        raise HTTPException(403, "The key is wrong.")


async def _require_key(request: Request) -> None:
    _check_key(request)


KEYED = Depends(_require_key)


async def keyed_fields(request: Request, key: str, missing_status: int = 403) -> dict[str, Any]:
    """The request's fields, of which the one named `key` may hold the service's key."""
    fields = await _read_fields(request)
    _check_key(request, fields.get(key), missing_status)
    return fields


async def _read_fields(request: Request) -> dict[str, Any]:
    """Clients send fields as JSON, as a form or in the query. A repeated one becomes a list."""
    pairs: list[tuple[str, Any]] = list(request.query_params.multi_items())
    kind, body = request.headers.get("content-type", "").lower(), {}
    if "urlencoded" in kind:
        # Starlette would read letters that are not escaped, as `curl -d` sends them, as Latin-1.
        try:
            pairs += parse_qsl((await request.body()).decode(), True, errors="strict")
        except UnicodeDecodeError:
            raise InputError("The form is not valid UTF-8.") from None
    elif "multipart" in kind:
        form = await request.form(max_files=1, max_fields=2 * limits.TEXTS)
        pairs += form.multi_items()
    elif content := await request.body():
        try:
            body = from_json(content.removeprefix(b"\xef\xbb\xbf"))
        except ValueError as error:
            raise InputError(f"The body is not valid JSON: {error}.") from None
        if not isinstance(body, dict):
            raise InputError("The body must be a JSON object.")
    lists: dict[str, list[Any]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    fields = {name: own if len(own) > 1 else own[0] for name, own in lists.items()} | body
    return {name: value for name, value in fields.items() if value is not None}


@contextlib.contextmanager
def while_connected(request: Request) -> Iterator[None]:
    """Give up the block's work if the client leaves. The request must have been read."""

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        scope.cancel()

    with CancelScope() as scope:
        watching = asyncio.create_task(watch())
        try:
            yield
        finally:
            watching.cancel()
    if scope.cancelled_caught:
        raise ClientDisconnect
