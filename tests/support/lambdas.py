"""Lambda on loopback: a built function under the real awslambdaric, behind the Runtime API."""

import json
import queue
import subprocess
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from infra.aws.template import ROOT
from tests.support.stack import ACCOUNT, REGION

PYTHON = ROOT / ".venv-tools/python3.13/bin/python"
_RUNTIME_CLIENT = ROOT / ".venv-tools/awslambdaric"
NATIVE_BUILD, ARM_BUILD = ROOT / ".aws-sam/native", ROOT / ".aws-sam/build"


class Instance:
    """One execution environment. Beyond Python itself, it sees `task` and the runtime client."""

    def __init__(self, task, handler, name, environment, log):
        self.name = name
        self.ready = threading.Event()
        """Set when init is over."""
        self._events, self._reply = queue.SimpleQueue(), None
        self._server = serve(self._answer)
        given_by_lambda = {
            "AWS_LAMBDA_RUNTIME_API": f"127.0.0.1:{self._server.server_port}",
            "AWS_LAMBDA_FUNCTION_NAME": name,
            "AWS_LAMBDA_FUNCTION_VERSION": "$LATEST",
            "AWS_REGION": REGION,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_EC2_METADATA_DISABLED": "true",
            "LAMBDA_TASK_ROOT": str(task),
            "PYTHONPATH": str(_RUNTIME_CLIENT),
            "HOME": str(log.parent),
            "LANG": "C.UTF-8",
            "TZ": ":UTC",
        }
        with log.open("a") as out:
            self.process = subprocess.Popen(
                [PYTHON, "-S", "-B", "-u", "-m", "awslambdaric", handler],
                cwd=task,
                env=environment | given_by_lambda,
                stdout=out,
                stderr=out,
            )

    def invoke(self, event, seconds):
        """A future of the handler's reply."""
        self._reply = Future()
        self._events.put((event, seconds))
        return self._reply

    def stop(self):
        self.process.kill()
        self.process.wait()
        self._events.put((None, 0))
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, body):
        if path.endswith("/invocation/next"):
            self.ready.set()
            event, seconds = self._events.get()
            arn = f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:{self.name}"
            return (
                200,
                event,
                {
                    "Lambda-Runtime-Aws-Request-Id": f"request-{time.monotonic_ns()}",
                    "Lambda-Runtime-Deadline-Ms": round((time.time() + seconds) * 1000),
                    "Lambda-Runtime-Invoked-Function-Arn": arn,
                },
            )
        if path.endswith("/response"):
            self._reply.set_result(json.loads(body))
        else:
            self._reply.set_exception(RuntimeError(f"{self.name} failed: {body.decode()}"))
        return 202, {}, {}


def serve(answer):
    """A server that replies with `answer(path, body)`: a status, JSON and headers."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self):
            with suppress(ConnectionError):
                super().handle()

        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, reply, headers = answer(self.path, body)
            data = json.dumps(reply).encode()
            self.send_response(status)
            usual = {"Content-Type": "application/json", "Content-Length": len(data)}
            for name, value in (usual | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    return server
