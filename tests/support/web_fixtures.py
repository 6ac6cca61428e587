"""The service of `pivotmt web` on a free port of this machine, in a thread or as a process."""

import contextlib
import re
import threading
from types import SimpleNamespace

import processes
import pytest

KEY = "key-of-the-tests"


@pytest.fixture
def serve(request):
    """Start a server with a `Translator`'s keywords. The model is `tiny` unless one is named."""
    import httpx

    from pivotmt.web.server import address_of, build_server, listen
    from pivotmt.web.service import Service
    from pivotmt.web.settings import service_settings

    def start(key=KEY, **settings):
        if "model" not in settings:
            settings["model"] = request.getfixturevalue("tiny")
        service = Service(service_settings({"precision": "fp32"} | settings), key)
        listener = stack.enter_context(listen("127.0.0.1", 0))
        server, url = build_server(service), address_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        stack.callback(thread.join, processes.PATIENCE)
        stack.callback(setattr, server, "should_exit", True)
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        client = httpx.Client(
            base_url=url, headers=headers, timeout=processes.PATIENCE, trust_env=False
        )
        return SimpleNamespace(
            url=url,
            address=f"{url}/#key={key}" if key else f"{url}/",
            key=key,
            service=service,
            client=stack.enter_context(client),
        )

    with contextlib.ExitStack() as stack:
        yield start


def start_web(*arguments, **options):
    """A real process, which the caller must stop, and the address that it printed."""
    process = processes.start("web", "--port", 0, *arguments, **options)
    found = re.search(r"http://\S+", process.stdout.readline())
    assert found, processes.finish(process).stderr
    return process, found[0]
