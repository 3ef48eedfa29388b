"""What is kept or left unread for speed changes no answer."""

from tests.support.clock import utc
from tests.support.meter import MeteredTable


def test_the_same_days_are_counted_afresh_as_time_passes_and_a_timing_changes(
    world, api, guild, echo
):
    routine = api.routine(echo, cron="0 9,15 * * *")

    def days():
        asked = {"from": "2027-03-01", "to": "2027-03-03"}
        found = api.get(f"/api/guilds/{guild['id']}/calendar", **asked)["days"]
        return [(day["ran"], day["upcoming"]) for day in found]

    assert days() == [(0, 2), (0, 2), (0, 2)]
    world.run_until(utc("2027-03-02T10:00"))
    assert days() == [(2, 0), (1, 1), (0, 2)]
    api.patch(f"/api/agents/{echo['id']}/schedules/{routine['id']}", {"cron": "0 12,13,14 * * *"})
    assert days() == [(2, 0), (1, 3), (0, 3)]


def test_why_reads_no_other_routine(world, api, echo):
    routine = api.routine(echo)
    world.store.table = MeteredTable(world.table)

    def reads():
        with world.store.table.billing() as bill:
            api.get(f"/api/schedules/{routine['id']}/why")
        return bill.read_units

    reads()
    alone = reads()
    for minute in range(20):
        api.routine(echo, cron=f"{minute} 10 * * *")

    assert reads() == alone
