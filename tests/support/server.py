"""A real `routines serve` process."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from tests.support.api import ADMIN_TOKEN, Api

ROUTINES = str(Path(sys.executable).with_name("routines"))


def eventually(look, seconds=30):
    """The first true value that `look` gives."""
    give_up = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < give_up, f"Still {found!r} after {seconds} s"
        time.sleep(0.05)
    return found


class Server:
    """Keeps its data and its port when started again."""

    def __init__(self, folder):
        self.data, self.log = folder / "data", folder / "serve.log"
        self.process, self.port = None, 0

    def start(self, *arguments, **environment):
        address = self.data / "url"
        address.unlink(missing_ok=True)
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [ROUTINES, "serve", "--port", str(self.port), "--data", self.data, *arguments],
                env=os.environ | {"ROUTINES_TOKEN": ADMIN_TOKEN} | environment,
                stdout=log,
                stderr=log,
            )

        def listening():
            assert self.process.poll() is None, self.log.read_text()
            return address.exists() and address.read_text()

        self.url = eventually(listening, 60)
        self.port = int(self.url.rpartition(":")[2])
        self.api = Api(self.url)
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(30)

    def kill(self):
        if self.process:
            self.stop(signal.SIGKILL)
