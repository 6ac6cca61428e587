"""A Hugging Face hub on loopback, with repositories of data sets that can be read and written."""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

_ADDRESS = re.compile(r"(?:/api)?/datasets/([^/]+/[^/]+)(?:/(\w[\w-]*)/[^/]+/?(.*))?")


class DataSetHub(ThreadingHTTPServer):
    """`repositories` holds each one's files by their paths. Every revision has the same files."""

    request_queue_size = 64

    def __init__(self, repositories):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories, self.is_gated = repositories, False

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        if url.path == "/api/validate-yaml":
            return self._send({})
        found = _ADDRESS.fullmatch(url.path)
        if not found or found[1] not in self.server.repositories:
            return self._send({}, 404, "RepoNotFound")
        files, action, path = self.server.repositories[found[1]], found[2], unquote(found[3] or "")
        if action == "tree":
            entries = _entries(files, path, "recursive=true" in url.query.lower())
            self._send(*([{}, 404] if path and not entries else [entries]))
        elif action == "paths-info":
            [path] = parse_qs(body.decode())["paths"]
            self._send([one for one in _entries(files, "", True) if one["path"] == path])
        elif action == "resolve" and self.server.is_gated:
            self._send({}, 403)
        elif action == "resolve" and path in files:
            start, _, last = self.headers.get("Range", "bytes=0-")[6:].partition("-")
            self._send(files[path][int(start) : int(last) + 1 if last else None])
        elif action == "resolve":
            self._send({}, 404)
        elif action == "preupload":
            how = {"uploadMode": "regular", "shouldIgnore": False}
            self._send({"files": [one | how for one in json.loads(body)["files"]]})
        elif action == "commit":
            _commit(files, map(json.loads, body.splitlines()))
            commit = f"{self.server.url}/datasets/{found[1]}/commit/0"
            self._send({"commitUrl": commit, "commitOid": "0"})
        else:
            self._send({"id": found[1], "sha": "ab" * 20})

    do_POST = do_GET

    def _send(self, content, status=200, error="EntryNotFound"):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if status == 404:
            self.send_header("X-Error-Code", error)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def _entries(files, folder, is_recursive):
    entries = {}
    for path, content in list(files.items()):
        parts, depth = path.split("/"), len(folder.split("/")) if folder else 0
        if "/".join(parts[:depth]) == folder:
            for end in range(depth + 1, len(parts) + 1)[: None if is_recursive else 1]:
                entries["/".join(parts[:end])] = {
                    "type": "file" if end == len(parts) else "directory",
                    "size": len(content),
                    "oid": hashlib.sha1(content).hexdigest(),
                }
    return [entry | {"path": path} for path, entry in entries.items()]


def _commit(files, steps):
    for step in steps:
        if step["key"] == "file":
            files[step["value"]["path"]] = base64.b64decode(step["value"]["content"])
        elif step["key"] == "deletedFile":
            del files[step["value"]["path"]]
