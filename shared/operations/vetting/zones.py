"""A guild remembers its former zones, since the days that it has counted cannot be cut again."""

from shared.operations.vetting import Saving
from shared.store.records.guilds import Guild

_MOST_KEPT = 12


def vet_guild(saving: Saving[Guild]) -> Guild:
    if not saving.before or not saving.changed("timezone"):
        return saving.after
    former = (*saving.before.former_zones, (saving.edit.now, saving.before.timezone))
    return saving.after.but(former_zones=former[-_MOST_KEPT:])
