"""A month's bill and the limits of a stack, from measured usage and us-east-1's list prices."""

from math import expm1

from shared.engine.watch import _MOST_A_LOOK, PASS
from shared.runtime import HORIZON, SLICE
from shared.store.dynamo import SHARDS
from tests.support.stack import Stack

DAYS, DAY, MILLION, GB = 30, 86_400, 10**6, 2**30
AGENT_SECONDS = 2
"""How long an agent is taken to hold the connection."""
_LAMBDA_LOG_BYTES = 400
"""Lambda's own three lines about an invocation."""
_POLLS_A_MINUTE = 15
"""Five pollers of the capping queue, each waiting 20 seconds."""
_STACK = Stack()


def month(usage, a_day):
    """Dollars by line, with the free tier that does not expire. Wake-ups fall at random seconds."""
    ticks, wake_ups, rate = DAYS * 24 * 60, DAYS * a_day, a_day / DAY

    def total(name):
        return ticks * usage.tick[name] + wake_ups * usage.wake_up.get(name, 0)

    # The wake-ups of one second share an invocation, and a tick with work ahead stays for the next.
    invokes = DAYS * DAY * -expm1(-rate) * usage.wake_up["invokes"]
    staying = -expm1(-rate * HORIZON.total_seconds())
    ticker_seconds = ticks * (PASS.total_seconds() * (1 + staying) + usage.pass_seconds)
    fire_seconds = invokes * AGENT_SECONDS + wake_ups * usage.fire_seconds
    gb_seconds = ticker_seconds * _gb("ticker") + fire_seconds * _gb("fire")
    stored = a_day * int(_STACK.ref("RetentionDays")) * usage.stored_bytes / GB
    logged = (total("log_bytes") + (ticks + invokes) * _LAMBDA_LOG_BYTES) / GB
    polls = ticks * _POLLS_A_MINUTE + 3 * invokes if a_day <= 1000 else 0
    return {
        "Lambda time": _over(gb_seconds, 400_000) * 0.0000133334,
        "Lambda requests": _over(ticks + invokes, MILLION) * 0.20 / MILLION,
        "DynamoDB writes": total("write_units") * 0.625 / MILLION,
        "DynamoDB reads": total("read_units") * 0.125 / MILLION,
        "DynamoDB storage and recovery": _over(stored, 25) * 0.25 + stored * 0.20,
        "Logs": _over(logged, 5) * (0.50 + 0.03),
        "Alarms": _over(_alarm_metrics(), 10) * 0.10,
        "Secrets": len(_STACK.resources("AWS::SecretsManager::Secret")) * 0.40,
        "The capping queue": _over(polls, MILLION) * 0.40 / MILLION,
    }


def scheduler_month(a_day):
    """What EventBridge Scheduler asks for as many invocations."""
    return _over(DAYS * a_day, 14 * MILLION) / MILLION


def limits(usage):
    """(Wake-ups a second, what limits them, how to raise it), lowest first."""
    writes, due_writes = usage.wake_up["write_units"], usage.wake_up["due_write_units"]
    return sorted(
        [
            (
                4000 / writes,
                "A new table takes 4,000 write units a second",
                "Set `WarmWriteUnits`. The table also grows with use, to twice its last peak",
            ),
            (
                40_000 / writes,
                "A table's quota is 40,000 write units a second",
                "Ask Service Quotas for more",
            ),
            (
                SHARDS * 1000 / due_writes,
                f"The due index has {SHARDS} shards, each of 1,000 write units a second",
                "Raise `SHARDS` in `shared/store/dynamo.py`, and never lower it",
            ),
            (
                _MOST_A_LOOK / PASS.total_seconds(),
                f"A pass reads {_MOST_A_LOOK:,} due items",
                "Raise `_MOST_A_LOOK` in `shared/engine/watch.py`, and the ticker's memory",
            ),
            (
                896 * SLICE / (AGENT_SECONDS + SLICE * usage.fire_seconds),
                f"A quota of 1,000 leaves fire 896 invocations of {SLICE} runs",
                "Raise Lambda's quota",
            ),
        ]
    )


def _gb(function):
    return _STACK.function(function)["MemorySize"] / 1024


def _over(used, free):
    return max(0, used - free)


def _alarm_metrics():
    alarms = _STACK.resources("AWS::CloudWatch::Alarm").values()
    return sum(sum("MetricStat" in m for m in alarm.get("Metrics", [])) or 1 for alarm in alarms)
