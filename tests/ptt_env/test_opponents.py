"""Lists of opponents, `epsilon`, self-play, and what an opponent may keep."""

import copy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import agents
from agents.td import TablePlayer
from evaluate import analyse
from ptt_env import Agent, Positions, PttError, as_agent, sample_grids, transitions
from ptt_env.agent.baselines import Optimal
from ptt_env.codes import Reason, Winner
from ptt_env.games import get_game
from ptt_env.loading.registry import parse_spec
from ptt_env.solver.graph import graph_of
from tests.ptt_env.test_vector import assert_same, legal_actions
from tests.support import GRID

ID, CLASSIC = "ptt/ProbabilisticTicTacToe-v1", "ptt/TicTacToe-v1"
lowest = as_agent(lambda p: p.legal.argmax(axis=1), batched=True, exact=True)
highest = as_agent(lambda p: 8 - p.legal[:, ::-1].argmax(axis=1), batched=True)


def test_each_game_draws_one_opponent_of_a_list_and_keeps_it():
    envs = gym.make_vec(CLASSIC, 2000, opponent=[lowest, highest, highest], first="opponent")
    opening = envs.reset(seed=0)[1]["opponent_action"]
    assert (opening == 0).mean() == pytest.approx(1 / 3, abs=0.04)
    state, centre = envs.get_state(), np.full(2000, 4)
    assert (envs.step(centre)[4]["opponent_action"] == np.where(opening == 0, 1, 7)).all()
    envs.step(centre)  # illegal, so every game ends
    again = envs.step(centre)[4]["opponent_action"]
    assert (again == opening).mean() == pytest.approx(5 / 9, abs=0.04)
    envs.set_state(state)
    assert (envs.step(centre)[4]["opponent_action"] == np.where(opening == 0, 1, 7)).all()
    assert_same(envs.reset(seed=0)[1]["opponent_action"], opening)


@pytest.mark.parametrize("options", [None, {"board": "........."}, {"grid": [[1, 0, 0]] * 9}])
def test_a_single_env_draws_at_every_kind_of_reset(options):
    env, replies = gym.make(CLASSIC, opponent=(lowest, highest), first="agent"), set()
    env.reset(seed=0)
    for _ in range(20):
        env.reset(options=options)
        replies.add(env.step(4)[4]["opponent_action"])
    assert replies == {0, 8}


def test_set_attr_through_gymnasiums_vector_env():
    envs = gym.make_vec(CLASSIC, 2, "sync", first="opponent", max_episode_steps=9)
    envs.set_attr("opponent", [lowest, highest])
    assert envs.reset()[1]["opponent_action"].tolist() == [0, 8]
    with pytest.raises(PttError, match="grid is settled"):
        envs.set_attr("grid", "sun")


@pytest.mark.parametrize("kind", ["single", "vector", "sb3"])
def test_closing_an_env_closes_its_opponents(kind):
    closed = []

    class Holder(Agent):
        policy = staticmethod(lowest.policy)

        def close(self):
            closed.append(self)

    makers = {"single": gym.make, "vector": gym.make_vec}
    make = makers.get(kind) or pytest.importorskip("ptt_env.sb3", exc_type=ImportError).make_vec_env
    plain, weakened = Holder(), Holder()
    make(CLASSIC, opponent=[plain, agents.make(weakened, epsilon=0.5)]).close()
    assert closed == [plain, weakened]


@pytest.mark.parametrize("opponent", ["optimal:epsilon=0.1", ["random", "optimal:epsilon=0.1"]])
def test_solutions_must_fit_in_memory(opponent, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 1e9}))
    with pytest.raises(PttError, match="solving 20,000 grids"):
        gym.make_vec(ID, 20_000, opponent=opponent)


@pytest.mark.parametrize("grid", [None, sample_grids(3), lambda rng: rng.dirichlet([2, 1, 1], 9)])
def test_positions_that_an_opponent_keeps_never_change(grid, rng):
    kept, optimal = [], Optimal()

    @as_agent(batched=True)
    def keeper(positions):
        grids = positions.grids[positions.grid_index]
        kept.append((positions, grids, optimal.scores(positions, rng)))
        return positions.legal

    envs = gym.make_vec(ID, 3, opponent=keeper, grid=grid)
    for options in None, {"grid": GRID}, {"grid": "sun"}:
        envs.reset(seed=0, options=options)
        for _ in range(8):
            envs.step(legal_actions(envs.action_masks(), rng))
    for positions, grids, scores in kept:
        assert_same(positions.grids[positions.grid_index], grids)
        assert_same(optimal.scores(positions, rng), scores)
        fresh = Positions.from_boards(positions.board, grids)
        np.testing.assert_allclose(scores, optimal.scores(fresh, rng), atol=1e-9)


def test_epsilon_mixes_in_random_moves_exactly(rng):
    agent, position = (
        agents.make("optimal:epsilon=0.2"),
        Positions.from_boards("xx.oo....", game="classic"),
    )
    assert agent.policy(position, rng)[0] == pytest.approx(
        [0, 0, 0.84, 0, 0, 0.04, 0.04, 0.04, 0.04]
    )
    assert (str(agent), agent.exact, isinstance(agent, Optimal)) == (
        "optimal:epsilon=0.2",
        True,
        False,
    )
    assert not agents.make("mcts:simulations=5,epsilon=0.2").exact
    regrets = [analyse(f"optimal:epsilon={share}", grid=GRID).regret for share in (0, 0.2, 1)]
    assert regrets[0] == pytest.approx(0, abs=1e-12)
    assert 0.01 < regrets[1] < regrets[2] == pytest.approx(analyse("random", grid=GRID).regret)


def test_epsilon_on_a_users_file(rng):
    Path("mine.py").write_text("def agent(position):\n    return 0\n")
    spec = parse_spec("mine.py:epsilon=0.9")
    assert (spec.label, spec.options) == ("mine:epsilon=0.9", {"epsilon": "0.9"})
    agent = agents.make("weak=mine.py:agent:epsilon=0.9")
    assert str(agent) == "weak"
    assert agent.policy(Positions.from_boards("." * 9, GRID), rng)[0] == pytest.approx(
        [0.2] + [0.1] * 8
    )
    agent.close()


@pytest.mark.parametrize(
    ("share", "cause"), [(2, "at most 1"), (-1, "at least 0"), ("nan", "a number")]
)
def test_a_bad_epsilon(share, cause):
    with pytest.raises(PttError, match=f"td: epsilon must be {cause}"):
        agents.make(f"td:epsilon={share}")


def test_self_play_follows_the_rules_a_ply_a_step(rng):
    envs = gym.make_vec(ID, 20, opponent=None, grid=GRID, render_mode="ansi")
    (observations, info), over, winners = envs.reset(seed=0), np.zeros(20, bool), set()
    for _ in range(30):
        actions, movers, restarts = legal_actions(info["action_mask"], rng), info["to_move"], over
        before = observations[:, 0::6] - observations[:, 1::6]
        observations, rewards, over, _, info = envs.step(actions)
        for row in np.flatnonzero(~restarts):
            mover, other = ("agent", "opponent")[:: 1 - 2 * movers[row]]
            assert (info[f"{mover}_action"][row], info[f"{other}_action"][row]) == (
                actions[row],
                -1,
            )
            assert info["to_move"][row] == 1 - movers[row]
            (expected,) = (
                each
                for each in transitions(before[row], actions[row], GRID)
                if each.outcome == ("good", "neutral", "bad")[info[f"{mover}_outcome"][row]]
            )
            assert (rewards[row], over[row]) == (expected.reward, expected.terminated)
            assert (observations[row, 1::6] - observations[row, 0::6] == expected.board).all()
            if rewards[row]:
                winner = movers[row] if rewards[row] > 0 else 1 - movers[row]
                assert info["winner"][row] == winner
                assert f"{'xo'[winner]} wins" in envs.render()[row]
                winners.add((winner, rewards[row]))
    assert len(winners) == 4


def test_self_play_an_illegal_move_and_misuse():
    envs = gym.make_vec(CLASSIC, 1, opponent=None, first="agent")
    envs.reset()
    envs.step([4])
    _, reward, over, _, info = envs.step([4])
    assert (reward, over) == (-1, True)
    assert (info["winner"], info["reason"]) == (Winner.PLAYER_0, Reason.ILLEGAL_MOVE)
    with pytest.raises(PttError, match="one without"):
        gym.make_vec(CLASSIC, 1).set_state(envs.get_state())
    for misuse in lambda: envs.set_opponent("random"), lambda: gym.make(CLASSIC, opponent=None):
        with pytest.raises(PttError, match="opponent=None"):
            misuse()


@pytest.mark.parametrize("game", ["probabilistic", "classic", "classic-2x5"])
def test_a_table_replies_as_it_would_if_it_were_asked(game, rng):
    rules = get_game(game)
    player = TablePlayer(rng.integers(3, size=graph_of(rules).boards) / 2, rules)  # with many ties
    asked = as_agent(lambda positions: player.policy(positions, None), batched=True)
    pair = [gym.make_vec("ptt/TicTacToe-v1", 200, game=game, opponent=o) for o in (player, asked)]
    infos = [envs.reset(seed=0)[1] for envs in pair]
    for _ in range(10):
        assert (infos[0]["opponent_action"] == infos[1]["opponent_action"]).all()
        actions = infos[0]["action_mask"].argmax(axis=1)
        infos = [envs.step(actions)[4] for envs in pair]


class Counting:
    """It plays its n-th move of a game in the n-th legal cell."""

    moves = 0

    def begin_game(self):
        self.moves = 0

    def __call__(self, position):
        legal = np.flatnonzero(position.legal)
        self.moves += 1
        return legal[(self.moves - 1) % len(legal)]


def follows_the_last_board():
    """An opponent with memory, which has no method that would give it away."""
    last = [0]

    def agent(position):
        legal = np.flatnonzero(position.legal)
        action = legal[last[0] % len(legal)]
        last[0] = np.count_nonzero(position.board)
        return action

    return agent


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
@pytest.mark.parametrize("opponent", [Counting, follows_the_last_board])
def test_no_state_is_restored_under_an_opponent_with_memory(opponent, make):
    env = make(CLASSIC, opponent=["random", opponent()])
    env.reset(seed=0)
    state = env.get_state()
    with pytest.raises(PttError, match="remembers its game, and set_state cannot"):
        env.set_state(state)


def test_an_opponent_with_memory_begins_each_game_that_it_is_given():
    def reply(env):
        return env.step(8)[4]["opponent_action"]

    env = gym.make(CLASSIC, opponent=Counting(), first="agent")
    for options in None, {"board": "...xo...."}, {"grid": [[1, 0, 0]] * 9}, None:
        env.reset(options=options)
        assert reply(env) == 0
    twin = copy.deepcopy(env)
    assert [each.step(7)[4]["opponent_action"] for each in (env, twin)] == [2, 2]

    used = Counting()
    used.moves = 3
    env.reset()
    env.set_opponent(used)
    assert reply(env) == 0
    assert used.moves == 3


def test_an_envs_opponent_with_memory_is_not_shared_with_another_env():
    env = gym.make(CLASSIC, opponent=Counting(), first="opponent")
    other = gym.make(CLASSIC, opponent=env.opponent, first="opponent")
    env.reset()
    other.reset()
    with pytest.raises(PttError, match="several envs share it"):
        env.step(8)


def test_the_opponent_is_the_users_own_object_with_its_own_attributes():
    class Favourite(Agent):
        hints = "a name that ptt's own agents use too"
        cell = 0

        def policy(self, positions, rng):
            return np.eye(9)[[self.cell] * len(positions)]

    env = gym.make(CLASSIC, opponent=Favourite(), first="opponent").unwrapped
    env.opponent.cell = 5
    assert env.reset(seed=0)[1]["opponent_action"] == 5
