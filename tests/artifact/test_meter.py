from collections import Counter

from tests.support.clock import NINE
from tests.support.meter import MeteredTable
from tests.support.tables import create_table
from tests.support.world import World


def test_the_meter_bills_the_requests_and_writes_that_ministack_sees(aws):
    client = aws.client("dynamodb")
    table = MeteredTable(create_table(client, "metered"))
    world = World(table)
    world.api.routine(world.api.agent(world.api.guild()), instruction="Write. " * 280)
    calls, units = Counter(), []

    def ask(params, **_):
        params["ReturnConsumedCapacity"] = "TOTAL"

    def note(parsed, model, **_):
        calls[model.name] += 1
        if model.name in ("PutItem", "TransactWriteItems"):
            consumed = parsed["ConsumedCapacity"]
            units.append((consumed[0] if isinstance(consumed, list) else consumed)["CapacityUnits"])

    client.meta.events.register("provide-client-params.dynamodb", ask)
    client.meta.events.register("after-call.dynamodb", note)
    with table.billing() as bill:
        world.run_until(NINE)

    # The meter itself reads what each commit replaces.
    assert (calls - bill.calls).keys() == {"BatchGetItem"}
    assert not bill.calls - calls
    assert bill.write_units == sum(units) > 0
