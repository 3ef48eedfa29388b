"""The people of a guild."""

from typing import Annotated, Literal

from pydantic import Field

from shared.engine.edits import Edit
from shared.engine.leavers import tell_of_leaver
from shared.operations.access import found_in, operated_guild, require_admin, visible_guild
from shared.operations.callers import AgentIds, Caller
from shared.operations.editing import change, create, log_difference
from shared.operations.listing import in_order
from shared.rules.errors import Conflict, Invalid, NotFound
from shared.rules.ids import new_id
from shared.rules.model import Id, Model, Name, omitted
from shared.rules.zones import ZoneName
from shared.store.records.agents import Agent
from shared.store.records.guilds import Person
from shared.views.guilds import PersonView
from shared.views.pages import PAGE, Page

PersonRole = Literal["admin", "operator", "viewer"]
SomeAgents = Annotated[tuple[Id, ...], Field(max_length=100)] | None


class NewPerson(Model):
    name: Name
    role: PersonRole = "operator"
    agent_ids: SomeAgents = None
    timezone: ZoneName | None = None


class PersonPatch(NewPerson):
    name: Name = omitted()


def create_person(caller: Caller, guild_id: str, given: NewPerson) -> PersonView:
    def work(edit: Edit) -> PersonView:
        operated_guild(caller, guild_id)
        _require_free(edit, given.name)
        return PersonView.showing(add_person(edit, caller, given))

    return create(caller, guild_id, PersonView, work)


def add_person(edit: Edit, caller: Caller, given: NewPerson) -> Person:
    person = Person(
        **given.fields_of(NewPerson),
        guild_id=edit.guild_id,
        id=new_id("per", edit.guild_id),
        created_at=edit.now,
    )
    _check(edit, caller, person)
    after = PersonView.showing(person).model_dump(mode="json")
    edit.log(person, "created", f'Added "{person.name}"', after=after)
    return edit.tx.put(person)


def list_people(
    caller: Caller, guild_id: str, cursor: str | None = None, limit: int = PAGE
) -> Page[PersonView]:
    visible_guild(caller, guild_id)
    people, cursor = in_order(caller.rt.store, Person, guild_id, cursor, limit)
    return Page[PersonView](items=[PersonView.showing(each) for each in people], next_cursor=cursor)


def update_person(caller: Caller, guild_id: str, person_id: str, patch: PersonPatch) -> PersonView:
    """Anyone may set their own zone. The rest is for an operator of the whole guild."""

    def work(edit: Edit) -> Person:
        own_zone = caller.actor.person_id == person_id and patch.given().keys() <= {"timezone"}
        (visible_guild if own_zone else operated_guild)(caller, guild_id)
        person = _member(caller, guild_id, person_id)
        if patch.name and patch.name.casefold() != person.name.casefold():
            _require_free(edit, patch.name)
        return revise_person(edit, caller, person, person.but(**patch.given()))

    return PersonView.showing(change(caller, guild_id, work))


def revise_person(edit: Edit, caller: Caller, old: Person, person: Person) -> Person:
    if old.role == "admin":
        require_admin(caller)
    if (person.role, person.agent_ids) != (old.role, old.agent_ids):
        _check(edit, caller, person)
    views = PersonView.showing(old), PersonView.showing(person)
    return edit.tx.put(person) if log_difference(edit, person, person.name, *views) else old


def remove_person(caller: Caller, guild_id: str, person_id: str) -> None:
    """Their tokens stop working. Their routines go on, flagged until someone takes them over."""

    def work(edit: Edit) -> None:
        guild = operated_guild(caller, guild_id)
        person = _member(caller, guild_id, person_id)
        if person.role == "admin":
            require_admin(caller)
        edit.tx.put(person.but(left_at=edit.now))
        edit.log(person, "deleted", f'Removed "{person.name}"')
        tell_of_leaver(edit, guild, person)

    change(caller, guild_id, work)


def person_called(edit: Edit, name: str) -> Person | None:
    people = edit.rt.store.query(Person, edit.guild_id)
    alike = (
        each for each in people if not each.left_at and each.name.casefold() == name.casefold()
    )
    return next(alike, None)


def check_agents(edit: Edit, agent_ids: AgentIds, field: str) -> None:
    agents = edit.rt.store.get_many(Agent, edit.guild_id, agent_ids or ())
    if any(each not in agents or agents[each].deleted for each in agent_ids or ()):
        raise Invalid(f"{field}: This guild has no such agent. Check the id.", field=field)


def _check(edit: Edit, caller: Caller, person: Person) -> None:
    if person.role == "admin":
        require_admin(caller)
        if person.agent_ids is not None:
            raise Invalid("agent_ids: An admin cannot be limited. Remove it.", field="agent_ids")
    check_agents(edit, person.agent_ids, "agent_ids")


def _member(caller: Caller, guild_id: str, person_id: str) -> Person:
    person = found_in(caller, guild_id, Person, person_id, "person")
    if person.left_at:
        raise NotFound("person")
    return person


def _require_free(edit: Edit, name: str) -> None:
    if person_called(edit, name):
        raise Conflict("name: Someone here already has this name. Choose another.", field="name")
