"""Routines whose maker has left. They keep running, and someone is asked to take them over."""

from shared.engine.edits import Edit
from shared.engine.notices import quoted, raise_attention, withdraw_attention
from shared.rules.english import counted
from shared.store.records.guilds import Guild, Person
from shared.store.records.notices import News
from shared.store.records.routines import Definition, Entry, Routine
from shared.store.store import Store


def routines_made_by(store: Store, guild_id: str, person_ids: set[str]) -> list[Entry]:
    """Less those that have ended."""
    routines = [each for each in store.query(Routine, guild_id) if not each.ended]
    definitions = store.get_many(Definition, guild_id, {each.definition_id for each in routines})
    return [
        Entry(routine, definition)
        for routine in routines
        if (definition := definitions.get(routine.definition_id))
        and definition.made_by in person_ids
    ]


def tell_of_leaver(edit: Edit, guild: Guild, person: Person) -> None:
    if count := len(routines_made_by(edit.rt.store, guild.id, {person.id})):
        routines = counted(count, "routine")
        news = News(
            topic="other",
            title=f"{quoted(person.name)} has left, and {routines} of theirs stayed",
            detail="Nothing was paused. Take over what is still wanted, and delete the rest.",
        )
        raise_attention(edit.tx, edit.rt, guild, news, once=_attention_key(person.id))


def all_taken_over(edit: Edit, person_id: str) -> None:
    withdraw_attention(edit.tx, edit.rt, edit.guild_id, _attention_key(person_id))


def _attention_key(person_id: str) -> str:
    return f"left {person_id}"
