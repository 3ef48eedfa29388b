"""Between our transcript and the messages of pydantic-ai."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import cast

from genai_prices.data_snapshot import get_snapshot
from pydantic import JsonValue
from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from shared.credentials import hidden
from shared.rules.errors import Invalid
from shared.rules.model import check_json, storable
from shared.rules.runs import Usage
from shared.store.records.transcripts import Line, ToolCall

_UNKNOWN = "The run ended during this call, which may have taken effect. Do not repeat it unasked."
_NOT_MADE = "The run ended before this call was made."
_OPENER = "(The chat so far follows.)"

# Load the prices now, on the thread that imports, and not in the midst of the first run.
get_snapshot()


def messages_from(before: Sequence[Line], lines: Sequence[Line]) -> list[ModelMessage]:
    """`before` is of the runs that this one resumes, and only its own system prompt counts."""
    messages: list[ModelMessage] = []
    parts: list[ModelRequestPart] = [
        SystemPromptPart(line.text) for line in lines if line.role == "system"
    ]
    for line in _answered([*before, *lines]):
        if line.role == "user":
            parts.append(UserPromptPart(line.text))
        elif line.role == "tool":
            parts.append(_tool_return(line))
        elif line.text or line.calls:
            # Some providers want a person to speak first.
            if not messages and not any(isinstance(part, UserPromptPart) for part in parts):
                parts.append(UserPromptPart(_OPENER))
            messages += [ModelRequest(parts)] if parts else []
            messages.append(_response(line))
            parts = []
    return [*messages, ModelRequest(parts)]


def line_from(response: ModelResponse, secrets: Sequence[str], now: datetime) -> Line:
    """Its usage and its cost stay unknown unless the provider reported the one and has a price."""
    written = json.dumps(
        ModelMessagesTypeAdapter.dump_python([response], mode="json"), ensure_ascii=False
    )
    [native] = json.loads(storable(hidden(secrets, written)))
    line = Line(role="assistant", at=now, native=native)
    kept = _response(line)
    calls = [
        ToolCall(id=part.tool_call_id, name=part.tool_name, arguments=_arguments(part))
        for part in kept.tool_calls
    ]
    line = line.but(text=storable(kept.text or "").strip(), calls=tuple(calls))
    if used := response.usage if response.usage.input_tokens else None:
        line = line.but(
            usage=Usage(input_tokens=used.input_tokens, output_tokens=used.output_tokens)
        )
        with suppress(LookupError, ValueError):
            line = line.but(cost_usd=float(response.cost().total_price))
    return line


def _arguments(part: ToolCallPart) -> JsonValue:
    try:
        arguments = part.args_as_dict(raise_if_invalid=True)
        check_json(arguments)
    except (ValueError, AssertionError, Invalid):
        return storable(str(part.args))
    return arguments


def _response(line: Line) -> ModelResponse:
    if line.native is None:
        return ModelResponse([TextPart(line.text)])
    return cast("ModelResponse", ModelMessagesTypeAdapter.validate_python([line.native])[0])


def _tool_return(line: Line) -> ToolReturnPart:
    return ToolReturnPart(
        line.tool or "",
        line.text,
        line.call_id or "",
        outcome="failed" if line.failed else "success",
    )


def _answered(lines: Sequence[Line]) -> Iterator[Line]:
    """Providers refuse a call that has no result, as a run that was cut short may have left."""
    open_calls: list[ToolCall] = []
    begun = False
    for line in lines:
        if line.role == "tool":
            open_calls, begun = open_calls[not line.begun :], line.begun
        else:
            for call in open_calls:
                text, begun = _UNKNOWN if begun else _NOT_MADE, False
                yield Line(
                    role="tool", at=line.at, text=text, call_id=call.id, tool=call.name, failed=True
                )
            open_calls = list(line.calls)
        if line.role != "system" and not line.begun:
            yield line
