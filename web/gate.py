"""What every request passes first: where it comes from, and how large it is."""

import asyncio
import ipaddress
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from . import limits
from .refusals import reply_to_error

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Gate:
    def __init__(self, app: ASGIApp, has_key: bool) -> None:
        self._app, self._has_key = app, has_key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, received, has_more = Request(scope), 0, True
        limit = limits.FILE_BYTES if scope["path"] == "/translate_file" else limits.BODY_BYTES

        async def receive_within_limit() -> Message:
            nonlocal received, has_more
            try:
                async with asyncio.timeout(limits.SILENT_SECONDS if has_more else None):
                    message = await receive()
            except TimeoutError:
                closing = {"Connection": "close"}
                raise HTTPException(408, "The rest of the request never came.", closing) from None
            has_more = message.get("more_body", False)
            received += len(message.get("body", b""))
            limits.check_size("The request", received, limit, "bytes")
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            self._check_origin(request)
            stated = int(request.headers.get("content-length", 0))
            limits.check_size("The request", stated, limit, "bytes")
            await self._app(scope, receive_within_limit, send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            reply = await reply_to_error(request, error)
            await reply(scope, receive, send_with_headers)

    def _check_origin(self, request: Request) -> None:
        if _is_from_another_site(request):
            raise HTTPException(403, "Other sites' pages may not use this service.")
        # A site can point its own name at this machine, and then counts as the same origin.
        if not self._has_key and not is_loopback(request.url.hostname or ""):
            raise HTTPException(403, "Without a key, the service answers only as localhost.")


def _is_from_another_site(request: Request) -> bool:
    """Browsers say so in headers that a page cannot set. Other programs send neither header."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        opens_a_page = is_link and not request.url.path.startswith("/v2/")
        return site not in ("same-origin", "none") and not opens_a_page
    return "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")
