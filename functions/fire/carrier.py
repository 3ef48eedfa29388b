"""One invocation's work: many runs at once, since each mostly waits."""

import asyncio
import inspect
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from importlib import import_module

from functions.fire.batcher import Batcher
from functions.fire.calling import call_agent
from functions.fire.invocation import Invocation
from shared.engine.broken import put_off_on_error
from shared.engine.claims import Claiming, claim_and_start
from shared.engine.closing import Result
from shared.engine.leases import Wake, start_if_unstarted, write_if_lease_held
from shared.engine.outcomes import Outcome, StillWaiting
from shared.engine.watch import MOST_CLAIMED_HERE, instant_of
from shared.outbound import Outbound
from shared.rules.errors import Refusal
from shared.rules.ids import guild_of
from shared.rules.runners import WebhookRunner
from shared.rules.runs import LEASE
from shared.runtime import FireEvent, Runtime
from shared.store.records.agents import Agent
from shared.store.records.routines import Routine
from shared.store.records.runs import Run
from shared.store.table import Due, Key, giving_way
from shared.telemetry import calls, logger, measure, publish_metrics
from shared.turns import Stage, Turns

RENEW_SECONDS = LEASE.total_seconds() / 3
_TIME_TO_FINISH = timedelta(seconds=15)
_WRITE_PAUSES = (0.5, 1, 2, 4, 4, 4, 4, 4, 4)
"""About as long as a lease, until which nobody else can have ended the run."""
_THREADS = 16
_PATIENCE = LEASE / 3
"""How long, from its first call, an invocation's writes give way to the rest of a herd."""
_LONGEST_HERD = timedelta(seconds=45)
"""For so long, other slices may need a throttled table to start their runs."""
_IDLE_SECONDS = 0.001
_CONNECT_LEAD = timedelta(milliseconds=350)
_SLICES_CONNECTED = 5
"""Later slices of a herd wait their turn for longer than a connection may stand idle."""


async def carry_out(rt: Runtime, work: FireEvent, deadline: datetime) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
    async with Outbound(rt.settings.reach) as outbound, asyncio.TaskGroup() as tasks:
        carrier = Carrier(rt, outbound, deadline, tasks)
        if work.runs:
            tasks.create_task(carrier.start_claimed(work.runs))
        if slots := [due for due in work.due if due.key.kind == Routine.kind]:
            tasks.create_task(carrier.claim(slots, work.place))
        for due in work.due:
            if due.key.kind != Routine.kind:
                tasks.create_task(carrier.perform_duty(due.key))


class Carrier:
    """No task here lets an error out, which would cancel the rest. What fails stays due."""

    def __init__(
        self, rt: Runtime, outbound: Outbound, deadline: datetime, tasks: asyncio.TaskGroup
    ) -> None:
        self._rt = rt
        self._tasks = tasks
        self._writes = Batcher(self._write_all)
        self._give_way_until: datetime | None = None
        self._claimed = asyncio.Event()
        self._turns = Turns()
        self._herd_until: datetime | None = None
        self._invocation = Invocation(rt, outbound, deadline - _TIME_TO_FINISH, self._write)

    async def start_claimed(self, run_ids: Sequence[str]) -> None:
        def start() -> list[Wake]:
            keys = [Run.key_of(guild_of(run_id), run_id) for run_id in run_ids]
            loaded = self._rt.store.load(keys)
            return start_if_unstarted(self._rt, [run for k in keys if (run := loaded.at(Run, k))])

        try:
            self._carry_all(await asyncio.to_thread(start))
        except Exception:
            logger.exception("start_failed", run_ids=run_ids)

    async def claim(self, slots: Sequence[Due], place: int) -> None:
        try:
            await self._claim(slots, place)
        except Exception:
            logger.exception("claim_failed")
        finally:
            self._claimed.set()

    async def _claim(self, slots: Sequence[Due], place: int) -> None:
        rt, moment = self._rt, instant_of(max(slots))
        if len(slots) > MOST_CLAIMED_HERE:
            self._turns, self._herd_until = rt.turns, moment + _LONGEST_HERD

        def prepare() -> Claiming:
            with self._turns.take(Stage.PREPARE, place):
                return Claiming(rt, [due.key for due in slots], moment)

        def first_round() -> list[Wake] | None:
            if not rt.clock.wait_until(moment):
                return None
            turn.enter_context(self._turns.take(Stage.START, place))
            self._give_way_until = rt.clock.now() + _PATIENCE
            return next(rounds, None)

        claiming = await asyncio.to_thread(prepare)
        if place < _SLICES_CONNECTED:
            await self._connect_ahead(claiming.agents, moment)
        rounds = claiming.rounds(claim_and_start)
        with ExitStack() as turn:
            wakes = await asyncio.to_thread(first_round)
            while wakes is not None:
                self._carry_all(wakes)
                wakes = await asyncio.to_thread(next, rounds, None)
            await _until_idle()

    async def _connect_ahead(self, agents: Sequence[Agent], moment: datetime) -> None:
        clock = self._rt.clock
        urls = [agent.runner.url for agent in agents if isinstance(agent.runner, WebhookRunner)]
        if not urls or clock.now() >= moment:
            return
        if await asyncio.to_thread(clock.wait_until, moment - _CONNECT_LEAD):
            self._invocation.outbound.connect_ahead(urls)

    async def perform_duty(self, key: Key) -> None:
        """A duty is `perform(rt, key)`, which may return a run to start, or a coroutine."""
        try:
            with put_off_on_error(self._rt, key):
                perform = import_module(f"functions.fire.duties.{key.kind}").perform
                if inspect.iscoroutinefunction(perform):
                    await perform(self._invocation, key)
                elif run := await asyncio.to_thread(perform, self._rt, key):
                    wakes = await asyncio.to_thread(start_if_unstarted, self._rt, [run])
                    self._carry_all(wakes, waited=key.kind != Run.kind)
        except Exception:
            logger.exception("duty_failed", key=key)

    def _carry_all(self, wakes: Sequence[Wake], *, waited: bool = False) -> None:
        for wake in wakes:
            run, agent = wake.run, wake.scene.agent
            # Waiting for a busy agent or an absent worker is their lateness, and must page nobody.
            theirs = waited or (agent is not None and agent.pulls)
            if not theirs and run.late_ms is not None and run.attempt == 1 and not run.under_way:
                measure("Lateness", run.late_ms)
            self._tasks.create_task(self._carry(wake))

    async def _carry(self, wake: Wake) -> None:
        call = asyncio.create_task(call_agent(self._invocation, wake))
        try:
            while not (await asyncio.wait([call], timeout=RENEW_SECONDS))[0]:
                publish_metrics()
                if not await self._write(wake, StillWaiting()):
                    return
            if isinstance(outcome := call.result(), Result):
                outcome = replace(outcome, at=self._rt.clock.now())
            if await self._write(wake, outcome):
                _report(wake)
        except Exception:
            logger.exception("outcome_not_written", run_id=wake.run.id)
        finally:
            call.cancel()

    async def _write(self, wake: Wake, outcome: Outcome) -> bool:
        """An agent's answer cannot be asked for again, so a table that is down is waited for."""
        for pause in _WRITE_PAUSES:
            try:
                return await self._writes.submit((wake, outcome))
            except Refusal:
                await asyncio.sleep(pause)
        return await self._writes.submit((wake, outcome))

    async def _write_all(self, outcomes: Sequence[tuple[Wake, Outcome]]) -> list[bool]:
        """In a herd, calling the agents that are still waiting comes before recording the rest."""
        write = partial(write_if_lease_held, self._rt, outcomes, self._writes.waiting)
        if not (until := self._give_way_until):
            return await asyncio.to_thread(write)

        def patience() -> float:
            return min(until - self._rt.clock.now(), _PATIENCE).total_seconds()

        def write_in_turn() -> list[bool]:
            giving_way.set(bool(self._herd_until and self._rt.clock.now() < self._herd_until))
            with self._turns.take(Stage.RECORD, patience=patience()):
                return write()

        with suppress(TimeoutError):
            async with asyncio.timeout(patience()):
                await self._claimed.wait()
        return await asyncio.to_thread(write_in_turn)


async def _until_idle() -> None:
    """Until every call has got as far as it can without waiting for the network."""
    while True:
        before = time.thread_time()
        await asyncio.sleep(0)
        if time.thread_time() - before < _IDLE_SECONDS:
            return


def _report(wake: Wake) -> None:
    run, agent = wake.run, wake.scene.agent
    facts = {"run_id": run.id, "status": run.status, "reason": run.reason, "late_ms": run.late_ms}
    calls.info("called", extra=facts | {"agent": agent and agent.name})
