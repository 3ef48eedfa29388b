"""Reading, editing and deleting a routine of any source, by its id."""

from collections import Counter
from collections.abc import Mapping, Sequence

from functions.api.console.catalogue import t
from functions.api.console.times import moment, relative
from functions.api.console.visits import Visit
from shared.operations import jobs
from shared.operations.access import visible_routine
from shared.operations.overview import overview
from shared.operations.roster import Filters
from shared.operations.schedules import SchedulePatch, delete_schedule, update_schedule
from shared.rules.errors import NotFound
from shared.views.batches import Skip
from shared.views.overview import Row
from shared.views.schedules import Schedule


def row_of(visit: Visit, schedule_id: str) -> Row:
    found = overview(visit.caller, visit.guild_id, Filters(schedule_id=schedule_id)).items
    if not found:
        raise NotFound(t("routines.noun"), t("routines.may_be_deleted"))
    return found[0]


def revise(visit: Visit, schedule_id: str, patch: Mapping[str, object], **of_job: bool) -> Schedule:
    _, agent, _ = visible_routine(visit.caller, schedule_id)
    if agent.job:
        return jobs.update_job(visit.caller, schedule_id, jobs.JobPatch.parse({**patch, **of_job}))
    return update_schedule(visit.caller, agent.id, schedule_id, SchedulePatch.parse(patch))


def remove(visit: Visit, schedule_id: str) -> None:
    _, agent, _ = visible_routine(visit.caller, schedule_id)
    if agent.job:
        jobs.delete_job(visit.caller, schedule_id)
    else:
        delete_schedule(visit.caller, agent.id, schedule_id)


def what_comes_next(visit: Visit, routine: Schedule) -> str:
    """A sentence to follow the news of a change."""
    if routine.health.detail:
        return routine.health.detail
    if routine.paused:
        return t("routines.next.paused")
    if not visit.guild.routines_enabled:
        return t("routines.next.held")
    if at := routine.next_run_at:
        return t("routines.next.at", moment=moment(at), relative=relative(at))
    return t("routines.next.event" if routine.event else "routines.next.never")


def left_alone(skipped: Sequence[Skip]) -> str:
    """How many routines a batch passed over, for each reason. To follow another sentence."""
    reasons = Counter(skip.detail for skip in skipped)
    return "".join(t("routines.many.left", count=count, why=why) for why, count in reasons.items())
