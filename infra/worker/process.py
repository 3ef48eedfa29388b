"""One run of the user's command. No shell ever sees the message."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO, cast

MOST_OUTPUT_BYTES = 256 * 1024
_MOST_ERROR_BYTES = 2048
_SECONDS_TO_STOP = 5
_SECONDS_TO_DRAIN = 2
"""Something that the command left running may hold its output open for ever."""


class Process:
    """Keeps the start of its output and the end of its errors, which it also passes on."""

    def __init__(
        self, command: Sequence[str], message: str, environment: Mapping[str, str]
    ) -> None:
        self.output = bytearray()
        self.errors = b""
        # In a group of its own, so that stopping it stops all that it started.
        self._child = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
        _started(self._feed, message.encode())
        self._readers = [
            _started(_read, self._child.stdout, self._keep_output),
            _started(_read, self._child.stderr, self._keep_errors),
        ]

    def ended_within(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(seconds)
        return self._child.returncode is not None

    def stop(self) -> None:
        self._signal(signal.SIGTERM)
        self.ended_within(_SECONDS_TO_STOP)
        self._signal(signal.SIGKILL)

    def exit_status(self) -> int:
        status = self._child.wait()
        for reader in self._readers:
            reader.join(_SECONDS_TO_DRAIN)
        return status

    def _signal(self, number: int) -> None:
        # macOS answers EPERM for a group that has only ended processes.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, number)

    def _feed(self, message: bytes) -> None:
        with suppress(BrokenPipeError), cast("IO[bytes]", self._child.stdin) as stdin:
            stdin.write(message + b"\n")

    def _keep_output(self, chunk: bytes) -> None:
        self.output += chunk[: MOST_OUTPUT_BYTES - len(self.output)]

    def _keep_errors(self, chunk: bytes) -> None:
        self.errors = (self.errors + chunk)[-_MOST_ERROR_BYTES:]
        with suppress(OSError):
            os.write(sys.stderr.fileno(), chunk)


def _read(pipe: IO[bytes], keep: Callable[[bytes], None]) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), 65_536):
            keep(chunk)


def _started(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
