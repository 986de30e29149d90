"""What `info` tells, in both versions."""

import gymnasium as gym
import numpy as np
import pytest

from ptt_env.codes import Outcome, Reason, Winner
from tests.ptt_env.test_env import ALL_IDS
from tests.ptt_env.test_vector import legal_actions

ID = "ptt/ProbabilisticTicTacToe-v1"
MOVES = ["agent_action", "agent_outcome", "opponent_action", "opponent_outcome"]


@pytest.mark.parametrize("id_", [id_ for id_ in ALL_IDS if id_.endswith("-v0")])
def test_version_1_plays_the_same_games_and_tells_them_in_numbers(id_, rng):
    old, new = gym.make(id_), gym.make(id_.replace("-v0", "-v1"))
    for seed in range(20):
        (*then, words), (*now, codes) = old.reset(seed=seed), new.reset(seed=seed)
        while True:
            np.testing.assert_equal(now, then)
            assert list(codes) == ["action_mask", *MOVES, "winner", "reason"]
            assert {type(codes[key]) for key in list(codes)[1:]} == {int}
            assert Winner(codes["winner"]).name == words.get("winner", "none").upper()
            assert (
                Reason(codes["reason"]).name.replace("_", " ")
                == words.get("reason", "none").upper()
            )
            if "winner" in words:
                break
            action = legal_actions(codes["action_mask"][None] | (rng.random() < 0.1), rng)[0]
            (*then, words), (*now, codes) = old.step(action), new.step(action)


@pytest.mark.parametrize("version", ["-v0", "-v1"])
@pytest.mark.parametrize(("last", "outcome"), [(2, Outcome.GOOD), (0, Outcome.NONE)])
def test_the_moves_of_a_step_and_no_reply_once_the_agent_has_ended_it(version, last, outcome):
    good, neutral, bad = [1, 0, 0], [0.01, 0.99, 0], [0, 0, 1]
    grid, replies = [good, good, good, neutral, bad, bad, good, good, good], iter([8, 4, 3])
    env = gym.make(ID.replace("-v1", version), grid=grid, opponent=lambda _: next(replies))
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
