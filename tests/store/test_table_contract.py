"""What every engine must do, so that what works on one machine works deployed."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from shared.rules.errors import TooLarge
from shared.store.table import ANY, Action, Due, Item, Key, Range

pytestmark = pytest.mark.parametrize("engine", ["sqlite", "dynamodb", "memory"])

A, B = Key("thing#one", "a"), Key("thing#one", "b")


def put(key, version="v1", expected=None, body="{}", **more):
    return Action(key, expected, Item(key, version, 1, body, **more))


def commit(table, *actions):
    return table.commit_each([actions])[0]


def test_an_item_comes_back_whole(table):
    action = put(A, body='{"text":"é 日本 🎉 \\" \\\\"}', due=5, expires=9, lists=("x", None, "z"))

    assert commit(table, action)
    assert table.get(A) == action.item
    assert table.get(B) is None


@pytest.mark.parametrize("key", [Key("thing#one", ""), Key("thing#one", "x" * 2000)])
def test_a_key_that_cannot_exist_is_just_absent(table, key):
    assert table.get(key) is None
    assert table.get_many([key]) == []


def test_a_write_needs_the_version_that_was_read(table):
    assert not commit(table, put(A, "v1", expected="v0"))
    assert commit(table, put(A, "v1"))
    assert not commit(table, put(A, "v2"))
    assert not commit(table, put(A, "v2", expected="v0"))
    assert not commit(table, Action(A, "v0", delete=True))
    assert commit(table, put(A, "v2", expected="v1"))
    assert commit(table, put(A, "v3", expected=ANY))
    assert commit(table, Action(A, "v3", delete=True))
    assert table.get(A) is None


def test_a_write_sent_again_recognises_its_own_success(table):
    assert commit(table, put(A, "v1"))
    assert commit(table, put(A, "v1"))


def test_a_commit_is_all_or_nothing(table):
    commit(table, put(A))

    assert not commit(table, put(B), Action(A, "stale"))
    assert not commit(table, put(B), Action(A, None))
    assert table.get(B) is None
    assert commit(table, put(B), Action(A, "v1"))
    assert table.get(B)


def test_commits_in_one_call_stand_apart(table):
    results = table.commit_each([[put(A, "v1")], [put(A, "v2")], [put(B, "v3")]])

    assert sorted(results[:2]) == [False, True]
    assert results[2]


def test_one_of_many_racing_writers_wins(table):
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda n: commit(table, put(A, f"v{n}"), put(B, f"v{n}")), range(8)))

    assert sum(won) == 1
    assert {table.get(A).version, table.get(B).version} == {f"v{won.index(True)}"}


def test_a_batch_read_takes_any_number_of_keys_and_repeats(table):
    keys = [Key("thing#one", f"{n:03}") for n in range(130)]
    table.commit_each([[put(key)] for key in keys[:120]])

    assert sorted(item.key for item in table.get_many(keys + keys[:5])) == keys[:120]


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        ({}, "abcde"),
        ({"after": "b"}, "cde"),
        ({"before": "c"}, "ab"),
        ({"after": "a", "before": "e", "limit": 2}, "bc"),
        ({"after": "a", "before": "e", "limit": 2, "descending": True}, "dc"),
        ({"after": "d", "before": "b"}, ""),
    ],
)
def test_a_range_leaves_out_its_ends(table, bounds, expected):
    commit(table, *(put(Key("thing#one", name)) for name in "cadeb"), put(Key("thing#two", "c")))
    commit(table, *(put(Key(name, "run"), lists=(None, "mine", None)) for name in "cadeb"))

    assert "".join(item.key.sk for item in table.query(Range("thing#one", **bounds))) == expected
    assert "".join(key.pk for key in table.listed(1, Range("mine", **bounds))) == expected
    assert table.listed(0, Range("mine", **bounds)) == []


def test_a_page_is_whole_past_one_megabyte(table):
    table.commit_each([[put(Key("thing#one", str(n)), body="x" * 300_000)] for n in range(6)])

    assert len(table.query(Range("thing#one", limit=5))) == 5


def test_the_due_index_gives_the_earliest_from_all_shards(table):
    dues = [Due(100 + n, Key("thing#one", f"{n}")) for n in range(30)]
    commit(table, put(A), *(put(due.key, due=due.at) for due in dues))

    assert table.due(110, 100) == dues[:11]
    assert table.due(200, 5) == dues[:5]
    commit(table, put(dues[0].key, "v2", "v1"), put(dues[1].key, "v2", "v1", due=900))
    assert table.due(110, 100) == dues[2:11]


def test_the_limits_of_dynamodb_hold(table):
    many = [Key("thing#one", str(n)) for n in range(101)]

    with pytest.raises(ValueError, match="100 actions"):
        commit(table, *map(put, many))
    with pytest.raises(ValueError, match="its own item"):
        commit(table, put(A), Action(A, None))
    with pytest.raises(TooLarge):
        commit(table, put(A, body="x" * 410_000))
    with pytest.raises(TooLarge):
        commit(table, *(put(key, body="x" * 390_000) for key in many[:11]))
    assert table.query(Range("thing#one")) == []
