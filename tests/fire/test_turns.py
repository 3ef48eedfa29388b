import threading

from shared.turns import OneAtATime, Stage
from tests.support.server import eventually


def test_starts_go_first_and_a_small_guilds_before_a_large_ones():
    turns, order = OneAtATime(), []

    def work(stage, rank):
        with turns.take(stage, rank, 60):
            order.append((stage, rank))

    wanted = [(Stage.START, 1), (Stage.START, 250), (Stage.PREPARE, 1), (Stage.RECORD, 0)]
    threads = [threading.Thread(target=work, args=each) for each in reversed(wanted)]
    with turns.take(Stage.RECORD, 0, 60):
        for thread in threads:
            thread.start()
        eventually(lambda: len(turns._waiting) == len(wanted))
        assert order == []
    for thread in threads:
        thread.join()

    assert order == wanted


def test_a_turn_that_is_never_given_up_holds_nobody_past_their_patience():
    turns = OneAtATime()

    with turns.take(Stage.START, 1, 60), turns.take(Stage.RECORD, 0, 0):
        assert not turns._waiting
