"""Which tools an errand is offered, and calling one of them."""

import secrets
from typing import Any

from shared.operations.toolbox.errands import Errand
from shared.operations.toolbox.naming import NAME_CHAT, may_name_chat
from shared.operations.toolbox.scheduling import COMPACT, FULL
from shared.operations.toolbox.specs import Answer, Spec
from shared.operations.toolbox.studio import STUDIO
from shared.rules.errors import Forbidden
from shared.rules.model import storable
from shared.store.records.agents import Agent

ALL = {spec.name: spec for spec in (*FULL, *STUDIO, NAME_CHAT)}
_MOST_CALL_ID = 200


def offered(errand: Errand) -> list[Spec]:
    routines = [] if errand.unattended else routine_tools(errand.agent)
    return not_withdrawn(errand, routines + [NAME_CHAT] * may_name_chat(errand))


def not_withdrawn(errand: Errand, specs: list[Spec]) -> list[Spec]:
    return [spec for spec in specs if spec.name not in errand.guild.withdrawn_tools]


def routine_tools(agent: Agent) -> list[Spec]:
    own = COMPACT if agent.toolset == "compact" else FULL
    return [*own * (agent.mutability != "disabled"), *STUDIO * agent.coach]


def call_if_offered(
    errand: Errand, spec: Spec, arguments: dict[str, Any], call_id: str | None
) -> Answer:
    if spec not in offered(errand):
        raise not_offered(errand, spec)
    call_id = storable(call_id or f"call_{secrets.token_hex(8)}")[:_MOST_CALL_ID]
    return spec.call(errand.acting(tool_call_id=call_id), arguments)


def not_offered(errand: Errand, spec: Spec) -> Forbidden:
    if spec.name in errand.guild.withdrawn_tools:
        why = "The guild has withdrawn this tool. The person can ask an operator."
    elif spec is NAME_CHAT:
        why = "Only a chat that a routine began can be named. Carry on without."
    elif errand.unattended:
        why = "A routine's run cannot change routines. Try again when it has ended."
    elif spec in STUDIO:
        why = "This agent is not a coach. An operator can make it one."
    elif errand.agent.mutability == "disabled":
        why = "This agent may not manage routines. The person can ask an operator."
    else:
        why = "This agent has only schedule_routine, list_routines and cancel_routine. Use those."
    return Forbidden(why, code="not-offered")
