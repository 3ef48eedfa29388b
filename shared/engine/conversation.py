"""What an agent that answers in a chat is told of it."""

from dataclasses import dataclass
from typing import Literal

from pydantic import JsonValue

from shared.engine.posting import MOST_PENDING, chat_id_for
from shared.engine.scenes import Scene
from shared.rules.runs import Trigger
from shared.rules.zones import wall_time, zone
from shared.store.records.chats import Asking, Chat, Message
from shared.store.records.guilds import Person
from shared.store.records.runs import Run

MOST_TURNS = 40
MOST_CHARACTERS = 48_000


@dataclass(frozen=True)
class Turn:
    role: Literal["user", "assistant"]
    """`assistant` is this agent. Everyone else is a `user`, and the text says who."""
    text: str


@dataclass(frozen=True)
class Conversation:
    chat: Chat
    asker: Person | None
    """None for the deployment's admin."""
    timezone: str | None
    history: list[Turn]
    """Oldest first, without the message that the run answers."""
    briefing: str
    """Who is asking, where and when, as a paragraph for a system prompt."""


def conversation_of(scene: Scene, run: Run) -> Conversation | None:
    """None, with nothing read, unless the run answers a message."""
    if run.trigger is not Trigger.CHAT or not run.chat_id:
        return None
    guild_id = run.guild_id
    named = ((Chat, run.chat_id), (Asking, run.id), (Person, run.person_id))
    loaded = scene.rt.store.load(kind.key_of(guild_id, name) for kind, name in named if name)
    chat, asking = loaded.get(Chat, guild_id, run.chat_id), loaded.get(Asking, guild_id, run.id)
    if not chat or not asking:
        return None
    asker = loaded.get(Person, guild_id, run.person_id)
    zones = (level.timezone for level in (asker, scene.agent, scene.guild) if level)
    timezone = next(filter(None, zones), None)
    history = _history(scene, run, chat, asking.number)
    return Conversation(chat, asker, timezone, history, _briefing(scene, chat, asker, timezone))


def chat_fields(scene: Scene, run: Run) -> dict[str, JsonValue]:
    """What an outside agent's wake-up gains. It reads only for a run that answers a message."""
    fields: dict[str, JsonValue] = {
        "chat_id": chat_id_for(run, scene.definition),
        "on_behalf_of": scene.definition.on_behalf_of if scene.definition else None,
    }
    if talk := conversation_of(scene, run):
        fields["chat"] = {
            "name": talk.chat.name,
            "kind": "group" if talk.chat.group else "direct",
            "from": talk.asker.name if talk.asker else None,
            "timezone": talk.timezone,
            "briefing": talk.briefing,
            "history": [{"role": turn.role, "content": turn.text} for turn in talk.history],
        }
    return {name: value for name, value in fields.items() if value is not None}


def _history(scene: Scene, run: Run, chat: Chat, asked: int) -> list[Turn]:
    """Answers that came while the message waited count. Later messages wait for their own runs."""
    newest = scene.rt.store.query(
        Message,
        chat.guild_id,
        prefix=f"{chat.id}#",
        before=Message.id_after(chat),
        descending=True,
        limit=MOST_TURNS + min(chat.messages - asked + 1, MOST_PENDING),
    )
    turns: list[Turn] = []
    room = MOST_CHARACTERS
    for message in newest:
        if message.speaker == "person" and message.number >= asked:
            continue
        turn = _turn(message, chat, run)
        if (room := room - len(turn.text)) < 0 or len(turns) == MOST_TURNS:
            break
        turns.append(turn)
    return turns[::-1]


def _turn(message: Message, chat: Chat, run: Run) -> Turn:
    text = message.text
    if message.routine:
        text = f'(Posted by the routine "{message.routine}") {text}'
    if message.speaker == "agent" and message.agent_id == run.agent_id:
        return Turn("assistant", text)
    if message.speaker == "person" and message.person_id == run.person_id and not chat.group:
        return Turn("user", text)
    return Turn("user", f"{message.author}: {text}")


def _briefing(scene: Scene, chat: Chat, asker: Person | None, timezone: str | None) -> str:
    wall = wall_time(scene.rt.clock.now(), zone(timezone))
    sentences = [
        f'You are answering {asker.name if asker else "the admin"} in the chat "{chat.name}".',
        f"It is {wall:%A} {wall.day} {wall:%B %Y, %H:%M} ({timezone or 'UTC'}).",
    ]
    if not timezone:
        sentences.append("Their time zone is not known.")
    if chat.group and scene.agent:
        sentences.append(
            f"This is a group chat, where you are {scene.agent.name}. "
            "If you have nothing to add, answer [SILENT]."
        )
    return " ".join(sentences)
