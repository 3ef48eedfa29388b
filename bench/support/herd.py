"""Making many schedules fall due in one second, and seeing when their calls arrive. Linux only."""

import math
import os
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.support.figures import percentile
from bench.support.sink import Sink
from infra.aws.template import ROOT

ROUNDS = int(os.environ.get("ROUNDS") or 3)
_LEAD_SECONDS = 4
_TRIES = 4
_PATIENCE_SECONDS = 15
"""So long a silence means that the rest are lost."""


@dataclass(frozen=True)
class Arrived:
    late: dict
    """Milliseconds from the due time to each schedule's first call, by its number."""
    lost: int
    doubled: int
    megabytes: float = 0
    cpu_seconds: float = 0

    def ms(self, percent):
        """A call that never came is infinitely late."""
        return percentile([*self.late.values(), *[math.inf] * self.lost], percent)


@contextmanager
def data_folder():
    """On the repository's disk, since /tmp may be memory, where a flush costs nothing."""
    with TemporaryDirectory(dir=ROOT / ".venv-tools") as folder:
        yield Path(folder)


def herd(kind, count, *, hold=0.0):
    """On a new contender of this kind, with agents that answer after `hold` seconds."""
    allowance = kind.seconds_a_schedule
    for _ in range(_TRIES):
        with data_folder() as folder, Sink(hold) as sink, closing(kind(folder)) as contender:
            contender.start()
            if arrived := herd_on(contender, sink, count, allowance=allowance):
                return arrived
        allowance *= 2
    raise TimeoutError(f"{kind.name} did not make its schedules in time. Is the machine busy?")


def herd_on(contender, sink, count, *, allowance=0.0):
    """None if making the schedules took more than `allowance` seconds for each."""
    began = time.time()
    contender.prepare(sink.url, count)
    # A routine takes about twice as long to make as its agent.
    making = max(count * allowance, 2.5 * (time.time() - began))
    sink.arrivals.clear()
    due = math.ceil(time.time() + _LEAD_SECONDS + count / 1000 + making)
    contender.schedule(due)
    if due - time.time() < _LEAD_SECONDS / 2:
        return None
    cpu_before = cpu_seconds(contender.pid)
    time.sleep(due - time.time() - 0.5)
    wait_for(sink, count)
    time.sleep(1 + count / 2000)
    late = lateness(sink, contender.schedule_in, due)
    cpu = cpu_seconds(contender.pid) - cpu_before
    return Arrived(
        late, count - len(late), len(sink.arrivals) - len(late), _peak(contender.pid), cpu
    )


def wait_for(sink, count):
    seen, give_up = -1, math.inf
    while len(sink.arrivals) < count and time.monotonic() < give_up:
        if seen < len(sink.arrivals):
            seen, give_up = len(sink.arrivals), time.monotonic() + _PATIENCE_SECONDS
        time.sleep(0.1)


def lateness(sink, schedule_in, due):
    return {schedule_in(body): (at - due) * 1000 for at, _, body in reversed(sink.arrivals)}


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _peak(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
