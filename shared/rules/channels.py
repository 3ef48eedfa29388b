"""Where a routine's output goes, and how long we keep trying to get it there."""

import unicodedata
from datetime import timedelta
from random import Random
from typing import Literal

from shared.rules.ids import derived_id
from shared.rules.options import AgentOptions, RoutineOptions

Service = Literal["webhook", "slack", "discord"]

MOST_CHANNELS = 50
MOST_SETBACKS = 8
LONGEST_DELIVERY = timedelta(hours=24)
_FIRST_WAIT = timedelta(seconds=5)
_LONGEST_WAIT = timedelta(hours=1)


def channel_id(guild_id: str, name: str) -> str:
    """Names that differ only in letter case, a leading # or how accents are encoded are one."""
    folded = unicodedata.normalize("NFC", name.removeprefix("#").casefold())
    return derived_id("chn", guild_id, folded)


def channels_for(routine: RoutineOptions, agent: AgentOptions | None) -> tuple[str, ...]:
    """The routine's own target, else its agent's default. A chat or a `reply_to` is one too."""
    if routine.delivery == "silent":
        return ()
    if routine.deliver_to or routine.chat_id or routine.post == "new" or routine.reply_to:
        return routine.deliver_to
    return (agent.default_channel,) if agent and agent.default_channel else ()


def wait_before_retry(attempts: int, asked: timedelta | None, rng: Random) -> timedelta:
    """Spread at random, so that a crowd that was turned away does not come back together."""
    usual: timedelta = min(_FIRST_WAIT * 4 ** min(attempts - 1, 6), _LONGEST_WAIT)
    return max(usual, asked or timedelta()) + usual * rng.random() / 2
