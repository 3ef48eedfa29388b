"""Reading what an agent says of its run, in a reply or at the callback."""

from dataclasses import replace

from pydantic import JsonValue
from pydantic_core import from_json, to_json

from shared.engine.approvals import MOST_ARGUMENT_BYTES, AwaitApproval
from shared.engine.closing import Result, failed
from shared.engine.outcomes import Outcome
from shared.rules.model import storable
from shared.rules.runs import Reason, Status, Usage
from shared.rules.templates import as_text, at_path
from shared.store.records.approvals import Question

_REPORT_FIELDS = {"status", "output", "usage", "cost_usd", "memory", "error", "approval"}
_MOST_SUMMARY = 8000
_TOKEN_NAMES = {
    "input_tokens": ("input_tokens", "prompt_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
}


def read_reply(text: str, output_path: str | None = None) -> Outcome:
    """Text is the output, and so is any JSON but a report."""
    try:
        reply = from_json(text, allow_inf_nan=False)
    except ValueError:
        reply = text
    if isinstance(reply, dict) and reply.get("status") == Status.WAITING_FOR_APPROVAL:
        return read_report(reply)
    if output_path:
        return _at(reply, output_path, text)
    if isinstance(reply, dict) and _is_report(reply):
        return read_report(reply)
    return Result(Status.SUCCEEDED, output=(reply if isinstance(reply, str) else text) or None)


def read_report(report: dict[str, JsonValue]) -> Outcome:
    """A figure that makes no sense counts as not reported: the work was done all the same."""
    result = Result(Status.SUCCEEDED)
    if report.get("status") == "failed":
        detail = as_text(report.get("error")) or "The agent reported that it failed."
        result = failed(Reason.AGENT_ERROR, detail)
    result = replace(
        _with_spend(result, report),
        output=as_text(report.get("output")),
        memory=as_text(report.get("memory")),
    )
    asking = report.get("status") == Status.WAITING_FOR_APPROVAL
    return _asking(report.get("approval"), result) if asking else result


def _asking(approval: JsonValue, so_far: Result) -> Outcome:
    asked = approval if isinstance(approval, dict) else {"summary": approval}
    if len(to_json(asked.get("arguments"))) > MOST_ARGUMENT_BYTES:
        detail = "The arguments to approve are over 128 KB. Ask about something smaller."
        return replace(so_far, status=Status.FAILED, reason=Reason.BAD_REPLY, detail=detail)
    question = Question(
        tool=_within(as_text(asked.get("tool")), 200),
        arguments=asked.get("arguments"),
        summary=_within(as_text(asked.get("summary")) or so_far.output, _MOST_SUMMARY),
    )
    return AwaitApproval(question, so_far=so_far)


def _within(text: str | None, limit: int) -> str | None:
    return text and storable(text[:limit])


def _is_report(reply: dict[str, JsonValue]) -> bool:
    if "output" in reply:
        return True
    known_status = reply.get("status") in ("succeeded", "failed")
    return reply.keys() <= _REPORT_FIELDS and (
        known_status or bool(reply.keys() & {"usage", "cost_usd", "memory"})
    )


def _at(reply: JsonValue, path: str, text: str) -> Result:
    try:
        result = Result(Status.SUCCEEDED, output=as_text(at_path(reply, path)))
    except LookupError:
        detail = f"The reply has nothing at {path}. Check the runner's output_path."
        result = replace(failed(Reason.BAD_REPLY, detail), output=text)
    return _with_spend(result, reply) if isinstance(reply, dict) else result


def _with_spend(result: Result, report: dict[str, JsonValue]) -> Result:
    given = report.get("usage")
    counts = {
        field: int(number)
        for field, names in _TOKEN_NAMES.items()
        for name in names
        if isinstance(given, dict) and (number := _figure(given.get(name))) is not None
    }
    usage = Usage(**counts) if counts else None
    return replace(result, usage=usage, cost_usd=_figure(report.get("cost_usd")))


def _figure(value: JsonValue) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value <= 10**9 else None
