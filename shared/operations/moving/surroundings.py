"""Importing what a guild's agents share: its settings, channels, connections and hooks."""

from shared.operations.access import operated_guild
from shared.operations.callers import Caller
from shared.operations.connections import NewConnection, create_connection
from shared.operations.guilds import GuildPatch, update_guild
from shared.operations.lifecycles import NewLifecycle, create_lifecycle
from shared.rules.channels import channel_id
from shared.rules.english import listed
from shared.rules.exports import SavedChannel, SavedConnection, SavedLifecycle, SavedSettings
from shared.rules.runners import MASK
from shared.store.records.agents import Agent
from shared.store.records.channels import Channel
from shared.store.records.events import Connection
from shared.store.records.hooks import Lifecycle
from shared.views.moving import Arrival, Secret

_STAYING = {"name", "routines_enabled", "notification_channel"}


def add_settings(caller: Caller, guild_id: str, saved: SavedSettings) -> Arrival:
    """Only a guild with no agents takes them, since they would change how its own routines run."""
    guild = operated_guild(caller, guild_id)
    arrival = Arrival(section="settings", name=guild.name, outcome="existing", id=guild.id)
    differing = {
        name: value
        for name, value in saved.given().items()
        if name not in _STAYING and value != getattr(guild, name)
    }
    in_use = caller.rt.store.query(Agent, guild_id, limit=1)
    kept = [
        name
        for name in differing
        if in_use
        or getattr(guild, name) != GuildPatch.model_fields[name].default
        or (name == "allowed_targets" and caller.role != "admin")
    ]
    if taken := {name: value for name, value in differing.items() if name not in kept}:
        update_guild(caller, guild_id, GuildPatch(**taken))
    detail = f"The guild keeps its own {listed(kept)}. The export's differ." if kept else None
    return arrival.but(outcome="created" if taken else "existing", detail=detail)


def find_channel(caller: Caller, guild_id: str, saved: SavedChannel) -> Arrival:
    """A channel is little but its address, which is a secret. So it is only ever asked for."""
    if channel := caller.rt.store.get(Channel, guild_id, channel_id(guild_id, saved.name)):
        return Arrival(section="channels", name=channel.name, outcome="existing", id=channel.id)
    return Arrival(
        section="channels",
        name=saved.name,
        outcome="not-taken",
        detail="Its address is a secret. Routines that deliver to it wait until it is added again.",
        secrets=(Secret(what=f"address at {saved.host}" if saved.host else "address"),),
    )


def add_connection(caller: Caller, guild_id: str, saved: SavedConnection) -> Arrival:
    arrival = Arrival(section="connections", name=saved.name, outcome="existing")
    for known in caller.rt.store.query(Connection, guild_id):
        if known.name.casefold() == saved.name.casefold():
            return arrival.but(id=known.id)
    made = create_connection(caller, guild_id, NewConnection.showing(saved))
    secrets = Secret(what="address", value=made.url), Secret(what="secret", value=made.secret)
    return arrival.but(outcome="created", id=made.id, secrets=secrets)


def add_lifecycle(caller: Caller, guild_id: str, saved: SavedLifecycle) -> Arrival:
    arrival = Arrival(section="lifecycles", name=saved.name, outcome="existing")
    if known := caller.rt.store.at(Lifecycle, Lifecycle.key_named(guild_id, saved.name)):
        return arrival.but(id=known.id)
    made = create_lifecycle(caller, guild_id, NewLifecycle.showing(saved))
    masked = [Secret(what=f"key in {name}") for name, url in saved if MASK in (url or "")]
    signing = Secret(what="signing secret", value=made.signing_secret)
    return arrival.but(outcome="created", id=made.id, secrets=(*masked, signing))
