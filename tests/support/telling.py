"""Channels, and what a guild has been told."""

from datetime import UTC, datetime

from standardwebhooks import Webhook

from tests.support.endpoint import Answer

BROKEN = Answer(500, "The database is down.")
SECRET_PATH = "/services/T0001/B0002/s3cr3tT0kenOfTheChannel"


def add_channel(api, guild, endpoint, kind="webhook", name="team"):
    body = {"name": name, "kind": kind, "url": endpoint.url + SECRET_PATH}
    return api.post(f"/api/guilds/{guild['id']}/channels", body)


def notify(api, guild, endpoint, kind="webhook"):
    channel = add_channel(api, guild, endpoint, kind, "alerts")
    api.put(f"/api/guilds/{guild['id']}", {"notification_channel": "alerts"})
    return channel


def attention(api, guild, **filters):
    """Oldest first."""
    return api.items(f"/api/guilds/{guild['id']}/attention", **filters)[::-1]


def activity(api, guild, **filters):
    """Oldest first."""
    return api.items(f"/api/guilds/{guild['id']}/activity", **filters)[::-1]


def topics(api, guild):
    return [item["topic"] for item in attention(api, guild)]


def row_of(api, routine, guild):
    rows = api.items(f"/api/guilds/{guild['id']}/overview")
    return next(row for row in rows if row["id"] == routine["id"])


def is_signed(call, secret):
    """Leaves out the check of the timestamp's age, which a fake clock would fail."""
    at = datetime.fromtimestamp(int(call.headers["webhook-timestamp"]), UTC)
    expected = Webhook(secret).sign(call.headers["webhook-id"], at, call.body.decode())
    return call.headers["webhook-signature"] == expected


def costing(usd, output="Done."):
    return Answer(body={"output": output, "cost_usd": usd})
