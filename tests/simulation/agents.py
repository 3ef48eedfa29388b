"""Webhook agents that answer in every way that one can. No socket is opened."""

import asyncio
import json
from functools import partial

from shared.outbound import CallFailed, Reply
from shared.rules.runs import Reason
from tests.simulation.model import Call
from tests.support.world import URL

REFUSALS = ("is down", "503", "429")
"""After these the agent has surely done nothing."""
SUCCESSES = ("answers", "reports", "reports first")
_UNRULY = (*REFUSALS, *REFUSALS, "500", "504", "hangs up", "hangs", "never reports", *SUCCESSES[1:])


class Agents:
    def __init__(self, sim):
        self._sim, self._rng = sim, sim.rng
        self._slowest = sim.rng.choice((0.05, 5, 45))

    async def post(self, url, body, headers, **_):
        """In place of `Outbound.post`."""
        sim = self._sim
        if sim.scheduler.dead:
            raise asyncio.CancelledError
        data = json.loads(body)["data"]
        manner = self._rng.choice(_UNRULY) if sim.weather.brings("unruly agent") else "answers"
        call = Call(sim.scheduler.now, url, headers["webhook-id"], data, manner)
        sim.model.runs[data["run_id"]].calls.append(call)
        sim.note(f"{url} is called for {data['run_id']} and {manner}")
        work = self._rng.uniform(0, self._slowest) if sim.weather.stormy else 0.01
        if manner.startswith("reports"):
            sim.scheduler.spawn(partial(self._report, data), after=work * (manner == "reports"))
        if "reports" in manner:
            await asyncio.sleep(self._rng.uniform(0, 0.03))
            return Reply(202, {}, "")
        await asyncio.sleep(10_000 if manner == "hangs" else 0.01 if manner in REFUSALS else work)
        if manner == "is down":
            raise CallFailed(Reason.UNREACHABLE, "Could not connect.")
        if manner == "hangs up":
            raise CallFailed(Reason.OUTCOME_UNKNOWN, "The connection broke.")
        if manner == "answers":
            return Reply(200, {}, data["run_id"][-10:])
        return Reply(int(manner), {"Retry-After": "7"} if manner == "429" else {}, "")

    def _report(self, data):
        url, token = data["callback"]["url"], data["callback"]["token"]
        result = {"status": "succeeded", "output": data["run_id"][-10:]}
        while self._sim.cloud.request("POST", url.removeprefix(URL), result, token)[0] >= 500:
            self._sim.scheduler.sleep(3)
