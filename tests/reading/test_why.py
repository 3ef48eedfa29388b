"""Why a routine did or did not run, in words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.rules.errors import Invalid
from shared.rules.moments import read_moment
from tests.support.api import path_of
from tests.support.clock import START, utc


@pytest.mark.parametrize(
    ("when", "day", "at"),
    [
        ("today", "03-01", None),
        ("Monday", "03-01", None),
        ("last monday", "02-22", None),
        ("next mon", "03-08", None),
        ("on  Fri", "02-26", None),
        ("2027-03-05", "03-05", None),
        ("this friday", "03-05", None),
        ("Friday night", "02-26", None),
        ("last night", "02-28", None),
        ("this morning", "03-01", None),
        ("Feb 26", "02-26", None),
        ("March 5, 2027 5pm", "03-05", "03-05T16:00"),
        ("5th of March at 17:00", "03-05", "03-05T16:00"),
        ("friday 5", "02-26", "02-26T04:00"),
        ("Friday, 5 p.m.", "02-26", "02-26T16:00"),
        ("yesterday at 9.30", "02-28", "02-28T08:30"),
        ("noon tomorrow", "03-02", "03-02T11:00"),
        ("12am", "03-01", "02-28T23:00"),
        ("17:00", "02-28", "02-28T16:00"),
        ("2027-03-05 17:00", "03-05", "03-05T16:00"),
        ("2027-03-05T23:30:00Z", "03-06", "03-05T23:30"),
        ("2027-03-05T17:00:00 02:00", "03-05", "03-05T15:00"),
    ],
)
def test_a_moment_is_read_as_people_name_it(when, day, at):
    moment = read_moment(when, "Europe/Paris", now=START)
    assert (str(moment.day), moment.at) == (f"2027-{day}", at and utc(f"2027-{at}"))


@pytest.mark.parametrize(
    "when", ["", "soon", "13pm", "25:00", "friday week", "feb 30", "0001-01-01T00:00Z"]
)
def test_any_other_moment_is_refused_with_examples(when):
    with pytest.raises(Invalid, match="yesterday 9am"):
        read_moment(when, "America/New_York", now=START)


@given(st.lists(st.sampled_from(["last", "fri", "at", "9", "99", "pm", "9999-12-31", "t", "٣"])))
def test_no_moment_raises_anything_but_a_refusal(words):
    try:
        moment = read_moment(" ".join(words), "Pacific/Kiritimati", now=START)
    except Invalid:
        return
    assert moment.day.year == 2027


def test_why_nothing_happened_on_friday(world, api, guild, echo, read):
    routine = api.routine(echo, cron="0 17 * * 4,5", timezone="America/New_York")
    world.run_until(utc("2027-03-05T12:00"))
    api.patch(path_of(routine), {"paused": True})
    world.run_until(utc("2027-03-08T12:00"))

    assert read.why(routine, "friday")["lines"] == ["17:00: Did not run. It was paused."]
    assert read.why(routine, "thursday 5pm")["lines"] == [
        f"17:00: Ran, on time, took 0 ms, cost not measured. ({api.runs(guild)[0]['id']})"
    ]
    assert read.why(routine, "next friday 9am")["lines"] == [
        "It has nothing at 09:00. The nearest that day:",
        "17:00: Will not run. It is paused.",
    ]


def test_a_day_with_no_slot_says_why_it_had_none(world, api, echo, read):
    weekly, early = api.routine(echo, cron="0 9 * * 5"), api.routine(echo, cron="0 7 * * *")
    once, gone = api.routine(echo, max_runs=1), api.routine(echo)
    never = api.routine(echo, cron="0 9 30 2 *", allow_never=True)
    trigger = api.routine(echo, event={"type": "ticket.opened"})
    api.delete(path_of(gone))
    world.run_until(utc("2027-03-02T12:00"))

    for routine, when, words in [
        (weekly, "today", "Its timing names no time on 2027-03-02"),
        (weekly, "friday", "It did not exist yet. It was made on 2027-03-01 at 08:00."),
        (early, "yesterday", "It was made at 08:00, and had no slot left that day."),
        (once, "today", "It had ended by 2027-03-02"),
        (gone, "today", "It was deleted on 2027-03-01 at 08:00."),
        (never, "today", "It cannot run."),
        (trigger, "today", "No event started a run on 2027-03-02."),
    ]:
        answer = read.why(routine, when)
        assert answer["occurrences"] == []
        assert answer["lines"][0].startswith(words)
