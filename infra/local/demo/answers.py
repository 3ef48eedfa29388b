"""What the sample agents are said to have answered."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from infra.local.demo.replay import Replay
from shared.engine.approvals import AwaitApproval
from shared.engine.closing import Result, failed
from shared.engine.leases import Wake
from shared.engine.outcomes import Outcome, Setback
from shared.engine.transcripts import Transcript
from shared.engine.wakeup import message_for
from shared.rules.runs import Reason, Status, Trigger, Usage
from shared.store.records.approvals import Question
from shared.store.records.transcripts import Line, ToolCall

Script = dict[str, Any]
SAMPLE: Script = tomllib.loads(Path(__file__).with_name("guild.toml").read_text(encoding="utf-8"))
_TOKENS_A_DOLLAR = 200_000
_CHAT_COST = 0.012


class Answers:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self.scripts: dict[str | None, Script] = {}
        """By routine."""
        self.in_chat: Callable[[Wake], str] = lambda _: ""

    def __call__(self, wake: Wake) -> Outcome:
        run, rng = wake.run, self._replay.rng
        if run.trigger is Trigger.CHAT:
            self._replay.wait(4)
            return self._success(self.in_chat(wake), _CHAT_COST)
        script = self.scripts[run.schedule_id]
        days_ago = (self._replay.end - run.scheduled_for).days
        if days_ago in script.get("retried_days", ()) and run.attempt == 1:
            return Setback(Reason.OVERLOADED, "It answered 503.")
        self._replay.wait(script["seconds"] * rng.uniform(0.6, 1.4))
        if days_ago in script.get("failing_days", ()):
            return failed(Reason.AGENT_ERROR, script["failure"])
        if script is SAMPLE["routines"]["refunds"] and not run.under_way:
            return _asking_to_refund(wake)
        cost = script.get("cost", 0) * rng.uniform(0.7, 1.3)
        result = self._success(rng.choice(script["outputs"]), cost)
        return self._with_transcript(wake, script["tool"], result) if "tool" in script else result

    def _success(self, output: str, cost: float) -> Result:
        if not cost:
            return Result(Status.SUCCEEDED, output=output)
        usage = Usage(input_tokens=int(cost * _TOKENS_A_DOLLAR), output_tokens=len(output) // 3)
        return Result(Status.SUCCEEDED, output=output, usage=usage, cost_usd=round(cost, 5))

    def _with_transcript(self, wake: Wake, tool: Script, result: Result) -> Outcome:
        run, scene, now = wake.run, wake.scene, self._replay.rt.clock.now()
        began, prompt = run.started_at or now, scene.agent and scene.agent.system_prompt
        call = ToolCall(id="call_1", name=tool["name"], arguments=tool["arguments"])
        lines = [
            Line(role="system", at=began, text=prompt or ""),
            Line(role="user", at=began, text=message_for(run, scene.definition, scene.input)),
            Line(role="assistant", at=began + (now - began) / 8, calls=(call,)),
            Line(role="tool", at=began + (now - began) / 4, text=tool["result"], tool=call.name),
            Line(role="assistant", at=now, text=result.output or ""),
        ]
        return Transcript(run.guild_id, run.id, lines).saving(result)


def _asking_to_refund(wake: Wake) -> AwaitApproval:
    event: Any = wake.scene.input and wake.scene.input.event
    order = event["payload"]
    summary = f"Order {order['order']} was charged twice. The policy allows a refund in full."
    return AwaitApproval(Question(tool="issue_refund", arguments=order, summary=summary))
