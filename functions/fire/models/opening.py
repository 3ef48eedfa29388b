"""How a model run begins: the system prompt with the Memory, the chat so far, and one message."""

from datetime import datetime

from shared.engine.conversation import conversation_of
from shared.engine.leases import Wake
from shared.engine.texts import system_prompt
from shared.engine.wakeup import message_for
from shared.store.records.transcripts import Line

_MEMORY = "# Memory\n\nYour own notes from earlier runs, which update_memory replaces.\n\n"


def opening_lines(wake: Wake, now: datetime) -> list[Line]:
    scene, memory = wake.scene, wake.extras.get("memory")
    talk = conversation_of(scene, wake.run)
    paragraphs = (
        system_prompt(scene),
        None if memory is None else f"{_MEMORY}{memory or '(Nothing yet.)'}",
        talk.briefing if talk else None,
    )
    prompt = "\n\n".join(filter(None, paragraphs))
    history = talk.history if talk else []
    return [
        *([Line(role="system", at=now, text=prompt)] if prompt else []),
        *(Line(role=turn.role, at=now, text=turn.text, earlier=True) for turn in history),
        Line(role="user", at=now, text=message_for(wake.run, scene.definition, scene.input)),
    ]
