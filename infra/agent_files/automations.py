"""One entry under `automations`, as the manifest has it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from infra.agent_files.mistakes import Mistakes
from infra.agent_files.shapes import AutomationEntry
from infra.agent_files.surfaces import Surface
from shared.rules.cadence import Cadence, settle
from shared.rules.errors import Invalid, Never
from shared.rules.manifest import Automation, name_key
from shared.rules.options import RoutineOptions
from shared.rules.subagents import nearest_first, qualified

_RAN_ITS_COURSE = ("past-one-shot", "ended", "exhausted")


def automation_from(
    surface: Surface, key: str, surfaces: Mapping[str, Surface], now: datetime
) -> dict[str, Any]:
    """`surfaces` are all of the agent's, by the `name_key` of their qualified names."""
    entry, name = surface.file.automations[key], qualified(surface.subagent, key)
    try:
        subagent, doer = _carried_out_by(surface, entry, surfaces)
        fields = {
            "name": name,
            "description": entry.description or name,
            "instruction": entry.message or f'Carry out the automation "{key}".',
            **_timing(entry, entry.timezone or surface.timezone, now),
            **doer.defaults,
            **entry.model_dump(include=set(RoutineOptions.model_fields), exclude_unset=True),
            "subagent": subagent,
            "idempotency": entry.idempotency and qualified(surface.subagent, entry.idempotency),
        }
        automation = Automation.parse(fields)
        _check_listed(automation, entry, doer)
    except Invalid as refusal:
        field = str(refusal.facts.get("field") or "schedule").removeprefix("event.").split(".")
        place = ("automations", key, *field)
        if field[0] in Cadence.model_fields and field[0] not in surface.document.find(place)[0]:
            place = ("automations", key, "schedule", *field)
        detail = refusal.detail.replace("when: ", "schedule: ", 1).removeprefix("event.")
        raise Mistakes([surface.document.mistake(place, detail)]) from None
    return {"name": name} | automation.model_dump(mode="json", exclude_defaults=True)


def settled(given: Cadence, now: datetime, zone: str | None = None) -> Cadence:
    """A timing that has run its course stays in its file, so only the server can refuse it."""
    try:
        return settle(given, now=now, local_zone=zone)
    except Never as never:
        if never.facts.get("reason") not in _RAN_ITS_COURSE:
            raise
        return settle(given, now=now, local_zone=zone, allow_never=True)


def _carried_out_by(
    surface: Surface, entry: AutomationEntry, surfaces: Mapping[str, Surface]
) -> tuple[str | None, Surface]:
    for name in nearest_first(surface.subagent, entry.subagent) if entry.subagent else ():
        if doer := surfaces.get(name_key(name)):
            return doer.subagent, doer
    return entry.subagent or surface.subagent, surface


def _timing(entry: AutomationEntry, zone: str | None, now: datetime) -> dict[str, Any]:
    """Words stay words, since some of them count from the moment of saving."""
    if not (given := entry.schedule):
        event = {"type": entry.trigger, "connection": entry.connection, "filter": entry.filter}
        return {"event": event}
    if zone and not given.timezone and given.cron:
        given = given.but(timezone=zone)
    compiled = settled(given, now, zone)
    fields = given.model_dump(mode="json", exclude_defaults=True)
    if zone and not given.timezone and not given.window:
        # The words may name a zone of their own.
        fields["timezone"] = compiled.zone_name or zone
    return fields


def _check_listed(automation: Automation, entry: AutomationEntry, doer: Surface) -> None:
    """A file that lists its capabilities or its channels uses no others."""
    for key, names, listing, listed in (
        ("connection", filter(None, [entry.connection]), "capabilities", automation.capabilities),
        ("delivery", entry.deliver_to, "channels", doer.channels or None),
    ):
        for name in names:
            if listed is not None and name_key(name) not in map(name_key, listed):
                raise Invalid(f'{key}: "{name}" is not among the {listing}. Add it.', field=key)
