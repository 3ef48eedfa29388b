"""A coach's tools, which reach every agent's routines and can only propose."""

from typing import Literal

from pydantic import Field

from shared.operations.toolbox import requests
from shared.operations.toolbox.errands import Errand
from shared.operations.toolbox.scheduling import TIMING, Timing
from shared.operations.toolbox.specs import Answer, Spec
from shared.operations.toolbox.wording import listing
from shared.rules.errors import Invalid
from shared.rules.model import Model

_WHOLE_INSTRUCTION = 8000


class Whose(Model):
    agent: str | None = Field(
        None, description="An agent's name or id, to read its routines' whole instructions."
    )


class Suggestion(Model):
    action: Literal["create", "edit", "delete"]
    schedule_id: str | None = Field(None, description="For edit and delete: the routine.")
    agent: str | None = Field(None, description="For create: the name or id of the agent to wake.")
    schedule: Timing | None = Field(None, description=TIMING)
    timezone: str | None = Field(None, description="An IANA name, such as Europe/Paris.")
    description: str | None = Field(None, description="One line that says what it is for.")
    instruction: str | None = Field(None, description="All that the agent is told each time.")
    paused: bool | None = None


def _list(errand: Errand, given: Whose) -> Answer:
    routines = requests.guild_routines(errand)
    if not given.agent:
        return Answer(text=listing(errand, routines))
    agent = requests.agent_named(errand, given.agent)
    theirs = [each for each in routines if each.routine.agent_id == agent.id]
    return Answer(text=listing(errand, theirs, longest=_WHOLE_INSTRUCTION))


def _propose(errand: Errand, given: Suggestion) -> Answer:
    fields = given.model_dump(include={"timezone", "description", "instruction", "paused"})
    if given.schedule:
        fields |= requests.timing_fields(given.schedule, given.timezone)
    if given.action == "create":
        if not given.schedule:
            raise Invalid('schedule: Say when it runs, such as "weekdays at 9am".')
        return requests.add(errand, requests.agent_named(errand, given.agent), fields, propose=True)
    if not given.schedule_id:
        raise Invalid(f"schedule_id: Give the routine to {given.action}, from {_LIST.name}.")
    routine = requests.routine_named(requests.guild_routines(errand), given.schedule_id, _LIST.name)
    if given.action == "delete":
        return requests.remove(errand, routine, propose=True)
    return requests.amend(errand, routine, fields, propose=True)


_LIST = Spec(
    "studio_list_routines",
    "List the routines of every agent, or of one, with their ids and how they last went.",
    Whose,
    _list,
    read_only=True,
)
STUDIO = (
    _LIST,
    Spec(
        "studio_edit_routine",
        "Propose to create, edit or delete any agent's routine. An operator sees the before and "
        "after, and decides. For an edit, give only what changes.",
        Suggestion,
        _propose,
        timed=True,
    ),
)
