"""Starting and stopping the service."""

import contextlib
import contextvars
import logging
import os
import secrets
import socket
from collections.abc import Callable

import uvicorn

from ..core.errors import InputError
from ..core.records import Json
from .app import build_app
from .gate import is_loopback
from .service import Service
from .settings import service_settings

KEY_VARIABLE = "PIVOTMT_API_KEY"


def serve(
    flags: Json, host: str, port: int, has_key: bool, announce: Callable[[str], None]
) -> None:
    """Serve until Ctrl-C or SIGTERM, and then finish the requests that are in flight."""
    if not (has_key or is_loopback(host)):
        raise InputError(f"Other machines can reach {host}, so --no-key is refused. Drop one.")
    settings = service_settings(flags)
    chosen = os.environ.get(KEY_VARIABLE, "").strip()
    key = (chosen or secrets.token_urlsafe(24)) if has_key else None

    def run(listener: socket.socket) -> None:
        service = Service(settings, key)
        # The server passes the signal on once it has stopped, which is no error here.
        with service.translator, contextlib.suppress(KeyboardInterrupt):
            announce(_greeting(address_of(listener), key, is_secret=bool(chosen)))
            if settings.config and not flags.get("config"):
                announce(f"The settings are those of {settings.config}.")
            build_server(service).run([listener])

    with listen(host, port) as listener:
        # An empty context keeps the requests from drawing the terminal's progress bar.
        contextvars.Context().run(run, listener)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {getattr(error, 'strerror', None) or error}. "
            "Choose another with --host or --port."
        ) from None
    # Otherwise a reply's body waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host) or str(host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def build_server(service: Service) -> uvicorn.Server:
    # There is no log of requests, since some clients put the key and the text in the address.
    logging.getLogger("uvicorn.access").disabled = True
    config = uvicorn.Config(
        build_app(service),
        access_log=False,
        log_config=None,
        lifespan="off",
        ws="none",
        server_header=False,
    )
    return uvicorn.Server(config)


def _greeting(address: str, key: str | None, is_secret: bool) -> str:
    """A key that the user has set lasts, so it is never printed."""
    if key is None:
        return f"Serving at {address}/ without a key. Ctrl-C stops."
    if is_secret:
        return f"Serving at {address}/ with the key in {KEY_VARIABLE}. Ctrl-C stops."
    return (
        f"Serving at {address}/#key={key}\n"
        f"Programs use {address} with the key {key}\n"
        f"Set {KEY_VARIABLE} to keep one key between starts. Ctrl-C stops."
    )
