import math
import threading

from shared.turns import OneAtATime, Stage
from tests.support.server import eventually


def test_the_impatient_go_first_then_starts_and_a_small_guilds_before_a_large_ones():
    turns, order = OneAtATime(longest_turn=60), []

    def work(*asked):
        with turns.take(*asked):
            order.append(asked)

    wanted = [
        (Stage.RECORD, 0, 0),
        (Stage.START, 1, math.inf),
        (Stage.START, 250, math.inf),
        (Stage.PREPARE, 1, math.inf),
        (Stage.RECORD, 0, 600),
    ]
    threads = [threading.Thread(target=work, args=each) for each in reversed(wanted)]
    with turns.take(Stage.RECORD):
        for thread in threads:
            thread.start()
        eventually(lambda: len(turns._waiting) == len(wanted))
        assert order == []
    for thread in threads:
        thread.join()

    assert order == wanted


def test_a_turn_that_is_never_given_up_is_passed_on():
    turns = OneAtATime(longest_turn=0.001)

    with turns.take(Stage.START), turns.take(Stage.RECORD):
        assert not turns._waiting
