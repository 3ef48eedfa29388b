"""A LangGraph graph behind a webhook, whose `interrupt` becomes an approval in Routines.

Run: SIGNING_SECRET=whsec_… python examples/langgraph_agent.py [PORT]
It calls no model, so it needs no key: put yours in `draft`.
"""

import os
import sys
from typing import TypedDict

from aiohttp import web
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from standardwebhooks import Webhook, WebhookVerificationError


class State(TypedDict, total=False):
    instruction: str
    since: str | None
    draft: str
    output: str


def draft(state: State) -> State:
    return {"draft": f"{state['instruction']} Covering {state['since'] or 'all time'} to now."}


def publish(state: State) -> State:
    decision = interrupt({"tool": "publish", "arguments": {"text": state["draft"]}})
    if not decision["approved"]:
        return {"output": f"Not published. {decision['note'] or ''}"}
    return {"output": f"Published: {state['draft']}"}


builder = StateGraph(State).add_sequence([draft, publish]).add_edge(START, "draft")
# An approval may take 72 hours. To outlast a restart, use a checkpointer that has a database.
graph = builder.compile(checkpointer=InMemorySaver())
webhook = Webhook(os.environ["SIGNING_SECRET"])


async def wake(request: web.Request) -> web.Response:
    try:
        wake_up = webhook.verify(await request.read(), dict(request.headers))["data"]
    except (WebhookVerificationError, ValueError):
        return web.Response(status=401, text="The signature is wrong.")
    start = {
        "instruction": wake_up["instruction"] or wake_up["message"],
        "since": wake_up["previous_success_at"],
    }
    given = Command(resume=wake_up["decision"]) if "decision" in wake_up else start
    state = await graph.ainvoke(given, {"configurable": {"thread_id": wake_up["run_id"]}})
    if asked := state.get("__interrupt__"):
        return web.json_response({"status": "waiting_for_approval", "approval": asked[0].value})
    return web.json_response({"output": state["output"]})


app = web.Application()
app.router.add_post("/wake", wake)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else 8751)
