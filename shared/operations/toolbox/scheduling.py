"""The tools with which an agent makes, lists, pauses and deletes routines."""

from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema

from shared.operations.toolbox import requests
from shared.operations.toolbox.errands import Errand
from shared.operations.toolbox.specs import Answer, Spec
from shared.operations.toolbox.wording import clip, listing
from shared.rules.model import Model
from shared.rules.options import Instruction

_TASK = (
    'What you are to do when it is time, such as "Remind them to send the report". '
    "You will be told nothing else, so make it complete."
)
_ZONE = "An IANA name, such as Europe/Paris."

Timing = Annotated[
    Any,
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "object"}]}),
]
TIMING = (
    'Plain words, such as "every Monday at 9am", "weekdays at 17:30", "in 20 minutes" or '
    '"tomorrow at noon". Or an object with one of cron, at, every (seconds), rrule or window.'
)


class ByCron(Model):
    cron: str = Field(description="Minute, hour, day, month and weekday, such as 0 9 * * 1.")
    description: str = Field(description="One line that says what it is for.")
    instruction: str = Field(description=_TASK)
    timezone: str | None = Field(None, description=f"{_ZONE} Without it, the cron is in UTC.")


class ByWindow(Model):
    timezone: str = Field(description=_ZONE)
    start: str = Field(description="A 24-hour time, such as 09:00.")
    end: str = Field(description="A 24-hour time. One before start is on the next day.")
    max_wakes: int = Field(description="The most wake-ups in a day.")
    description: str = Field(description="One line that says what it is for.")
    instruction: str = Field(description=_TASK)


class InWords(Model):
    text: Instruction = Field(description=_TASK)
    schedule: Timing = Field(description=TIMING)
    timezone: str | None = Field(None, description=_ZONE)
    name: str | None = Field(None, description="A few words to know it by.")
    agent: str | None = Field(None, description="Only if another agent is to do it: its name.")
    post: Literal["same", "new"] | None = Field(
        None,
        description="same, the default, answers in this chat, as a reminder should. "
        "new starts a chat for each run, for work such as a daily report.",
    )
    chat_name: str | None = Field(
        None, description="Only with post new: what to call those chats. The date is added."
    )


class Nothing(Model):
    pass


class ById(Model):
    schedule_id: str = Field(description="The id, which starts with sch_.")


class ByIdOrName(Model):
    routine: str = Field(description="Its id, which starts with sch_, or its name.")


def _here(errand: Errand) -> dict[str, Any]:
    return {"chat_id": errand.chat_id, "reply_to": errand.reply_to}


def _create_cron(errand: Errand, given: ByCron) -> Answer:
    return requests.add(errand, errand.agent, given.given() | _here(errand))


def _create_window(errand: Errand, given: ByWindow) -> Answer:
    words = {"description", "instruction"}
    fields = given.model_dump(include=words) | {"window": given.model_dump(exclude=words)}
    return requests.add(errand, errand.agent, fields | _here(errand))


def _schedule(errand: Errand, given: InWords) -> Answer:
    apart = given.post == "new" or (given.chat_name and not given.post)
    fields = {
        **requests.timing_fields(given.schedule, given.timezone),
        **({"post": "new", "chat_name": given.chat_name} if apart else _here(errand)),
        "name": given.name,
        "description": given.name or clip(given.text, 120),
        "instruction": given.text,
    }
    return requests.add(errand, requests.agent_named(errand, given.agent), fields)


def _list(errand: Errand, given: Nothing) -> Answer:
    return Answer(text=listing(errand, requests.own_routines(errand)))


def _switch(errand: Errand, given: ById, *, paused: bool) -> Answer:
    routine = requests.routine_named(requests.own_routines(errand), given.schedule_id, LIST.name)
    return requests.amend(errand, routine, {"paused": paused})


def _delete(errand: Errand, given: ById) -> Answer:
    routine = requests.routine_named(requests.own_routines(errand), given.schedule_id, LIST.name)
    return requests.remove(errand, routine)


def _cancel(errand: Errand, given: ByIdOrName) -> Answer:
    routine = requests.routine_named(requests.own_routines(errand), given.routine, "list_routines")
    return requests.remove(errand, routine)


_LISTS = "List your routines, each with its id, its timing, its next run and what it last said."
LIST = Spec("schedule_list", _LISTS, Nothing, _list, read_only=True)
COMPACT = (
    Spec(
        "schedule_routine",
        "Set up a reminder or other work for later, once or repeating. You cannot act between "
        "messages unless you call this. Afterwards, tell the person when it runs and where.",
        InWords,
        _schedule,
        timed=True,
    ),
    Spec("list_routines", _LISTS, Nothing, _list, read_only=True),
    Spec("cancel_routine", "Delete a routine for good, by id or by name.", ByIdOrName, _cancel),
)
FULL = (
    *COMPACT,
    Spec(
        "schedule_create_cron",
        "Be woken on a cron schedule, at most every five minutes. Give timezone for local time.",
        ByCron,
        _create_cron,
        timed=True,
    ),
    Spec(
        "schedule_create_window",
        "Be woken at random moments between two times, every day.",
        ByWindow,
        _create_window,
        timed=True,
    ),
    LIST,
    Spec(
        "schedule_pause",
        "Stop a routine from running until it is resumed.",
        ById,
        partial(_switch, paused=True),
    ),
    Spec(
        "schedule_resume",
        "Let a paused routine run again. What it missed is not made up.",
        ById,
        partial(_switch, paused=False),
    ),
    Spec("schedule_delete", "Delete a routine for good.", ById, _delete),
)
