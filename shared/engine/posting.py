"""Adding a message to a chat, and which chat a run posts in."""

from datetime import datetime
from typing import Any

from shared.engine.scenes import Scene
from shared.rules.ids import timed_id
from shared.rules.zones import wall_time, zone
from shared.runtime import Runtime
from shared.store.records.chats import Chat, Message
from shared.store.records.routines import Definition
from shared.store.records.runs import Run
from shared.store.transaction import Transaction

MOST_TEXT = 32_000
MOST_PENDING = 30


def chat_id_for(run: Run, definition: Definition | None) -> str | None:
    """Where the run's output goes. A new chat has its id before anything is posted in it."""
    if run.chat_id or not definition:
        return run.chat_id
    if definition.post == "new":
        return timed_id("cht", run.guild_id, run.scheduled_for, run.id)
    return definition.chat_id


def chat_for(scene: Scene, run: Run, now: datetime) -> Chat | None:
    """The run's chat: as stored, or not yet stored if the run is to begin it. None if gone."""
    definition = scene.definition
    if not (chat_id := chat_id_for(run, definition)):
        return None
    chat = scene.rt.store.get(Chat, run.guild_id, chat_id)
    if chat or run.chat_id or not definition or definition.post != "new":
        return chat
    timezone = definition.cadence.zone_name or (scene.guild.timezone if scene.guild else None)
    day = wall_time(run.scheduled_for, zone(timezone)).date()
    return Chat(
        guild_id=run.guild_id,
        id=chat_id,
        name=f"{(definition.chat_name or definition.title)[:180]} · {day}",
        agent_ids=(run.agent_id,),
        created_at=now,
        updated_at=now,
        made_by=definition.made_by,
        schedule_id=run.schedule_id,
        expires_at=now + scene.rt.settings.retention,
    )


def post(
    rt: Runtime, tx: Transaction, chat: Chat, text: str, now: datetime, **fields: Any
) -> Message:
    """Stage the chat's next message, which is kept as long as a run is.

    A chat that a routine began goes with its last message, until a person writes in it.
    """
    chat, kept_until = tx.latest(chat), now + rt.settings.retention
    number = chat.messages + 1
    lapses = chat.expires_at and fields["speaker"] != "person"
    tx.put(chat.but(messages=number, updated_at=now, expires_at=kept_until if lapses else None))
    # Writing the chat is what makes the number ours.
    return tx.overwrite(
        Message(
            guild_id=chat.guild_id,
            id=Message.id_for(chat.id, number),
            chat_id=chat.id,
            number=number,
            text=text[:MOST_TEXT],
            truncated=len(text) > MOST_TEXT,
            created_at=now,
            expires_at=kept_until,
            **fields,
        )
    )
