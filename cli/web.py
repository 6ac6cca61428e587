"""`pivotmt web`."""

from functools import partial
from typing import Annotated

from cyclopts import Parameter

from ..web.server import serve
from .options import Options, given, with_settings


@with_settings("web")
def command(
    *,
    host: str = "127.0.0.1",
    port: int = 5000,
    no_key: Annotated[bool, Parameter(negative=(), show_default=False)] = False,
    options: Options = None,
) -> None:
    """Serve translations over HTTP, and pages to translate and review, until Ctrl-C or SIGTERM.

    Parameters
    ----------
    host
        The address to listen on. With 0.0.0.0, other machines can connect.
    port
        0 takes any free one.
    no_key
        Ask for no key. Only on loopback. Otherwise it is PIVOTMT_API_KEY, or is made and printed.
    """
    serve(given(options), host, port, not no_key, partial(print, flush=True))
