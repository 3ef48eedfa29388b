"""Writes docs/cost.md."""

import os
import platform

from bench.support.prices import AGENT_SECONDS, DAY, MILLION, limits, month, scheduler_month
from bench.support.usage import measured
from infra.aws.template import ROOT
from tests.support.environment import isolate

LOADS = (0, 1000, MILLION)
ROUTINES = 10 * MILLION
PAGE = """\
# Cost and capacity

`make cost` writes this page. It measures usage on one machine and applies us-east-1's list prices,
which are in `bench/support/prices.py`. No figure comes from an AWS bill.

The prices of Lambda, of DynamoDB's requests and storage, and CloudWatch's free tier are from AWS's
pages. Those of point-in-time recovery, log ingestion, alarms, secrets, SQS and EventBridge
Scheduler were checked only against others' copies of them. That of log storage was not checked.

## A month

{month}

- The free tier that does not expire is counted, and one stack uses most of it: Lambda's 400,000
  GB-seconds, ten metrics, ten alarm metrics and 5 GB of logs. A second stack pays for those.
- Wake-ups fall at random seconds, and each agent holds the connection for {agent} seconds.
  The ticker then stays awake more, which is most of the step up from idle. An agent that answers
  202 and reports later costs fire no waiting.
- Requests to the API and the agents' own model calls are not counted. The capping queue is counted
  for the first two columns, since a larger account does without it.
- EventBridge Scheduler asks $1 a million after 14 million. It invokes a target within the minute;
  the function that calls the agent, the busy lock and the history of runs are extra.

## What was measured

{usage}

A wake-up is a webhook routine with a 500-character instruction, over a day of hourly runs, with its
share of the daily chores. Units are DynamoDB's billing rules applied to each request, indexes
included. Durations are medians of the built functions under `awslambdaric` against ministack, on
{machine}; Lambda's will differ. A finished run takes {stored:,} bytes in the table.

## On the way to 10 million routines

The number stored does not matter, since nothing scans. The rate at which they come due does: 10
million daily routines make {rate:,.0f} wake-ups a second if spread evenly, and far more at nine
o'clock. Past a limit, wake-ups are late but not lost.

On a new account the first limit is Lambda's quota of 10, where three slow agents delay the rest:
[raise it](aws.md#concurrency). After that, the first is at **{first_rate:,.0f} wake-ups a second**:
{first}.
These limits are computed from the usage above, and were not reached in a test.

{limits}

A guild holds 500 routines, so 10 million need 20,000 guilds.
"""


def page(usage):
    bills = [month(usage, load) for load in LOADS]
    rows = {line: [bill[line] for bill in bills] for line in bills[0]}
    rows["**Routines**"] = [sum(bill.values()) for bill in bills]
    rows["EventBridge Scheduler alone"] = [scheduler_month(load) for load in LOADS]
    ceilings = limits(usage)
    return PAGE.format(
        month=_table(
            ["", "Idle", "1,000 wake-ups a day", "A million a day"],
            *([line, *(f"${each:,.2f}" for each in costs)] for line, costs in rows.items()),
        ),
        usage=_usage_table(usage),
        limits=_table(
            ["Wake-ups a second", "Limit", "To raise it"],
            *([f"{rate:,.0f}", what, cure] for rate, what, cure in ceilings),
        ),
        agent=AGENT_SECONDS,
        machine=f"{os.cpu_count()} {platform.machine()} cores",
        stored=usage.stored_bytes,
        rate=ROUTINES / DAY,
        first_rate=ceilings[0][0],
        first=ceilings[0][1][0].lower() + ceilings[0][1][1:],
    )


def _usage_table(usage):
    names = {
        "requests": "DynamoDB requests",
        "read_units": "Read units",
        "write_units": "Write units",
        "invokes": "Invocations of fire",
        "log_bytes": "Bytes of log",
    }
    counts = (
        [label, *(f"{round(used.get(name, 0), 1):,g}" for used in (usage.tick, usage.wake_up))]
        for name, label in names.items()
    )
    took = (f"{usage.pass_seconds * 1000:,.0f} ms a pass", f"{usage.fire_seconds * 1000:,.0f} ms")
    return _table(["", "An idle minute", "A wake-up"], *counts, ["Our own time", *took])


def _table(head, *rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


if __name__ == "__main__":
    isolate()
    (ROOT / "docs/cost.md").write_text(page(measured()))
