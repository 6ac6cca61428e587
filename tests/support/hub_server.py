"""A Hugging Face hub on loopback, whose downloads can be made to fail."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "ab" * 20


class HubServer(ThreadingHTTPServer):
    """Serves `files` as every model. `faults` gives a file's name one of FAULTS."""

    FAULTS = ("cut", "refused", "gone")

    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.requests, self.is_down = files, {}, [], False

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client may be killed in mid-download."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.requests.append(path)
        if hub.is_down:
            return
        if path.startswith("/api/models/"):
            return self._send(json.dumps(self._listing(path)).encode())
        name = path.partition("/resolve/")[2].partition("/")[2]
        fault, is_get = hub.faults.get(name), self.command == "GET"
        if name not in hub.files or fault == "gone":
            return self.send_error(404)
        if fault == "refused" and is_get:
            return self.send_error(400)
        start = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
        etag = f'"{_hash(hub.files[name])}"'
        self._send(hub.files[name][start:], 206 if start else 200, etag, cut=fault == "cut")

    do_HEAD = do_GET

    def _listing(self, path):
        files = self.server.files.items()
        if "/tree/" in path:
            return [{"type": "file", "path": n, "size": len(c), "oid": _hash(c)} for n, c in files]
        siblings = [{"rfilename": name, "size": len(content)} for name, content in files]
        return {"id": "/".join(path.split("/")[3:5]), "sha": COMMIT, "siblings": siblings}

    def _send(self, body, status=200, etag='"0"', cut=False):
        self.send_response(status)
        for name, value in [
            ("Content-Length", len(body)),
            ("ETag", etag),
            ("X-Repo-Commit", COMMIT),
        ]:
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":  # A resumed download gets no further either.
            self.wfile.write(body[: len(body) // 2 * (status == 200)] if cut else body)

    def log_message(self, *arguments):
        pass


def _hash(content):
    return hashlib.sha1(content).hexdigest()


def point_client_at(url, cache, set_attribute=setattr):
    """The client reads its variables when it is imported, so its constants must be replaced."""
    from huggingface_hub import constants, file_download

    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    set_attribute(constants, "ENDPOINT", url)
    set_attribute(constants, "HF_HUB_CACHE", str(cache))
    set_attribute(constants, "HF_HUB_OFFLINE", False)
    set_attribute(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    set_attribute(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    for module in (constants, file_download):
        if hasattr(module, "HUGGINGFACE_CO_URL_TEMPLATE"):
            set_attribute(module, "HUGGINGFACE_CO_URL_TEMPLATE", template)
