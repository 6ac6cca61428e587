"""An OpenAI-compatible server on loopback, for injecting faults."""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    body: dict
    key: str
    time: float

    @property
    def prompt(self):
        return self.body["messages"][0]["content"]

    @property
    def source(self):
        return re.search(r"(?:sentence|Source): (.*)", self.prompt)[1]


@dataclass
class Answer:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    drip: float = 0.0
    """Seconds between the body's bytes."""
    header_drip: float = 0.0
    """Seconds between headers, of which ninety more are then sent."""


def completion(text, finish_reason="stop", tokens=(70, 30), delay=0.0):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}
    return Answer({"model": "chat-1", "choices": [choice], "usage": usage}, delay=delay)


def error(status, message="Something went wrong.", headers=None, **details):
    return Answer({"error": {"message": message, **details}}, status, headers or {})


def polite(request):
    """The first candidate with a mark of its own, wrapped as chat models like to."""
    first = re.search(r"candidate 1: (.*)", request.prompt)
    return completion(f"Sure! Here is the translation:\n\n{first[1] if first else 'A dog'} (ok)")


class ChatServer(ThreadingHTTPServer):
    """`answer` maps a Request to an Answer; `requests` keeps all that arrived."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = polite
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that has timed out is gone by the time it is answered."""

    def take_requests(self):
        taken, self.requests = self.requests, []
        return taken


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        key = self.headers["Authorization"].removeprefix("Bearer ")
        request = Request(body, key, time.monotonic())
        self.server.requests.append(request)
        answer = self.server.answer(request)
        time.sleep(answer.delay)
        text = answer.body if isinstance(answer.body, str) else json.dumps(answer.body)
        self.send_response(answer.status)
        for name, value in {"Content-Type": "application/json", **answer.headers}.items():
            self.send_header(name, value)
        for _ in range(90 if answer.header_drip else 0):
            self.send_header("X-Padding", "1")
            self.flush_headers()
            time.sleep(answer.header_drip)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        for part in map(str.encode, text if answer.drip else [text]):
            self.wfile.write(part)
            time.sleep(answer.drip)

    def log_message(self, *arguments):
        pass
