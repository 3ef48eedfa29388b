"""Guilds, and the switch that holds all of one's routines."""

from shared.engine.chores import CHORE_LEASE
from shared.engine.edits import Edit
from shared.engine.holding import release_guild
from shared.operations.access import operated_guild, own_guild, require_admin, visible_guild
from shared.operations.callers import Caller
from shared.operations.editing import change, create, log_difference
from shared.operations.listing import in_order
from shared.operations.vetting import Saving
from shared.rules.ids import new_guild_id
from shared.rules.model import Name, omitted
from shared.rules.options import GuildOptions
from shared.store.record import NO_GUILD
from shared.store.records.chores import GuildPurge, Release
from shared.store.records.guilds import Guild
from shared.store.records.routines import Era
from shared.views.guilds import GuildView, guild_view
from shared.views.pages import PAGE, Page


class NewGuild(GuildOptions):
    name: Name


class GuildPatch(GuildOptions):
    name: Name = omitted()


def create_guild(caller: Caller, given: NewGuild, *, sample: bool = False) -> GuildView:
    require_admin(caller)
    guild_id = new_guild_id()

    def work(edit: Edit) -> GuildView:
        guild = Guild(
            guild_id=guild_id, id=guild_id, created_at=edit.now, sample=sample, **given.given()
        )
        guild = edit.tx.put(Saving(edit, caller, guild, None, None, guild).vetted("guild"))
        after = NewGuild.showing(guild).model_dump(mode="json")
        edit.log(guild, "created", f'Created "{guild.name}"', after=after)
        return guild_view(guild, edit.rt.settings)

    # A repeat draws another id, so it could not find a reply that was kept in the guild.
    return create(caller, guild_id, GuildView, work, home=NO_GUILD)


def list_guilds(caller: Caller, cursor: str | None = None, limit: int = PAGE) -> Page[GuildView]:
    if caller.guild_id:
        own = guild_view(own_guild(caller, caller.guild_id), caller.rt.settings)
        return Page[GuildView](items=[own], next_cursor=None)
    guilds, cursor = in_order(caller.rt.store, Guild, NO_GUILD, cursor, limit)
    items = [guild_view(guild, caller.rt.settings) for guild in guilds if not guild.deleted]
    return Page[GuildView](items=items, next_cursor=cursor)


def get_guild(caller: Caller, guild_id: str) -> GuildView:
    return guild_view(visible_guild(caller, guild_id), caller.rt.settings)


def update_guild(caller: Caller, guild_id: str, patch: GuildPatch) -> GuildView:
    def work(edit: Edit) -> tuple[Guild, Release | None]:
        old = operated_guild(caller, guild_id)
        given = patch.given()
        guild = Saving(edit, caller, old, None, old, old.but(**given), frozenset(given)).vetted(
            "guild"
        )
        unswitched = NewGuild.showing(guild, routines_enabled=old.routines_enabled)
        log_difference(edit, guild, guild.name, NewGuild.showing(old), unswitched)
        marker = None
        if guild.routines_enabled != old.routines_enabled:
            guild, marker = _switched(edit, guild)
        return guild if guild == old else edit.tx.put(guild), marker

    guild, marker = change(caller, guild_id, work)
    if marker:
        release_guild(caller.rt, marker)
    return guild_view(guild, caller.rt.settings)


def delete_guild(caller: Caller, guild_id: str) -> None:
    """Nothing starts once this returns. What the guild held is deleted soon after."""

    def work(edit: Edit) -> None:
        guild = visible_guild(caller, guild_id)
        require_admin(caller)
        edit.tx.put(guild.but(deleted=True))
        edit.tx.overwrite(GuildPurge(guild_id=guild_id, id=guild_id, due=edit.now))
        edit.log(guild, "deleted", f'Deleted "{guild.name}"')

    change(caller, guild_id, work)


def _switched(edit: Edit, guild: Guild) -> tuple[Guild, Release | None]:
    on = guild.routines_enabled
    edit.log(
        guild,
        "switched",
        f"Switched routines {'on' if on else 'off'}",
        before={"routines_enabled": not on},
        after={"routines_enabled": on},
    )
    if not on:
        return guild.but(disabled_at=edit.now), None
    edit.tx.overwrite(
        Era(
            guild_id=guild.id,
            id=f"{Era.id_from(edit.now)}#{edit.ledger.changes}",
            since=guild.disabled_at or guild.created_at,
            until=edit.now,
            expires_at=edit.now + edit.rt.settings.history,
        )
    )
    marker = edit.tx.overwrite(Release(guild_id=guild.id, id=guild.id, due=edit.now + CHORE_LEASE))
    return guild.but(enabled_at=edit.now, disabled_at=None), marker
