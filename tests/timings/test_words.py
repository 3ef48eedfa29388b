from random import Random

import pytest

from shared.rules.cadence import label_of
from shared.rules.errors import Never, TooFrequent, Unparseable
from shared.rules.timings.when import FORMS
from tests.support.clock import utc
from tests.support.timings import fires, settled

# It is 08:00 UTC on Monday 1 March 2027.
MEANINGS = {
    "daily at 08:00": ["03-02 08:00", "03-03 08:00"],
    "every day at 9am and 5:30pm": ["03-01 09:00", "03-01 17:30", "03-02 09:00"],
    "weekdays at 9": [*(f"03-0{day} 09:00" for day in (1, 2, 3, 4, 5, 8))],
    "weekends at noon": ["03-06 12:00", "03-07 12:00", "03-13 12:00"],
    "every Monday at 9": ["03-01 09:00", "03-08 09:00"],
    "mon, wed and fri at 14:00": ["03-01 14:00", "03-03 14:00", "03-05 14:00", "03-08 14:00"],
    "every other Friday at 17:00": ["03-05 17:00", "03-19 17:00", "04-02 17:00"],
    "every other Monday at 7": ["03-08 07:00", "03-22 07:00"],
    "every 15 minutes": ["03-01 08:15", "03-01 08:30"],
    "every 7 minutes": ["03-01 08:07", "03-01 08:14"],
    "every forty-five minutes": ["03-01 08:45", "03-01 09:30"],
    "every 2h": ["03-01 10:00", "03-01 12:00"],
    "every 1h30m": ["03-01 09:30", "03-01 11:00"],
    "hourly": ["03-01 09:00", "03-01 10:00"],
    "hourly at :15": ["03-01 08:15", "03-01 09:15"],
    "every 30 minutes between 4pm and 5pm on fridays": [
        "03-05 16:00",
        "03-05 16:30",
        "03-12 16:00",
    ],
    "every 45 minutes from 9 to 11": ["03-01 09:00", "03-01 09:45", "03-01 10:30", "03-02 09:00"],
    "hourly from 23:00 to 01:00 on fridays": ["03-05 23:00", "03-06 00:00", "03-12 23:00"],
    "every 7 minutes on weekends": ["03-06 00:00", "03-06 00:07"],
    "every day except tue and wed at 9": ["03-01 09:00", "03-04 09:00"],
    "every evening at 7": ["03-01 19:00"],
    "nightly at 2": ["03-02 02:00"],
    "every other day at 9": ["03-01 09:00", "03-03 09:00"],
    "monthly on the 1st at 9:00": ["03-01 09:00", "04-01 09:00"],
    "every 3 months on the 15th at 9": ["03-15 09:00", "06-15 09:00"],
    "last day of the month at 18:00": ["03-31 18:00", "04-30 18:00"],
    "first Monday of the month at 10": ["03-01 10:00", "04-05 10:00"],
    "last Sunday of the month at 9 and 17:30": ["03-28 09:00", "03-28 17:30", "04-25 09:00"],
    "first weekday of the month at 9": ["03-01 09:00", "04-01 09:00", "05-03 09:00"],
    "last business day of the month at 9 and 17:30": ["03-31 09:00", "03-31 17:30", "04-30 09:00"],
    "twice daily at 9 and 17": ["03-01 09:00", "03-01 17:00", "03-02 09:00"],
    "twice a month on the 1st and 15th at 9": ["03-01 09:00", "03-15 09:00", "04-01 09:00"],
    "4 times an hour": ["03-01 08:15", "03-01 08:30"],
    "every hour and a half": ["03-01 09:30", "03-01 11:00"],
    "daily at half past 7 (weekends only)": ["03-06 07:30", "03-07 07:30", "03-13 07:30"],
    "every first Monday at 9": ["03-01 09:00", "04-05 09:00"],
    "end of month at 18h": ["03-31 18:00", "04-30 18:00"],
    "at the end of each quarter at 9": ["03-31 09:00", "06-30 09:00", "09-30 09:00"],
    "at 9am Asia/Tokyo every day": ["03-02 00:00"],
    "every Friday at midnight": ["03-05 00:00"],
    "daily at 3 and 15": ["03-01 15:00", "03-02 03:00"],
    "hourly between 10pm and 1": ["03-01 22:00", "03-01 23:00", "03-02 00:00", "03-02 22:00"],
    "`0 9 * * *`": ["03-01 09:00"],
    "0 9 * * MON-FRI": ["03-01 09:00", "03-02 09:00"],
    "RRULE:FREQ=MONTHLY;BYDAY=-1FR;BYHOUR=9": ["03-26 09:00", "04-30 09:00"],
}
ONE_OFFS = {
    "in 20 minutes": "2027-03-01 08:20",
    "in an hour": "2027-03-01 09:00",
    "in 2 days at 9": "2027-03-03 09:00",
    "tomorrow at 9": "2027-03-02 09:00",
    "an hour from now": "2027-03-01 09:00",
    "this evening at 7": "2027-03-01 19:00",
    "day after tomorrow at 9": "2027-03-03 09:00",
    "this Friday at 5pm": "2027-03-05 17:00",
    "once on Monday at 7": "2027-03-08 07:00",
    "once at 7": "2027-03-02 07:00",
    "Friday, March 5 at 9am": "2027-03-05 09:00",
    "at 2027-06-01 09:00 +02:00": "2027-06-01 07:00",
    "tonight at 9": "2027-03-01 21:00",
    "tonight at 1": "2027-03-02 01:00",
    "once on Feb 29 at noon": "2028-02-29 12:00",
    "3rd of March 2028 at 12am": "2028-03-03 00:00",
    "2027-06-01T09:00:30Z": "2027-06-01 09:00:30",
    "2027-06-01T09:00+02:00": "2027-06-01 07:00",
    "2027-06-01T09:00 Asia/Tokyo": "2027-06-01 00:00",
    "2027-03-05 9:00": "2027-03-05 09:00",
}


@pytest.mark.parametrize("words", MEANINGS)
def test_words_mean_what_they_say(words):
    assert fires(len(MEANINGS[words]), when=words) == [f"2027-{at}" for at in MEANINGS[words]]


@pytest.mark.parametrize("words", ONE_OFFS)
def test_a_one_off_is_counted_from_now(words):
    assert fires(when=words) == [ONE_OFFS[words]]


@pytest.mark.parametrize(
    "days",
    [
        "weekends",
        "every 3 days",
        "every other Tue and Sun",
        "the 15th, 31st and last of the month",
        "every 2 months on the 5th and 31st",
        "the second, fourth and last Sunday of the month",
        "the second and last working day of the month",
        "every 2 years on March 9",
        "every year on the last Friday of May",
    ],
)
def test_two_times_a_day_are_each_of_them_alone(days):
    apart = [slot for time in ("9:10", "17:45") for slot in fires(30, when=f"{days} at {time}")]
    assert fires(60, when=f"{days} at 9:10 and 17:45") == sorted(apart)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("every other Friday at 9", ["2027-03-12 09:00", "2027-03-26 09:00"]),
        ("every other month on the 1st at 9", ["2027-04-01 09:00", "2027-06-01 09:00"]),
    ],
)
def test_every_other_begins_with_the_first_after_its_start(words, expected):
    assert fires(2, when=words, starts_at="2027-03-06") == expected


def test_a_yearly_date_comes_each_year():
    assert fires(2, when="every year on March 3 at 9am") == ["2027-03-03 09:00", "2028-03-03 09:00"]


def test_random_times_are_a_window():
    cadence = settled(when="4 times a day at random between 9 and 17", local_zone="Asia/Tokyo")
    window = {"timezone": "Asia/Tokyo", "start": "09:00", "end": "17:00", "max_wakes": 4}
    assert cadence == settled(window=window)


@pytest.mark.parametrize(
    "words",
    [
        "at 9:30am every day",
        "  EVERY   Day\tAT 9:30 A.M. ",
        "daily at 9.30",
        "Daily, 09:30.",
        "every morning at 9:30 o\u2019clock",
        "daily\u00a0@ \uff19:\uff13\uff10",
    ],
)
def test_case_spacing_and_order_do_not_matter(words):
    assert settled(when=words) == settled(cron="30 9 * * *", timezone="UTC")


@pytest.mark.parametrize(
    "ending",
    [
        "America/New_York",
        "in america/new_york",
        "(America/New York)",
        "New York time",
        "in New York",
        "ET",
        "Eastern",
    ],
)
def test_a_trailing_zone_outranks_every_other(ending):
    cadence = settled(when=f"daily at 9 {ending}", timezone="Asia/Tokyo", local_zone="Europe/Paris")
    assert cadence.timezone == "America/New_York"


def test_words_are_local_and_a_bare_cron_is_not():
    assert label_of(settled(when="daily at 9", local_zone="Asia/Tokyo")).endswith("(Asia/Tokyo)")
    assert label_of(settled(when="0 9 * * *", local_zone="Asia/Tokyo")).endswith("(UTC)")


def test_tomorrow_is_the_zones_own():
    late = utc("2027-03-01T16:00")
    assert fires(now=late, when="tomorrow at 9 Asia/Tokyo") == ["2027-03-03 00:00"]


@pytest.mark.parametrize(
    "words",
    [
        "",
        "daily",
        "at 9",
        "Monday at 9",
        "next Friday at 9",
        "March 3 at 9",
        "every second Monday at 9",
        "biweekly on Monday at 9",
        "daily at 9 and 5",
        "daily at 3 and 5pm",
        "hourly between 9 and 5",
        "every Friday at 4:30",
        "tomorrow at 3",
        "daily at 2pm and 4",
        "daily at 8 and 8",
        "hourly between 2pm and 5",
        "tomorrow at midnight",
        "twice a day at 9",
        "Tuesday, March 5 at 9am",
        "once on mon and fri at 9",
        "daily this Friday at 9",
        "once a day at random between 9 and 17 this Friday",
        "daily at 25",
        "daily at 13pm",
        "daily at 9 EST",
        "daily at 9 UTC+2",
        "fridays at 2 at night",
        "4 times a day",
        "monthly at 9",
        "tomorrow at 9 daily",
        "every 15 minutes at 9",
        "weekdays at 9 except holidays",
        "weekends except sat and sun at 9",
        "every 0 days at 9",
    ],
)
def test_what_is_unclear_is_refused_with_forms_that_work(words):
    with pytest.raises(Unparseable) as refused:
        settled(when=words)

    forms = refused.value.facts["suggestions"]
    assert forms
    assert all(form in refused.value.detail and settled(when=form) for form in forms)


@pytest.mark.parametrize(
    ("words", "forms"),
    [
        ("every Tuesday", ["every Tuesday at 09:00"]),
        ("Sunday at 8 UTC", ["every Sunday at 8 UTC", "once Sunday at 8 UTC"]),
        ("next Friday at 10", ["this friday at 10"]),
        ("hourly from 9 to 5", ["hourly from 9 to 5pm", "hourly from 9 to 5am"]),
        ("daily at 9 PST", ["daily at 9 America/Los_Angeles"]),
    ],
)
def test_a_suggestion_keeps_what_was_said(words, forms):
    with pytest.raises(Unparseable) as refused:
        settled(when=words)
    assert refused.value.facts["suggestions"] == forms


def test_no_word_is_ever_ignored():
    rng = Random(0)
    for form in FORMS:
        words = form.split()
        for place in range(len(words) + 1):
            stray = rng.choice(["not", "maybe", "until", "before", "christmas", "?", "7", "\u4e5d"])
            with pytest.raises(Unparseable):
                settled(
                    when=" ".join([*words[:place], stray + "!" * (stray == "7"), *words[place:]])
                )


@pytest.mark.parametrize("words", ["every minute", "every 90 seconds", "daily at 9:00 and 9:03"])
def test_words_keep_the_five_minute_floor(words):
    with pytest.raises(TooFrequent):
        settled(when=words)


def test_words_that_never_come_are_refused_by_their_own_field():
    with pytest.raises(Never) as refused:
        settled(when="every year on February 30 at 9")
    assert refused.value.facts == {
        "field": "when",
        "reason": "impossible-date",
        "repair": "automatic",
    }
