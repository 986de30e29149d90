import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ptt_env import Agent, Positions, PttError, as_agent
from ptt_env.agent.base import ask, choose
from ptt_env.games import get_game
from ptt_env.loading.registry import Spec, make_agent, parse_spec
from ptt_support.settings import read_count
from tests.support import GRID

POSITIONS = Positions.from_boards(["xo.......", "xo.xo...."], GRID)


def test_a_function_may_return_an_action_or_weights(rng):
    assert choose(as_agent(lambda position: np.int8(8)), POSITIONS, rng).tolist() == [8, 8]
    weights = ask(as_agent(lambda position: [5, 5, 1, 3, 0, 0, 0, 0, 0]), POSITIONS, rng)
    assert weights[:, :4].tolist() == [[0, 0, 0.25, 0.75], [0, 0, 1, 0]]


def test_a_batched_function_as_a_decorator(rng):
    @as_agent(batched=True, exact=True)
    def lowest(positions):
        return positions.legal.argmax(axis=1)

    assert (str(lowest), lowest.exact) == ("lowest", True)
    assert choose(lowest, POSITIONS, rng).tolist() == [2, 2]


def test_draws_follow_the_probabilities(rng):
    many = POSITIONS.select(np.zeros(20_000, np.int64))
    drawn = choose(as_agent(lambda p: np.tile(range(9), (20_000, 1)), batched=True), many, rng)
    np.testing.assert_allclose(np.bincount(drawn) / 20_000, np.r_[0, 0, 2:9] / 35, atol=0.01)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (0, "illegal action 0"),
        (9, "outside 0 to 8"),
        (-1, "outside 0 to 8"),
        (2.0, "expected an integer action"),
        (True, "expected an integer action"),
        (None, "not an action or weights"),
        ([1, 1], "9 weights"),
        ([-1.0] * 9, "logits"),
        ([np.nan] * 9, "not finite"),
        ([1] + [0] * 8, "illegal moves only"),
    ],
)
def test_bad_answers_of_a_function(answer, cause, rng):
    with pytest.raises(PttError, match=cause):
        ask(as_agent(lambda position: answer), POSITIONS, rng)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (np.full((2, 9), 1 / 9), "illegal action 0 .* on xo.*it is taken"),
        (POSITIONS.legal, "not probabilities"),
        (np.full((2, 9), np.nan), "not probabilities"),
        (np.ones(9), "shape"),
    ],
)
def test_bad_answers_of_an_agent(answer, cause, rng):
    class Fixed(Agent):
        def policy(self, positions, rng):
            return answer

    with pytest.raises(PttError, match=cause):
        ask(Fixed(), POSITIONS, rng)


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        ("td", Spec("td", "td")),
        ("mine=td:run=a,b", None),
        ("mine=td:run=a", Spec("mine", "td", {"run": "a"})),
        ("td:a=1,000,b=2", Spec("td:a=1,000,b=2", "td", {"a": "1,000", "b": "2"})),
        ("=1+1=random", Spec("=1+1", "random")),
        ("=1+1=td:run=a", Spec("=1+1", "td", {"run": "a"})),
        ("my.bots:best", Spec("my.bots:best", code="my.bots", member="best")),
    ],
)
def test_specs(text, spec):
    with contextlib.nullcontext() if spec else pytest.raises(PttError, match="key=value"):
        assert parse_spec(text) == spec


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("optimla", "did you mean 'optimal'"),
        ("td:rnu=3", "td: unknown option 'rnu'; did you mean 'run'"),
        ("random:depth=3", "choose from epsilon"),
        ("runs/td-9", "no such run folder"),
        ("nobody.py", "no such file"),
        (".", "neither a .py file nor a folder with an agent.py"),
    ],
)
def test_bad_specs(text, cause):
    with pytest.raises(PttError, match=cause):
        make_agent(text)


@pytest.mark.parametrize("text", ["1e6", "1_000_000", "1,000,000", "1000000", 1e6, "1.0E+6"])
def test_counts(text):
    assert read_count(text, "n") == 1_000_000


@pytest.mark.parametrize("text", ["1.5", "abc", "", "1,00", "1e99", "nan", True, 0.5, "1.000"])
def test_bad_counts(text):
    with pytest.raises(PttError):
        read_count(text, "n")


@given(st.text() | st.text("xo.@19 /") | st.text("td:=,run.py/1e_~") | st.text("0123456789e.,_-"))
def test_any_text_gives_a_value_or_our_error(text):
    parsers = parse_spec, get_game("ultimate").read_board, get_game("classic").read_board
    for parse in (*parsers, lambda text: read_count(text, "n")):
        try:
            assert parse(text) is not None
        except PttError as error:
            assert "\n" not in str(error)


def test_options_apply_to_a_copy_of_an_agent():
    original = make_agent("mcts")
    changed = as_agent(original, name="mine", exact=True, games="classic")
    assert (str(changed), changed.exact, changed.games) == ("mine", True, ("classic",))
    assert (str(original), original.exact, "ultimate" in original.games) == ("mcts", False, True)
    assert as_agent(make_agent("td"), name="table").exact
    assert as_agent(original) is original
