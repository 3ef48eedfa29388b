"""A real HTTP server on loopback, standing for an agent, a hook or a channel."""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    path: str
    headers: dict
    body: bytes
    connection: BaseHTTPRequestHandler

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def data(self):
        return self.json["data"]


@dataclass
class Answer:
    """A body that is not text or bytes goes as JSON."""

    status: int = 200
    body: object = "Done."
    headers: dict = field(default_factory=dict)


HANG_UP = Answer(0)


class Endpoint:
    """Gives the answers queued by `will`, then `usual`. Each may be a function of the call."""

    def __init__(self):
        self.calls = []
        self.usual = Answer()
        self.closing = threading.Event()
        """What a stalling answer should wait on."""
        self._answers = deque()
        self._arrived = threading.Condition()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def runner(self, **options):
        return {"kind": "webhook", "url": f"{self.url}/wake", **options}

    def will(self, *answers):
        self._answers.extend(answers)

    def wait_for(self, count=1, seconds=30):
        with self._arrived:
            assert self._arrived.wait_for(lambda: len(self.calls) >= count, seconds), self.calls
        return self.calls[count - 1]

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, call):
        with self._arrived:
            self.calls.append(call)
            answer = self._answers.popleft() if self._answers else self.usual
            self._arrived.notify_all()
        return answer(call) if callable(answer) else answer


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with suppress(ConnectionError):
            answer = self.server.endpoint.answer(Call(self.path, headers, body, self))
            if answer and answer is not HANG_UP:
                self._send(answer)

    def _send(self, answer):
        plain = isinstance(answer.body, str | bytes)
        body = answer.body if plain else json.dumps(answer.body)
        data = body.encode() if isinstance(body, str) else body
        kind = "text/plain; charset=utf-8" if plain else "application/json"
        self.send_response(answer.status)
        usual = {"Content-Type": kind, "Content-Length": len(data)}
        for name, value in (usual | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
