"""Many processes and their threads in one thread, on virtual time, in an order that a seed fixes.

Each thread is a greenlet, and gives way only when it sleeps.
"""

import asyncio
import heapq
import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from greenlet import getcurrent, greenlet

from tests.support.crashes import Crash


@dataclass(eq=False)
class Process:
    name: str
    skew: float = 0
    """How far its clock is ahead."""
    dies_at: float = math.inf
    hindered: bool = False
    """Whether it was frozen, or cut off from the table for longer than a moment."""


class _Thread(greenlet):
    turn = 0
    """Counts its sleeps, so that an alarm for an earlier one is ignored."""


class Scheduler:
    def __init__(self):
        self.now = 0.0
        self._alarms = []
        self._order = count()
        self._hub = getcurrent()

    @property
    def process(self):
        return getcurrent().process

    @property
    def dead(self):
        return self.now >= self.process.dies_at

    def spawn(self, work, process=None, after=0.0):
        """Without a process, it is part of the outside world, which never crashes."""

        def run():
            with suppress(Crash):
                work()

        thread = _Thread(run, self._hub)
        thread.process = process or Process("outside")
        self.wake(thread, after)

    def inside(self, process, work):
        """The result of `work` done as that process, or None if it crashed."""
        thread = getcurrent()
        caller, thread.process = thread.process, process
        try:
            return work()
        except Crash:
            return None
        finally:
            thread.process = caller

    def run(self):
        while self._alarms:
            at, _, thread, turn = heapq.heappop(self._alarms)
            if turn == thread.turn:
                self.now = at
                thread.switch()

    def wake(self, thread, after=0.0):
        heapq.heappush(self._alarms, (self.now + after, next(self._order), thread, thread.turn))

    def sleep(self, seconds):
        """A process that has died meanwhile gets no further."""
        self.stop_if_dead()
        self.park(seconds)
        self.stop_if_dead()

    def park(self, seconds):
        """Until woken, or for at most this long."""
        thread = getcurrent()
        if seconds is not None:
            if not self._alarms or self.now + seconds < self._alarms[0][0]:
                self.now += seconds
                return
            self.wake(thread, seconds)
        loop = asyncio._get_running_loop()
        asyncio._set_running_loop(None)
        self._hub.switch()
        asyncio._set_running_loop(loop)
        thread.turn += 1

    def crash(self):
        self.process.dies_at = self.now
        raise Crash

    def stop_if_dead(self):
        if self.dead:
            raise Crash

    def run_coroutine(self, coroutine):
        """In place of `asyncio.run`."""
        loop = _Loop(self)
        try:
            return loop.run_until_complete(coroutine)
        except asyncio.CancelledError:
            raise Crash from None
        finally:
            while left := asyncio.all_tasks(loop):
                for task in left:
                    task.cancel()
                loop.run_until_complete(asyncio.wait(left))
            loop.close()


class _Loop(asyncio.BaseEventLoop):
    """Waits on the scheduler where a real loop waits on its sockets."""

    def __init__(self, scheduler):
        super().__init__()
        self._scheduler, self._selector, self._parked = scheduler, self, None

    def time(self):
        return self._scheduler.now

    def select(self, timeout):
        if timeout != 0:
            self._parked = getcurrent()
            self._scheduler.park(timeout)
            self._parked = None
            if self._scheduler.dead:
                for task in asyncio.all_tasks(self):
                    task.cancel()
        return ()

    def run_in_executor(self, executor, function, *arguments):
        future = self.create_future()

        def work():
            try:
                result = function(*arguments)
                settle = future.set_result
            except Exception as error:
                result, settle = error, future.set_exception
            except Crash:
                result, settle = None, future.cancel
            if not future.done() and not self.is_closed():
                settle(result)
                self._write_to_self()

        self._scheduler.spawn(work, self._scheduler.process)
        return future

    def _write_to_self(self):
        if self._parked is not None:
            self._scheduler.wake(self._parked)

    def _process_events(self, events):
        pass
