from itertools import islice, pairwise
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from shared.rules.cadence import Cadence, label_of, settle
from shared.rules.defects import defect_of
from shared.rules.errors import Invalid
from shared.rules.pace import fires_a_day, warnings_for
from shared.rules.planning import rehearse
from shared.rules.timings.base import LEAST_GAP
from tests.support.clock import START
from tests.support.hostile_timings import HOSTILE, random_timing


def accepted(fields, allow_never=False):
    """False for a refusal. What is accepted must keep every promise that a timing makes."""
    try:
        cadence = settle(Cadence.parse(fields), now=START, local_zone=None, allow_never=allow_never)
    except Invalid:
        return False
    slots = list(islice(rehearse(cadence, now=START, rng=Random(0)), 4))
    assert bool(slots) != bool(defect_of(cadence, now=START)), fields
    assert all(slot > START for slot in slots), fields
    assert all(later - earlier >= LEAST_GAP for earlier, later in pairwise(slots)), fields
    assert label_of(cadence)
    assert all(warnings_for(cadence))
    assert (fires_a_day(cadence) or 0) <= 288, fields
    stored = Cadence.model_validate_json(cadence.model_dump_json(exclude_defaults=True))
    assert settle(stored, now=START, local_zone=None, allow_never=True) == cadence, fields
    return True


def test_mangled_timings_are_answered_or_refused():
    rng = Random(3)
    results = [accepted(random_timing(rng), rng.random() < 0.2) for _ in range(1500)]
    assert 200 < sum(results) < 1300


def test_costly_timings_are_answered_or_refused():
    assert {accepted(timing) for timing in HOSTILE} == {True, False}


@settings(max_examples=150)
@given(st.sampled_from(["cron", "rrule", "when", "at"]), st.text(max_size=12), st.booleans())
def test_any_text_is_answered_or_refused(key, text, allow_never):
    start = {"cron": "0 9 * * ", "rrule": "FREQ=DAILY;", "when": "daily at 9", "at": "2028-01-01"}
    accepted({key: start[key] + text}, allow_never)
