"""Asking the timing rules directly, with no store."""

from datetime import datetime
from itertools import islice
from random import Random

from shared.rules.cadence import Cadence, settle
from shared.rules.planning import rehearse
from tests.support.clock import START

ODD_CLOCK_CHANGES = [
    ("America/New_York", "2027-03-14"),
    ("America/New_York", "2027-11-07"),
    ("Europe/Dublin", "2027-10-31"),  # Its winter time is the exception.
    ("America/Santiago", "2027-09-05"),  # No midnight.
    ("America/Santiago", "2027-04-04"),  # The last hour of a day, twice.
    ("America/Havana", "2027-11-07"),  # Two midnights.
    ("America/Nuuk", "2027-03-28"),  # A day with no last hour.
    ("Australia/Lord_Howe", "2027-10-03"),  # By half an hour.
    ("Australia/Lord_Howe", "2027-04-04"),
    ("Antarctica/Troll", "2027-03-28"),  # By two hours.
    ("Antarctica/Troll", "2027-10-31"),
    ("Pacific/Chatham", "2027-09-26"),  # At 02:45.
    ("Asia/Kathmandu", "2028-02-29"),
]


def settled(now=START, local_zone=None, **fields):
    return settle(Cadence.parse(fields), now=now, local_zone=local_zone)


def fires(count=3, now=START, **fields):
    """The next wake-ups, in UTC, written short."""
    slots = islice(rehearse(settled(now, **fields), now=now, rng=Random(0)), count)
    return [f"{slot:%Y-%m-%d %H:%M:%S}".removesuffix(":00") for slot in slots]


def instants(texts):
    return [datetime.fromisoformat(text) for text in texts]
