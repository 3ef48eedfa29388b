import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.rules.events import mismatch

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3)
    ),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("wanted", "payload", "key"),
    [
        ({}, "anything", None),
        ({"a": 1}, {"a": 1.0, "b": 2}, None),
        ({"a": {"b": "x"}}, {"a": {"b": "x", "c": 1}}, None),
        ({"a": [{"n": 1}]}, {"a": [{"n": 1, "m": 2}]}, None),
        ({"a": None}, {"a": None}, None),
        ({"a": None}, {}, "a"),
        ({"a": True}, {"a": 1}, "a"),
        ({"a": 0}, {"a": False}, "a"),
        ({"a": [True]}, {"a": [1]}, "a[0]"),
        ({"a": "1"}, {"a": 1}, "a"),
        ({"a": {}}, {"a": []}, "a"),
        ({"a": [1]}, {"a": [1, 2]}, "a"),
        ({"a": {"b": {"c": 1}}}, {"a": {"b": {"c": 2}}}, "a.b.c"),
        ({"a": 1}, ["a"], "a"),
        ({"a": 1}, None, "a"),
    ],
)
def test_a_filter_is_a_json_subset(wanted, payload, key):
    differs = mismatch(wanted, payload)

    assert (differs and differs.key) == key


@given(st.dictionaries(st.text(max_size=2), values, max_size=4), values)
def test_a_payload_matches_itself_whatever_is_added(payload, extra):
    assert mismatch(payload, payload | {"added": extra}) is None
    assert mismatch(payload | {"added": extra}, payload).key == "added"
