"""The tool with which an agent names a chat that a routine began."""

from typing import Annotated

from pydantic import Field

from shared.engine.edits import Edit
from shared.engine.posting import chat_for
from shared.engine.scenes import load_scene
from shared.operations.editing import change
from shared.operations.toolbox.errands import Errand
from shared.operations.toolbox.specs import Answer, Spec
from shared.rules.errors import NotFound
from shared.rules.model import Model, one_line


class Named(Model):
    name: Annotated[str, one_line(120)] = Field(description="A few words, up to 120 characters.")


def may_name_chat(errand: Errand) -> bool:
    if errand.run and errand.run.chat_id:
        return bool(errand.chat and errand.chat.schedule_id)
    return bool(errand.definition and errand.definition.post == "new")


def _name_chat(errand: Errand, given: Named) -> Answer:
    def work(edit: Edit) -> None:
        run = errand.run
        if not run or not (chat := chat_for(load_scene(edit.rt, run), run, edit.now)):
            raise NotFound("chat", "It has been deleted, so carry on without naming it.")
        edit.tx.put(chat.but(name=given.name))

    change(errand.caller, errand.guild.id, work)
    return Answer(text=f'This chat is now called "{given.name}".')


NAME_CHAT = Spec(
    "name_chat",
    "Name this chat for what you found. So far it has only its routine's name and the date.",
    Named,
    _name_chat,
)
