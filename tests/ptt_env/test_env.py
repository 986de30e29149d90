import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from evaluate import analyse
from ptt_env import PttError, sample_grids
from ptt_env.codes import Reason, Winner
from ptt_env.games import get_game
from tests.support import ENV_IDS, GRID, GRID_FILE

ID = ENV_IDS["probabilistic"]
FORMS = [
    (id_, form)
    for name, id_ in ENV_IDS.items()
    for form in ("flat", "dict", "index")
    if form != "index" or not get_game(name).drawing.nested
]


def grid_of(observation):
    return observation.reshape(-1, 6)[:, 3:]


def finish(env, info):
    """Play the lowest legal cell to the end, and return all that was seen."""
    seen = []
    while info["winner"] == Winner.NONE:
        observation, reward, _, _, info = env.step(info["action_mask"].argmax())
        seen.append((observation.tolist(), reward))
    return seen


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("id_", "form"), FORMS)
def test_gymnasium_checker(id_, form):
    check_env(gym.make(id_, observation=form))


@pytest.mark.parametrize("first", ["agent", "opponent"])
@pytest.mark.parametrize(("odds", "reward"), [([1, 0, 0], 1.0), ([0, 0, 1], -1.0)])
@pytest.mark.parametrize("finisher", ["agent", "opponent"])
def test_reward_sign(first, odds, reward, finisher):
    """The finisher picks the top row. On an all-bad grid that builds the other player's line."""
    top, elsewhere = [0, 1, 2], [3, 7, 5]
    mine, theirs = (top, elsewhere) if finisher == "agent" else (elsewhere, top)
    env = gym.make(
        ID, grid=[odds] * 9, first=first, opponent=lambda p: next(c for c in theirs if p.legal[c])
    )
    env.reset(seed=0)
    rewards = []
    for action in mine:
        _, gained, over, _, info = env.step(action)
        rewards.append(gained)
        if over:
            break
    expected = reward if finisher == "agent" else -reward
    assert rewards[-1] == expected
    assert not any(rewards[:-1])
    assert info["winner"] == (Winner.AGENT if expected > 0 else Winner.OPPONENT)
    assert info["reason"] == Reason.LINE


@pytest.mark.parametrize("opponent", ["random", "optimal"])
@pytest.mark.parametrize("first", ["agent", "opponent", "random"])
def test_sampled_games_agree_with_exact_rates(opponent, first, rng):
    env, games, rewards = gym.make(ID, grid=GRID, opponent=opponent, first=first), 3000, []
    env.reset(seed=0)
    for _ in range(games):
        (_, info), over = env.reset(), False
        while not over:
            _, reward, over, _, info = env.step(rng.choice(np.flatnonzero(info["action_mask"])))
        rewards.append(reward)
    exact = analyse("random", against=opponent, grid=GRID)
    exact = {"agent": exact.first, "opponent": exact.second, "random": exact}[first]
    for reward, rate in (1, exact.win), (-1, exact.loss), (0, exact.tie):
        assert abs(rewards.count(reward) / games - rate) < 3.3 * (rate * (1 - rate) / games) ** 0.5


def test_reset_options_and_observations():
    options = {"grid": GRID_FILE, "board": "xo......o"}
    flat, info = gym.make(ID).reset(options=options)
    assert flat.reshape(9, 6)[:3, :3].tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    np.testing.assert_allclose(grid_of(flat), GRID, atol=1e-7)
    assert info["action_mask"].tolist() == [0, 0, 1, 1, 1, 1, 1, 1, 0]
    assert gym.make(ID, observation="index").reset(options=options)[0] == 1 + 2 * 3 + 2 * 3**8
    both, _ = gym.make(ID, observation="dict").reset(options=options)
    assert (both["observation"] == flat).all()
    assert (both["action_mask"] == info["action_mask"]).all()


@pytest.mark.parametrize(
    ("grid", "distinct"),
    [
        (None, 40),
        ("sun", 40),
        (GRID, 1),
        (sample_grids(3), 3),
        (np.repeat(sample_grids(2), 3000, axis=0), 2),
        (lambda rng: rng.dirichlet([3, 1, 1], size=9), 40),
    ],
)
def test_grid_sources(grid, distinct):
    def grids():
        env = gym.make(ID, grid=grid)
        return [grid_of(env.reset(seed=None if n else 1)[0]).tobytes() for n in range(40)]

    assert len(set(grids())) == distinct
    assert grids() == grids()


def test_optimal_follows_each_new_grid():
    from ptt_env import solve

    env = gym.make(ID, opponent="optimal", first="opponent")
    for seed in range(20):
        observation, info = env.reset(seed=seed)
        assert solve(np.rint(grid_of(observation) * 20) * 5).policy()[info["opponent_action"]] > 0


def test_an_illegal_move_loses_or_raises():
    env, strict = gym.make(ID), gym.make(ID, illegal="raise")
    for each in env, strict:
        each.reset(options={"board": "x........"})
    _, reward, over, _, info = env.step(0)
    assert (reward, over) == (-1, True)
    assert (info["winner"], info["reason"]) == (Winner.OPPONENT, Reason.ILLEGAL_MOVE)
    with pytest.raises(PttError, match="action 0 is illegal"):
        strict.step(0)
    assert strict.step(1)[4]["agent_action"] == 1


@pytest.mark.parametrize(
    "action", [-1, 9, 2**70, 1.0, "1", None, True, np.True_, [1], np.array([1])]
)
def test_malformed_actions(action):
    env = gym.make(ID)
    env.reset()
    with pytest.raises(PttError, match="an action is an integer from 0 to 8"):
        env.step(action)


def test_steps_out_of_order():
    env = gym.make(ID)
    with pytest.raises(gym.error.ResetNeeded, match="call reset"):
        env.step(0)
    finish(env, env.reset()[1])
    with pytest.raises(gym.error.ResetNeeded, match="the game is over"):
        env.step(0)


def test_an_opponent_that_plays_an_illegal_move():
    env = gym.make(ENV_IDS["classic"], opponent=lambda position: 4, first="agent")
    env.reset()
    with pytest.raises(PttError, match="illegal action 4"):
        env.step(4)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    env.reset()
    assert env.step(0)[4]["opponent_action"] == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"first": "me"}, "unknown first 'me'"),
        ({"opponent": 3}, "not an agent"),
        ({"rule": "free"}, "is for ultimate and probabilistic-ultimate"),
        ({"grid": GRID[:8]}, "8 cells"),
        ({"grid": lambda: GRID}, "must take one argument"),
        ({"grid": lambda rng: -GRID}, "the sampler <lambda>: cell 1: good is negative"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(PttError, match=cause):
        gym.make(ID, **arguments).reset()


def test_swapping_the_opponent_within_a_game():
    env = gym.make(ENV_IDS["classic"], first="agent", opponent=lambda position: 8)
    env.reset()
    assert env.step(0)[4]["opponent_action"] == 8
    env.set_opponent("optimal")
    assert env.step(1)[4]["opponent_action"] == 2


@pytest.mark.parametrize("id_", ENV_IDS.values())
@pytest.mark.parametrize("opponent", ["random", "function"])
def test_copies_and_restored_states_play_on_alike(id_, opponent):
    env = gym.make(id_, opponent=any_move if opponent == "function" else opponent)
    observation, info = env.reset(seed=5)
    state, copies = env.get_state(), [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    played = finish(env, info)
    assert [finish(twin, info) for twin in copies] == [played, played]
    env.reset(seed=6)
    again, info = env.set_state(state)
    assert (again == observation).all()
    assert finish(env, info) == played
    assert any(finish(env, env.set_state(state, seed=n)[1]) != played for n in range(5))


def any_move(position):
    return position.legal


@pytest.mark.parametrize(("rule", "choices"), [("standard", 9), ("free", 80)])
def test_the_rule_reaches_the_game(rule, choices):
    seen = []

    def counting(position):
        seen.append(position.legal.sum())
        return position.legal

    env = gym.make(ENV_IDS["ultimate"], rule=rule, first="agent", opponent=counting)
    env.reset(seed=0)
    mask = env.step(1)[4]["action_mask"]
    assert seen == [choices]
    assert mask.sum() in ((79,) if rule == "free" else (8, 9))
