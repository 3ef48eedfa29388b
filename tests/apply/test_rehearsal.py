from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from shared.store.rehearsal import Rehearsal
from shared.store.table import ANY, Action, Item, Key, Range

names = st.sampled_from("abcdef")
ranges = st.builds(
    Range, st.just("p"), st.none() | names, st.none() | names, st.booleans(), st.integers(1, 4)
)


def write(table, name, version, expected=ANY):
    key = Key("p", name)
    item = Item(key, version, 1, "{}") if version else None
    return table.commit_each([[Action(key, expected, item, delete=not version)]])


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sets(names),
    st.lists(st.tuples(names, st.sampled_from([None, "new"]), st.sampled_from([ANY, None, "old"]))),
    ranges,
)
def test_a_rehearsal_answers_as_the_table_would_and_leaves_it_alone(table, there, writes, within):
    for name in "abcdef":
        write(table, name, "old" if name in there else None)
    before, rehearsal = table.query(Range("p")), Rehearsal(table)
    writes = [(name, put and f"v{n}", wanted) for n, (name, put, wanted) in enumerate(writes)]

    rehearsed = [write(rehearsal, *each) for each in writes], rehearsal.query(within)

    assert table.query(Range("p")) == before
    assert rehearsed == ([write(table, *each) for each in writes], table.query(within))
