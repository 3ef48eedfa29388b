"""Adding what an export, a crontab or another scheduler holds. Nothing is overwritten."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Self

from pydantic import Field, JsonValue, StrictBool, model_validator

from shared.engine.edits import Edit
from shared.operations.access import operated_guild
from shared.operations.bulk import change_each, rehearsing
from shared.operations.callers import Caller
from shared.operations.moving import agents, routines, surroundings
from shared.operations.uploads import UploadIds, joined
from shared.rules.errors import Conflict, Forbidden, Invalid
from shared.rules.exports import SECTIONS, SHAPES, Section
from shared.rules.ids import guild_of
from shared.rules.model import Model
from shared.views.moving import Arrival, Imported

Contents = dict[Section, Annotated[list[dict[str, JsonValue]], Field(max_length=5000)]]
_Item = dict[str, JsonValue]

_ALONE: dict[Section, Callable[[Caller, str, Any], Arrival]] = {
    "settings": surroundings.add_settings,
    "channels": surroundings.find_channel,
    "connections": surroundings.add_connection,
    "lifecycles": surroundings.add_lifecycle,
}
_STAGED: dict[Section, Callable[..., Arrival]] = {
    "agents": agents.stage_agent,
    "texts": agents.stage_text,
    "chats": agents.stage_chat,
    "routines": routines.stage_routine,
}


class Import(Model):
    contents: Contents | None = None
    """Sections of an export, with their ids moved to this guild."""
    uploads: UploadIds = ()
    """The parts of contents that are too large for one request."""
    dry_run: StrictBool = False

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.contents is None) == (not self.uploads):
            raise ValueError("Give either contents or their uploads")
        return self


def import_contents(caller: Caller, guild_id: str, asked: Import) -> Imported:
    """Each item is made whole or not at all, and one that is refused holds up no other.

    If the writes are cut short, importing again finishes them.
    """
    operated_guild(caller, guild_id)
    if asked.uploads:
        asked = asked.but(
            contents=Import.parse({"contents": joined(caller, guild_id, asked.uploads)}).contents
        )
    sections = [(name, (asked.contents or {}).get(name, [])) for name in SECTIONS]
    # A refusal may come when part of its item is staged, so refusals are found in a rehearsal.
    understudy, _ = rehearsing(caller)
    tried = [_imported(understudy, guild_id, *section, rehearsal=True) for section in sections]
    if asked.dry_run:
        return Imported(dry_run=True, items=[_never_made(each) for some in tried for each in some])
    caller, items = replace(caller, repeatable=None), list[Arrival]()
    for (name, given), rehearsed in zip(sections, tried, strict=True):
        taken = [item for item, its in zip(given, rehearsed, strict=True) if _taken(its)]
        made = iter(_imported(caller, guild_id, name, taken, rehearsal=False))
        items += [next(made) if _taken(each) else each for each in rehearsed]
    return Imported(dry_run=False, items=items)


def _imported(
    caller: Caller, guild_id: str, section: Section, items: Sequence[_Item], *, rehearsal: bool
) -> list[Arrival]:
    def take(add: Callable[[Any], Arrival], item: _Item) -> Arrival:
        try:
            return add(_checked(guild_id, section, item))
        except (Invalid, Conflict, Forbidden) as refusal:
            if not rehearsal:
                raise
            name = str(item.get("name") or item.get("description") or "")[:400]
            return Arrival(section=section, name=name, outcome="not-taken", detail=refusal.detail)

    def begin(edit: Edit, _: object) -> Callable[[_Item], Arrival]:
        guild = operated_guild(caller, guild_id)
        return partial(take, partial(_STAGED[section], edit, caller, guild))

    if section in _ALONE:
        return [take(partial(_ALONE[section], caller, guild_id), item) for item in items]
    return change_each(caller, guild_id, items, begin)


def _checked(guild_id: str, section: Section, item: _Item) -> Model:
    saved = SHAPES[section].parse(item)
    for field in ("id", "agent_id", "chat_id", "made_through"):
        if (its_id := getattr(saved, field, None)) and guild_of(its_id) != guild_id:
            raise Invalid(f"{field}: This id is not of this guild. Move it here first.")
    return saved


def _taken(arrival: Arrival) -> bool:
    return arrival.outcome != "not-taken"


def _never_made(arrival: Arrival) -> Arrival:
    return arrival.but(
        id=None if arrival.outcome == "created" else arrival.id,
        secrets=tuple(secret for secret in arrival.secrets if not secret.value),
    )
