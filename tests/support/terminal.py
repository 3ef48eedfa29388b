"""The `routines` command, run in this process against a `World`."""

import io
import json
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from urllib3 import HTTPResponse, PoolManager

from infra.cli import following
from infra.cli.main import main

_MOST_REQUEST, _MOST_REPLY = 256 * 1024, 6 * 1024 * 1024


class Ended(NamedTuple):
    code: int
    out: str
    err: str


class _Stream(io.TextIOWrapper):
    def __init__(self, text="", *, tty=False):
        super().__init__(io.BytesIO(text.encode()), encoding="utf-8", write_through=True)
        self._tty = tty

    def isatty(self):
        return self._tty

    @property
    def text(self):
        return self.buffer.getvalue().decode()


class Terminal:
    """While a command waits, the world's time passes."""

    def __init__(self, world, monkeypatch):
        self.world, self.api, self._monkeypatch = world, world.api, monkeypatch
        self.on_pause = lambda seconds: world.run_for(seconds=seconds)

    def run(self, line, *more, typed=None, piped="", width=None):
        """With `typed`, a person is there to answer. With a `width`, output is to a terminal."""
        out, err, code = _Stream(tty=bool(width)), _Stream(), 0
        with self._monkeypatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
            patch.setattr(sys, "argv", ["routines", *shlex.split(line), *map(str, more)])
            patch.setattr(sys, "stdin", _Stream(typed or piped, tty=typed is not None))
            patch.setattr(
                PoolManager, "request", lambda _, *given, **named: self._send(*given, **named)
            )
            patch.setattr(following, "pause", self._pause)
            patch.setenv("ROUTINES_URL", self.api.url)
            patch.setenv("ROUTINES_TOKEN", self.api.token)
            patch.setenv("COLUMNS", str(width or 80))
            patch.setenv("TERM", "xterm")
            try:
                main()
            except SystemExit as leaving:
                code = leaving.code or 0
        if isinstance(code, str):
            return Ended(1, out.text, f"{err.text}{code}\n")
        return Ended(int(code), out.text, err.text)

    def ok(self, line, *more, **how):
        ended = self.run(line, *more, **how)
        assert ended.code == 0, ended
        return ended.out

    def json(self, line, *more, **how):
        return json.loads(self.ok(line, *more, "--json", **how))

    def refused(self, line, *more, **how):
        ended = self.run(line, *more, **how)
        assert ended.code == 1, ended
        return ended.err

    def _pause(self, seconds):
        with redirect_stdout(io.StringIO()):  # The functions print their metrics.
            self.on_pause(seconds)

    def _send(self, method, url, body, headers):
        assert len(body or "") <= _MOST_REQUEST
        path = url.removeprefix(self.api.url)
        with redirect_stdout(io.StringIO()):
            reply = self.api.request(method, path, data=body, headers=headers)
        assert len(json.dumps(reply.text)) <= _MOST_REPLY
        return HTTPResponse(reply.content, status=reply.status_code)
