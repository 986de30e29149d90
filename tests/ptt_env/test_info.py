"""What `info` tells."""

import gymnasium as gym
import numpy as np
import pytest

from ptt_env.codes import Outcome, Reason, Winner
from tests.ptt_env.test_vector import legal_actions
from tests.support import ENV_IDS

ID = "ptt/ProbabilisticTicTacToe-v1"
MOVES = ["agent_action", "agent_outcome", "opponent_action", "opponent_outcome"]


def test_the_codes_are_the_manuals():
    assert [Outcome.NONE, Outcome.GOOD, Outcome.NEUTRAL, Outcome.BAD] == [-1, 0, 1, 2]
    assert [Winner.NONE, Winner.AGENT, Winner.OPPONENT, Winner.TIE] == [-1, 0, 1, 2]
    assert [Reason.NONE, Reason.LINE, Reason.FULL_BOARD, Reason.ILLEGAL_MOVE] == [-1, 0, 1, 2]


@pytest.mark.parametrize("id_", ENV_IDS.values())
def test_every_step_has_the_same_keys_with_numbers(id_, rng):
    env = gym.make(id_)
    for seed in range(20):
        infos = [env.reset(seed=seed)[1]]
        over = False
        while not over:
            mask = infos[-1]["action_mask"]
            assert (infos[-1]["winner"], infos[-1]["reason"]) == (Winner.NONE, Reason.NONE)
            action = legal_actions(mask[None] | (rng.random() < 0.1), rng)[0]
            _, reward, over, _, info = env.step(action)
            infos.append(info)
        for each in infos:
            assert list(each) == ["action_mask", *MOVES, "winner", "reason"]
            assert {type(each[key]) for key in list(each)[1:]} == {int}
        assert info["winner"] == {1: Winner.AGENT, -1: Winner.OPPONENT, 0: Winner.TIE}[reward]
        ending = Reason.LINE if reward else Reason.FULL_BOARD
        assert info["reason"] == (ending if mask[action] else Reason.ILLEGAL_MOVE)


@pytest.mark.parametrize(("last", "outcome"), [(2, Outcome.GOOD), (0, Outcome.NONE)])
def test_the_moves_of_a_step_and_no_reply_once_the_agent_has_ended_it(last, outcome):
    good, neutral, bad = [1, 0, 0], [0.01, 0.99, 0], [0, 0, 1]
    grid, replies = [good, good, good, neutral, bad, bad, good, good, good], iter([8, 4, 3])
    env = gym.make(ID, grid=grid, opponent=lambda _: next(replies))
    env.reset(seed=0, options={"board": "x........"})
    told = []
    for action in (3, 1, 5, last):
        info = env.step(action)[4]
        told.append([info[key] for key in MOVES])
    assert told == [
        [3, Outcome.NEUTRAL, 8, Outcome.GOOD],
        [1, Outcome.GOOD, 4, Outcome.BAD],
        [5, Outcome.BAD, 3, Outcome.NEUTRAL],
        [last, outcome, -1, -1],
    ]


def test_numpy_to_torch():
    torch = pytest.importorskip("torch")
    pytest.importorskip("array_api_compat")
    single = gym.wrappers.NumpyToTorch(gym.make(ID))
    vector = gym.wrappers.vector.NumpyToTorch(gym.make_vec(ID, 1))
    for env in single, vector:
        (_, info), over = env.reset(seed=0), False
        while not over:
            _, reward, over, _, info = env.step(info["action_mask"].argmax(dim=-1))
        assert isinstance(info["winner"], torch.Tensor)
        assert float(reward) == (1, -1, 0)[info["winner"]]


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_setting_np_random_seeds_the_dice(make):
    def grids(seed, earlier):
        env = make(ID)
        env.reset(seed=earlier)
        env.np_random = np.random.default_rng(seed)
        return [env.reset()[0].tolist() for _ in range(3)]

    assert grids(1, earlier=0) == grids(1, earlier=5) != grids(2, earlier=0)
