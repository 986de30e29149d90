"""No route harms a user's learner or measures it wiped, and no agent sees two games as one."""

import collections
import copy
import runpy
import threading
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from evaluate import Tracker, analyse
from ptt_env import Agent, PttError, as_agent
from tests.support import DATA

ENV = "ptt/ProbabilisticTicTacToe-v1"
OWNER_HAS_RESET = DATA / "entrants" / "owner_has_reset.py"
WEIGHTS = np.array([3.0, 1, 3, 1, 9, 1, 3, 1, 3])


def greedy(weights, position):
    return int(np.where(position.legal, weights, -np.inf).argmax())


def regret(agent):
    return Tracker(grids=2).record(0, agent)["regret"]


class Tabular:
    """Asking it adds rows to its table, as in many a first Q-learner."""

    def __init__(self):
        self.table = collections.defaultdict(lambda: WEIGHTS)

    def reset(self):
        self.table = collections.defaultdict(lambda: np.zeros(9))

    def __call__(self, position):
        return greedy(self.table[position.board.tobytes()], position)


class Subclass(Agent):
    exact = True

    def __init__(self):
        self.weights = WEIGHTS.copy()

    def reset(self):
        self.weights[:] = 0

    def policy(self, positions, rng):
        return np.eye(9)[np.where(positions.legal, self.weights, -np.inf).argmax(axis=1)]


class Opener:
    """It opens in the centre, and its reset() also counts its games."""

    def __init__(self):
        self.turn = self.games = 0

    def reset(self):
        self.turn = 0
        self.games += 1

    def act(self, position):
        self.turn += 1
        return 4 if self.turn == 1 and position.legal[4] else int(position.legal.argmax())


class Reinitialising:
    def __init__(self):
        self.weights = WEIGHTS

    def reset(self):
        self.weights = np.random.default_rng().random(9)

    def act(self, position):
        return greedy(self.weights, position)


class Counting:
    """It fails unless it is told when each game begins, and sees that game alone."""

    def reset(self):
        self.free = 81

    def __call__(self, position):
        free = np.count_nonzero(position.board == 0)
        assert free <= self.free
        self.free = free
        return position.legal.argmax()


def hiding_its_memory():
    seen = []

    def agent(position):
        if not seen or position.legal.sum() >= 8:
            seen[:] = [position.grid]
        return greedy(seen[0] @ [1, 0, -1], position)

    return agent


def test_a_learner_keeps_its_weights_and_is_measured_with_them():
    expected = regret(lambda position: greedy(WEIGHTS, position))
    learner = runpy.run_path(OWNER_HAS_RESET)["learner"]
    for agent in (learner.act, str(OWNER_HAS_RESET), Tabular(), Subclass()):
        assert regret(agent) == pytest.approx(expected, abs=1e-12)
    env = gym.make(ENV, opponent=learner.act, first="opponent")
    assert env.reset(seed=0)[1]["opponent_action"] == 4
    assert learner.weights.tolist() == WEIGHTS.tolist()
    learner.weights[7] = 10  # the env follows it as it learns
    assert env.reset()[1]["opponent_action"] == 7


def test_an_agent_that_is_measured_in_mid_game_keeps_its_figure_and_its_memory():
    playing = Opener()
    playing.turn = 3
    assert regret(playing.act) == regret(Opener().act)
    assert regret(playing.act) != regret(lambda position: position.legal.argmax())
    assert vars(playing) == {"turn": 3, "games": 0}


def test_a_tracker_measures_an_agent_with_memory_as_it_is_now():
    class Learning(Opener):
        weights = np.zeros(9)

        def __call__(self, position):
            self.turn += 1
            return greedy(self.weights, position)

        begin_game = Opener.reset

    learner = Learning()
    tracker = Tracker(grids=2)
    before = tracker.record(0, learner)["regret"]
    learner.weights = WEIGHTS
    assert tracker.record(1, learner)["regret"] == regret(copy.copy(learner)) != before


def test_a_reset_with_two_readings_is_refused_and_both_cures_work():
    learner = Reinitialising()
    with pytest.raises(PttError, match=r"reset\(\) may wipe.*begin_game.*lambda"):
        regret(learner.act)
    assert learner.weights is WEIGHTS
    trained = regret(lambda position: learner.act(position))
    assert trained == regret(lambda position: greedy(WEIGHTS, position))
    learner.begin_game = learner.reset
    assert analyse(learner.act, grids=1, games=4).estimated


def test_an_agent_that_cannot_be_copied_is_reset_only_in_a_process_of_its_own():
    agent = Opener()
    agent.lock = threading.Lock()
    with pytest.raises(PttError, match="cannot be copied"):
        regret(agent.act)
    assert agent.games == 0
    code = (DATA / "entrants" / "remembers_its_game.py").read_text()
    Path("locked.py").write_text(f"{code}\nimport threading\nagent.lock = threading.Lock()\n")
    assert regret("locked.py") == pytest.approx(regret(Opener().act), abs=1e-3)


def test_a_tracker_on_ultimate_shows_one_game_at_a_time_and_marks_its_estimate():
    assert Tracker("ultimate").record(0, Counting())["estimated"]


@pytest.mark.parametrize("make", [Counting, hiding_its_memory])
def test_a_vector_env_refuses_an_opponent_with_memory(make):
    with pytest.raises(PttError, match=r'remembers its game.*vectorization_mode="sync"'):
        gym.make_vec(ENV, 2, opponent=make())


def play(envs, steps=40):
    _, info = envs.reset(seed=0)
    for _ in range(steps):
        *_, info = envs.step(info["action_mask"].argmax(axis=1))


@pytest.mark.parametrize("wrap", [lambda agent: agent, as_agent])
def test_single_envs_side_by_side_each_play_their_own_copy(wrap):
    play(gym.make_vec(ENV, 3, "sync", opponent=wrap(Counting())))


def test_envs_that_would_share_one_memory_are_refused():
    with pytest.raises(PttError, match="several envs share it"):
        play(gym.make_vec(ENV, 3, "sync", opponent=hiding_its_memory()))


@pytest.mark.parametrize("mode", [None, "sync"])
def test_chance_is_not_taken_for_memory(mode):
    own = np.random.default_rng(0)
    play(gym.make_vec(ENV, 3, mode, opponent=lambda p: own.choice(p.legal.nonzero()[0])))


def test_a_new_game_in_one_env_does_not_wipe_anothers_opponent_unseen():
    env = gym.make(ENV, opponent=Counting(), first="opponent")
    _, info = env.reset(seed=0)
    other = gym.make(ENV, opponent=env.unwrapped.opponent, first="agent")
    other.reset(seed=0)
    with pytest.raises(PttError, match="several envs share it"):
        env.step(info["action_mask"].argmax())
