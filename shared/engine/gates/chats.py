"""A message whose chat was deleted while it waited is not answered."""

from datetime import datetime

from shared.engine.closing import Result, stopped
from shared.engine.scenes import Scene
from shared.rules.runs import Reason, Trigger
from shared.store.records.chats import Chat
from shared.store.records.runs import Run


def bar(scene: Scene, run: Run, now: datetime) -> Result | None:
    if run.trigger is not Trigger.CHAT or not run.chat_id:
        return None
    return None if scene.rt.store.get(Chat, run.guild_id, run.chat_id) else stopped(Reason.DELETED)
