"""A user's own compiled code works after ptt's kernels as it does without them."""

from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import gymnasium as gym
import numba
import pytest
from numba.extending import overload_method

from ptt_env.rules.small import Small
from ptt_support.compiled import kernel, seconds_preparing


@pytest.fixture(autouse=True)
def after_a_reset():
    gym.make("ptt/TicTacToe-v1").reset()


def test_fields_that_are_named_like_the_rules_methods():
    Trial = namedtuple("Trial", "result play")
    assert numba.njit(lambda trial: 10 * trial.result + trial.play)(Trial(4, 2)) == 42


def test_a_method_that_the_user_has_taught_numba():
    Shelf = namedtuple("Shelf", "books")

    @overload_method(numba.types.BaseNamedTuple, "boards")
    def boards(shelf):
        return lambda shelf: shelf.books // 10

    assert numba.njit(lambda shelf: shelf.boards())(Shelf(70)) == 7


class Share(NamedTuple):
    part: int
    whole: int

    def result(self):
        return self.part // self.whole


def test_the_users_methods_are_not_compiled_with_the_unchecked_arithmetic_of_kernels():
    with pytest.raises(numba.TypingError, match="Unknown attribute 'result'"):
        numba.njit(lambda share: share.result())(Share(1, 0))


class Counted(Small):
    def total(self, extra=100):
        return self.mine + self.theirs + extra


@kernel
def totals(state):
    return state.total(), state.total(extra=0), state.turned().mine


def test_a_kernel_calls_a_tuples_own_and_inherited_methods():
    assert totals(Counted(1, 2)) == (103, 3, 2)


@kernel
def doubled(number):
    return 2 * number


def test_each_thread_counts_its_own_time_for_each_new_signature():
    counted = [seconds_preparing()]
    for number in (1, 2, 3.0):
        doubled(number)
        counted.append(seconds_preparing())
    before, first, same_type, new_type = counted
    assert before < first == same_type < new_type
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(seconds_preparing).result() == 0
