"""Seeded timings that are odd, broken or costly, for the tests and the benchmark."""

from random import Random

from shared.rules.timings.when import FORMS

_ALL = {name: ",".join(map(str, range(size))) for name, size in (("hours", 24), ("minutes", 60))}
_NIGHT = {"from": "03:01", "to": "03:02", "weekdays": ["sun"], "timezone": "Pacific/Chatham"}
_RULES = [
    "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30",
    "FREQ=MINUTELY;INTERVAL=5;BYMONTH=2;BYMONTHDAY=31",
    "FREQ=MINUTELY;INTERVAL=9999;BYHOUR=3;BYMINUTE=7;BYMONTH=2;BYMONTHDAY=29",
    "FREQ=MINUTELY;INTERVAL=9997;BYHOUR=3;BYMINUTE=7;COUNT=10000",
    "FREQ=HOURLY;INTERVAL=168;BYDAY=TU,WE,TH,FR,SA,SU",
    "FREQ=DAILY;INTERVAL=7;BYDAY=TU,WE,TH,FR,SA,SU",
    "FREQ=DAILY;INTERVAL=10000;COUNT=10000",
    "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA,SU;BYSETPOS=8",
    "FREQ=WEEKLY;BYMONTH=2;BYDAY=MO,TU;BYSETPOS=3",
    "FREQ=WEEKLY;BYMONTH=2;BYDAY=MO,TU,WE,TH,FR,SA,SU;BYSETPOS=7;COUNT=10000",
    "FREQ=WEEKLY;COUNT=10000",
    "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR,SA,SU;BYSETPOS=32",
    "FREQ=YEARLY;BYDAY=MO,TU,WE,TH,FR,SA,SU;BYSETPOS=366;COUNT=10000",
    "FREQ=YEARLY;BYWEEKNO=53;BYMONTH=6",
    "FREQ=YEARLY;BYDAY=53MO,-53FR,SU;BYYEARDAY=100,-1",
    f"FREQ=YEARLY;BYDAY=MO,TU;BYHOUR={_ALL['hours']};BYMINUTE={_ALL['minutes']};BYSETPOS=1,-1",
    "FREQ=DAILY;" * 20_000,
]
HOSTILE = [
    *({"rrule": rule, "starts_at": "1971-03-01T09:00"} for rule in _RULES),
    *({"rrule": rule, "active_hours": _NIGHT, "ends_at": "2399-01-01"} for rule in _RULES),
    {"cron": "0 9 30 2 *", "timezone": "Europe/Paris", "ends_at": "2020-01-01"},
    {"cron": "*/5 * * * *", "timezone": "America/Nuuk", "active_hours": _NIGHT},
    {"cron": "0 9 * * *", "active_hours": _NIGHT, "except_dates": ["2027-03-02"]},
    {"cron": ",".join(f"{n}-{n + 1}/9" for n in range(58)) + " * * * *"},
    {"cron": "1," * 100_000},
    {"every": 86_401, "active_hours": _NIGHT, "jitter_seconds": 86_400},
    {"every": 86_443, "active_hours": {"from": "08:05", "to": "08:06"}},
    {"rrule": "FREQ=MINUTELY;INTERVAL=1441", "active_hours": {"from": "08:05", "to": "08:06"}},
    {"every": 300, "starts_at": "1971-01-01", "jitter_seconds": 86_400},
    {"every": 300, "starts_at": "2399-12-31T23:00", "timezone": "Pacific/Kiritimati"},
    {
        "window": {"timezone": "UTC", "start": "23:00", "end": "23:30", "max_wakes": 1},
        "active_hours": _NIGHT,
    },
    *({"when": word * (290 // len(word))} for word in ("mon ", "at 9, ", "1st, ", "1h", "9 - ")),
    {"when": "every 5 minutes " * 15_000},
]

_NUMBERS = [
    "0",
    "1",
    "-1",
    "2",
    "5",
    "7",
    "29",
    "31",
    "53",
    "60",
    "366",
    "10000",
    "9" * 30,
    "",
    "²",
]
_PARTS = ["INTERVAL", "COUNT", "BYSECOND", "BYMINUTE", "BYHOUR", "BYMONTHDAY", "BYYEARDAY"]
_PARTS += ["BYWEEKNO", "BYMONTH", "BYSETPOS"]
_WHOLE_PARTS = ["BYDAY=MO,FR", "BYDAY=5SU", "BYDAY=-53TU", "BYDAY=", "WKST=SU", "UNTIL=99991231"]
_WHOLE_PARTS += ["UNTIL=20270301T090000Z", "UNTIL=00000101", "DTSTART=20270101T090000", "=", "X"]
_CRON_TERMS = ["*", "*", "*", "0", "9", "1-5", "*/15", "*/0", "5-1/2", "L", "LW", "31W", "5L", "?"]
_CRON_TERMS += ["1#5", "mon", "feb", "7-0", "30", "2", "60", "-", ",", "0/999", "sun-sat", "٣"]
_WORDS = [word for form in FORMS for word in form.split()]
_WORDS += [*_NUMBERS, "24:00", "night", "tonight", "except", "to", "months", "years", "weeks"]
_WORDS += [
    "2400-01-01",
    "0000",
    "31st",
    "weekday",
    "once",
    "utc",
    "time",
    ":15",
    "0.01s",
    "9999999w",
]
_TIMES = ["2027-03-14T02:30", "2399-12-31T23:59:59-23:59", "1971-01-01T00:00+23:59", "0001-01-01"]
_TIMES += [
    "2027-03-01",
    "20270301",
    "2027-W09-1",
    "2027-03-01T24:00",
    "soon",
    "",
    "9999-12-31T00:00",
]


def random_timing(rng: Random):
    timing = rng.choice([_random_cron, _random_rule, _random_words, _random_words, _other])(rng)
    hours = {"from": rng.choice(["9:00", "22:00", "25:00"]), "to": rng.choice(["17:00", "24:00"])}
    modifiers = {
        "timezone": rng.choice(["america/nuuk", "Pacific/Kiritimati", "../UTC", ""]),
        "active_hours": hours | {"weekdays": rng.sample(["mon", "Sunday", 3, "t"], 2)},
        "except_dates": [rng.choice(_TIMES)],
        "jitter_seconds": rng.choice([0, 1, 86_400]),
        "max_runs": 1,
    } | {name: rng.choice(_TIMES) for name in ("starts_at", "ends_at", "paused_until", "anchor")}
    return timing | {name: value for name, value in modifiers.items() if rng.random() < 0.06}


def _random_cron(rng):
    return {"cron": " ".join([rng.choice(["0", "*/20", "x"]), *rng.choices(_CRON_TERMS, k=4)])}


def _random_rule(rng):
    frequency = rng.choice(["MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY", "NEVER"])
    parts = [f"{name}={rng.choice(_NUMBERS)}" for name in rng.sample(_PARTS, rng.randrange(3))]
    parts += rng.sample(_WHOLE_PARTS, rng.randrange(2))
    return {"rrule": ";".join([f"FREQ={frequency}", *parts])}


def _random_words(rng):
    words = rng.choice(FORMS).split()
    for _ in range(rng.randint(1, 2)):
        place = rng.randrange(len(words) + 1)
        added = rng.choice([[rng.choice(_WORDS)], rng.choice(FORMS).split()[-rng.randint(1, 4) :]])
        words[place : place + rng.randrange(2)] = added
    return {"when": " ".join(words)}


def _other(rng):
    window = {"timezone": "UTC", "start": "22:00", "end": rng.choice(["2:00", "22:05", "22:00"])}
    return rng.choice(
        [
            {"at": rng.choice(_TIMES)},
            {"every": rng.choice([-1, 0, 299, 300, 86_401, 3660 * 86_400, 10**30])},
            {"window": window | {"max_wakes": rng.choice([1, 48, 10**30])}},
        ]
    )
