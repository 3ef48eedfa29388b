"""A chat, its messages, and what ties a run to the message that it answers."""

from datetime import datetime
from typing import ClassVar, Literal

from shared.rules.ids import derived_id
from shared.store.record import Record
from shared.store.records.chores import Chore
from shared.store.records.runs import Run, RunPart

ChatKind = Literal["direct", "group"]
Speaker = Literal["person", "agent", "notice"]


class Chat(Record):
    """Every message writes it, so messages are numbered in the order they were posted."""

    kind: ClassVar = "chat"

    name: str
    group: bool = False
    agent_ids: tuple[str, ...]
    created_at: datetime
    updated_at: datetime
    made_by: str | None = None
    schedule_id: str | None = None
    """The routine whose run began it. Only such a chat may be named by its agent."""
    messages: int = 0
    pending_run_ids: tuple[str, ...] = ()
    """The runs that have yet to answer a message."""


class Message(Record):
    """Ids sort by chat, then by `number`. Callers know it by `message_id`."""

    kind: ClassVar = "message"

    message_id: str
    chat_id: str
    number: int
    speaker: Speaker
    author: str
    text: str
    truncated: bool = False
    created_at: datetime
    person_id: str | None = None
    agent_id: str | None = None
    schedule_id: str | None = None
    routine: str | None = None
    """The title of the routine that posted it."""
    run_ids: tuple[str, ...] = ()
    """The runs that a person's message started, or the one that posted any other."""

    @staticmethod
    def id_after(chat: Chat) -> str:
        """Any from here on are left from a deleted chat whose id an import has used again."""
        return Message.id_for(chat.id, chat.messages + 1)

    @staticmethod
    def id_for(chat_id: str, number: int) -> str:
        return f"{chat_id}#{number:09}"

    @staticmethod
    def posted_by(run: Run) -> str:
        """The `message_id` of the run's answer, which is known before there is one."""
        return derived_id("msg", run.guild_id, run.id)


class Asking(RunPart):
    """The message that a chat run answers."""

    kind: ClassVar = "asking"

    number: int
    agent_ids: tuple[str, ...] | None = None
    """The agents that the sender's token could change, or None for all."""
    others: tuple[str, ...] = ()
    """If the message named nobody, the other agents that it went to."""


class ChatPurge(Chore):
    """Delete the messages of the chat with this id, which has been deleted."""

    kind: ClassVar = "chat_purge"

    deleted_at: datetime

    @property
    def punctual(self) -> bool:
        return False
