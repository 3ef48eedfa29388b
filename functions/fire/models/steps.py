"""A model run, a step at a time. The transcript alone says what comes next.

So a new invocation, a retry, a crash and an approval all go on in the same way.
"""

import asyncio
from dataclasses import replace
from datetime import timedelta

from pydantic import JsonValue
from pydantic_core import to_json

from functions.fire.invocation import Invocation
from functions.fire.models import providers, tools
from functions.fire.models.messages import line_from, messages_from
from functions.fire.models.opening import opening_lines
from functions.fire.models.providers import FILTERED, Overloaded, Provider
from functions.fire.models.tools import Done, Tool, Toolbox
from shared.engine.approvals import MOST_ARGUMENT_BYTES, AwaitApproval
from shared.engine.closing import Result, failed, stopped
from shared.engine.leases import Wake
from shared.engine.outcomes import CarryOn, Outcome, Setback
from shared.engine.transcripts import Transcript, lines_before
from shared.outbound import CallFailed
from shared.rules.ids import derived_id
from shared.rules.model import storable
from shared.rules.runners import ModelRunner
from shared.rules.runs import LONGEST_WAIT, Reason, Status, Usage
from shared.store.records.approvals import Question
from shared.store.records.transcripts import Line, ToolCall

MOST_RESULT = 60_000
"""Characters of a tool's answer that the model is shown."""
_SPARE = timedelta(seconds=10)
_NOT_SENT = (Reason.UNREACHABLE, Reason.OVERLOADED, Reason.ADDRESS_REFUSED)


class _LeaseLost(Exception):
    pass


class ModelRun:
    def __init__(self, invocation: Invocation, wake: Wake, runner: ModelRunner) -> None:
        self._invocation, self._wake, self._runner = invocation, wake, runner
        self._now = invocation.rt.clock.now
        self._leave_by = min(self._now() + LONGEST_WAIT, invocation.hang_up_at) - _SPARE
        self._transcript = Transcript(wake.run.guild_id, wake.run.id)
        self._before: list[Line] = []

    async def go(self) -> Outcome:
        await asyncio.to_thread(self._load)
        try:
            return self._transcript.saving(await self._settle())
        except _LeaseLost:
            return stopped(Reason.CANCELLED)

    def _load(self) -> None:
        store, run = self._invocation.rt.store, self._wake.run
        if run.under_way or run.attempts:
            self._transcript = Transcript.read(store, run.guild_id, run.id)
        self._before = lines_before(store, self._wake.scene.input)
        if not self._transcript.lines:
            self._transcript.lines += opening_lines(self._wake, self._now())

    async def _settle(self) -> Outcome:
        if (last := self._transcript.lines[-1]).begun:
            detail = f"Routines stopped while it was calling {last.tool}, which may have acted."
            return failed(Reason.OUTCOME_UNKNOWN, detail, our_fault=True)
        outbound = self._invocation.outbound
        try:
            async with (
                providers.connected(self._runner, self._wake.run.model, outbound) as provider,
                tools.opened(self._wake, self._runner, outbound) as toolbox,
            ):
                await self._save()
                while not (outcome := await self._step(provider, toolbox) or self._time_to_leave()):
                    pass
                return outcome
        except Overloaded as error:
            return Setback(error.reason, error.detail, error.retry_after)
        except CallFailed as error:
            if error.reason in (Reason.UNREACHABLE, Reason.OVERLOADED):
                return Setback(error.reason, error.detail)
            return failed(error.reason, error.detail)

    async def _step(self, provider: Provider, toolbox: Toolbox) -> Outcome | None:
        """None if the run goes on, with all that was done saved."""
        if call := self._next_call():
            return await self._use(toolbox, call)
        lines, runner = self._transcript.lines, self._runner
        response = await provider.ask(
            messages_from(self._before, lines),
            [tool.definition for tool in toolbox.offered().values()],
            max(1, min(runner.max_output_tokens, runner.max_tokens - self._tokens())),
        )
        lines.append(line := line_from(response, runner.credentials, self._now()))
        if ending := self._ending(line, response.finish_reason):
            return replace(ending, output=line.text or None)
        await self._save()
        return None

    def _ending(self, line: Line, finish_reason: str | None) -> Result | None:
        """No tool is called past a limit, since no step would read its answer."""
        runner, tokens = self._runner, self._tokens()
        if finish_reason == "content_filter":
            return failed(Reason.PROVIDER_ERROR, FILTERED)
        if finish_reason == "error":
            return failed(Reason.PROVIDER_ERROR, "The provider could not finish the reply.")
        if tokens >= runner.max_tokens and (line.calls or finish_reason == "length"):
            return _over(f"It used {tokens:,} tokens", "max_tokens", runner.max_tokens)
        if finish_reason == "length":
            return _over("Its reply was cut off", "max_output_tokens", runner.max_output_tokens)
        if not line.calls:
            return Result(Status.SUCCEEDED)
        if len(self._transcript.steps) >= runner.max_steps:
            return _over("It had not finished", "max_steps", runner.max_steps)
        return None

    def _next_call(self) -> ToolCall | None:
        """Calls are made in order, so they are counted: not every server's ids are unique."""
        answered = 0
        for line in reversed(self._transcript.lines):
            if line.role != "tool":
                return line.calls[answered] if answered < len(line.calls) else None
            answered += not line.begun
        return None

    async def _use(self, toolbox: Toolbox, call: ToolCall) -> Outcome | None:
        offered = toolbox.offered()
        if not (tool := offered.get(call.name)):
            have = ", ".join(offered) or "none"
            done = Done(f"There is no such tool here. You have: {have}.", failed=True)
        elif (
            not isinstance(call.arguments, dict)
            or len(to_json(call.arguments)) > MOST_ARGUMENT_BYTES
        ):
            done = Done("Give the arguments as one JSON object, under 128 KB.", failed=True)
        elif (decision := self._decision()) and not decision["approved"]:
            done = Done(f"An operator denied this call. {decision['note'] or ''}".strip(), True)
        elif not decision and toolbox.needs_approval(call.name):
            question = Question(tool=call.name, arguments=call.arguments)
            return AwaitApproval(question, self._approval_id())
        else:
            done = await self._call(tool, call, call.arguments)
            if decision and decision["note"]:
                done = done._replace(text=f"The operator noted: {decision['note']}\n\n{done.text}")
        text = storable(done.text) or "(No output.)"
        if len(text) > MOST_RESULT:
            text = f"{text[:MOST_RESULT]}\n[Cut: {len(text) - MOST_RESULT:,} more characters.]"
        self._add_for(call, text=text, failed=done.failed)
        await self._save(done.memory)
        return None

    async def _call(self, tool: Tool, call: ToolCall, arguments: dict[str, JsonValue]) -> Done:
        """Unless it only reads, a call that may have arrived and has no answer ends the run."""
        if not tool.read_only:
            self._add_for(call, begun=True)
            await self._save()
        try:
            async with asyncio.timeout(self._runner.step_timeout):
                return await tool.call(arguments, call.id)
        except TimeoutError:
            problem = f"It did not answer within {self._runner.step_timeout} s."
        except CallFailed as error:
            if error.reason in _NOT_SENT:
                return Done(f"The call was not made. {error.detail}", failed=True)
            problem = error.detail
        if tool.read_only:
            return Done(problem, failed=True)
        raise CallFailed(Reason.OUTCOME_UNKNOWN, f"{call.name} may have acted. {problem}")

    def _approval_id(self) -> str:
        """Names this very call, by its place in the transcript."""
        run = self._wake.run
        return derived_id("apr", run.guild_id, run.id, str(len(self._transcript.lines)))

    def _decision(self) -> dict[str, JsonValue] | None:
        decision = self._wake.extras.get("decision")
        ours = isinstance(decision, dict) and decision["id"] == self._approval_id()
        return decision if ours and isinstance(decision, dict) else None

    def _time_to_leave(self) -> Outcome | None:
        """If the next step might outlast this invocation, and not just the run's own limit."""
        ends = self._now() + timedelta(seconds=self._runner.step_timeout)
        return CarryOn() if min(ends, self._wake.run.deadline or ends) > self._leave_by else None

    def _tokens(self) -> int:
        usage = self._transcript.usage or Usage()
        return (usage.input_tokens or 0) + (usage.output_tokens or 0)

    def _add_for(self, call: ToolCall, **fields: object) -> None:
        line = Line(role="tool", at=self._now(), call_id=call.id, tool=call.name)
        self._transcript.lines.append(line.but(**fields))

    async def _save(self, memory: str | None = None) -> None:
        saved = self._transcript.saving(memory=memory)
        if saved.pieces and not await self._invocation.write(self._wake, saved):
            raise _LeaseLost


def _over(what: str, option: str, limit: int) -> Result:
    return failed(Reason.USAGE_LIMIT, f"{what}, and the runner's {option} is {limit:,}. Raise it?")
