import json
from datetime import timedelta

import pytest

from shared.engine.notices import raise_attention, record_activity
from shared.store.records.guilds import Guild
from shared.store.records.notices import News
from shared.store.transaction import Transaction
from tests.support.clock import NINE
from tests.support.telling import BROKEN, attention, notify


def tell(world, guild, count, how=raise_attention, title="Failed"):
    record = world.store.get(Guild, guild["id"], guild["id"])
    for number in range(count):
        how(tx := Transaction(), world.rt, record, News(topic="other", title=f"{title} {number}"))
        assert world.rt.commit(tx)
    world.drain()


def test_an_outage_sends_ten_notices_and_one_digest_of_the_rest(
    world, api, guild, agent, endpoint, inbox
):
    notify(api, guild, inbox, "discord")
    endpoint.usual = BROKEN
    for number in range(17):
        api.routine(agent, description=f"Report {number}")

    world.run_until(NINE + timedelta(minutes=4))
    assert len(inbox.calls) == 10
    world.run_for(minutes=20)

    [digest] = [call.json["content"] for call in inbox.calls[10:]]
    assert digest.startswith('**7 more attention items in 5 minutes**\nfailure: 7\n"Report')
    assert digest.endswith(f"and 2 more\n<http://routines.test/console/{guild['id']}/attention>")
    sent = [item["delivery"] for item in attention(api, guild)]
    assert [each["status"] for each in sent] == ["delivered"] * 17
    assert len({each["id"] for each in sent}) == 11


@pytest.mark.parametrize(("kind", "at_once"), [("slack", 10), ("webhook", 12)])
def test_successes_hold_up_no_failure_and_a_webhook_gets_every_notice(
    world, api, guild, inbox, kind, at_once
):
    notify(api, guild, inbox, kind)

    tell(world, guild, 12, record_activity, "Succeeded")
    tell(world, guild, 1)

    assert len(inbox.calls) == at_once + 1
    assert "Failed 0" in json.dumps(inbox.calls[-1].json)


def test_once_it_is_calm_a_notice_goes_at_once_again(world, api, guild, inbox):
    notify(api, guild, inbox, "discord")
    tell(world, guild, 11)
    world.run_for(minutes=6)

    tell(world, guild, 1, title="Later")

    assert [call.json["content"].split("**")[1] for call in inbox.calls[10:]] == [
        "1 more attention item in 5 minutes",
        "Later 0",
    ]
