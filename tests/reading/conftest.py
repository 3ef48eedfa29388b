import pytest

from tests.support.api import ECHO


class Reader:
    """One guild's overview, calendar and totals."""

    def __init__(self, api, guild):
        self.api, self.path = api, f"/api/guilds/{guild['id']}"

    def overview(self, **filters):
        return self.api.get(f"{self.path}/overview", **filters)

    def titles(self, **filters):
        return [row["title"] for row in self.api.items(f"{self.path}/overview", **filters)]

    def row(self, routine):
        [row] = self.overview(schedule_id=routine["id"])["items"]
        return row

    def calendar(self, first="2027-03-01", last=None, **filters):
        bounds = {"from": first, "to": last or first}
        return self.api.get(f"{self.path}/calendar", **bounds, **filters)

    def story(self, first="2027-03-01", last=None, **filters):
        """Day and time, outcome and reason of each occurrence, which the day counts must match."""
        calendar = self.calendar(first, last, **filters)
        for day in calendar["days"]:
            outcomes = [o["outcome"] for o in calendar["occurrences"] if o["day"] == day["day"]]
            assert day == {name: outcomes.count(name) for name in day} | {"day": day["day"]}
        return [
            " ".join(filter(None, [each["at"][8:16], each["outcome"], each["reason"]]))
            for each in calendar["occurrences"]
        ]

    def totals(self, first="2027-03-01", last=None, **filters):
        bounds = {"from": first, "to": last or first}
        return self.api.get(f"{self.path}/totals", **bounds, **filters)

    def why(self, routine, when):
        return self.api.get(f"/api/schedules/{routine['id']}/why", when=when)

    def switch(self, on):
        self.api.put(self.path, {"routines_enabled": on})

    def event(self, name, kind="ticket.opened"):
        self.api.post(f"{self.path}/events", {"id": name, "type": kind, "payload": {}})

    def as_role(self, role, **fields):
        guild = {"id": self.path.rpartition("/")[2]}
        return Reader(self.api.acting_as(guild, role, **fields), guild)


@pytest.fixture
def read(api, guild):
    return Reader(api, guild)


@pytest.fixture
def echo(api, guild):
    return api.agent(guild, ECHO, "Echo")
