"""`feedback=True` in every env, and `move_values`."""

import copy
import runpy
import subprocess
import sys
import threading
import tracemalloc
import types

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from evaluate import Tracker, analyse
from ptt_env import PttError, move_values, sample_grids, solve
from ptt_env.solver import backward
from ptt_env.solver.backward import GraphSolver
from ptt_support.intervals import margin
from tests.ptt_env.test_vector import assert_same, legal_actions
from tests.support import GRID, REFERENCE, ROOT

ID = "ptt/ProbabilisticTicTacToe-v1"
KEYS = "move_values", "move_loss"
POOL = sample_grids(5)


def solved(observation, over=False, game="probabilistic"):
    """The values of an observed position, by way of `solve`. The samplers draw twentieths."""
    cells = np.reshape(observation, (-1, 6)).astype(float)
    if over:
        return np.zeros(len(cells))
    solution = solve(np.rint(cells[:, 3:] * 20) / 20, game=game)
    return np.nan_to_num(solution.moves(cells[:, 0] - cells[:, 1]))


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-9)


def mostly_legal(masks, rng):
    return legal_actions(masks | (rng.random((len(masks), 1)) < 0.1), rng)


@pytest.fixture
def solves(monkeypatch):
    """The grids that the solver is given."""
    given, real = [], GraphSolver.solve

    def noted(self, grids, rows, *others):
        given.extend(map(bytes, grids[rows]))
        real(self, grids, rows, *others)

    monkeypatch.setattr(GraphSolver, "solve", noted)
    return given


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "arguments",
    [
        {"opponent": None},
        {"opponent": "optimal", "first": "opponent", "grid": POOL},
        {"opponent": ["random", "best-odds"], "grid": lambda rng: POOL[rng.integers(5)]},
        {"max_episode_steps": 3, "first": "agent"},
    ],
)
def test_the_vector_env_gives_the_solvers_values_and_the_same_games(mode, arguments, rng):
    envs, plain = (
        gym.make_vec(ID, 4, autoreset_mode=mode, feedback=on, **arguments) for on in (True, False)
    )
    plain.reset(seed=1)
    observations, info = envs.reset(seed=1)
    over = ended = np.zeros(4, bool)
    assert not info["move_loss"].any()
    for _ in range(25):
        before = np.array(list(map(solved, observations, over)))
        assert_close(info["move_values"], before)
        info["move_values"][:] = 9  # it is the caller's own
        actions = mostly_legal(info["action_mask"], rng)
        losses = (before.max(axis=1) - before[range(4), actions]) * ~ended
        observations, rewards, over, cut, info = envs.step(actions)
        *theirs, their_info = plain.step(actions)
        assert_same((observations, rewards, over, cut), tuple(theirs))
        assert set(info) - set(their_info) == {*KEYS, *(f"_{key}" for key in KEYS)}
        ended = over | cut
        if mode is AutoresetMode.SAME_STEP and ended.any():
            final = info["final_info"]
            assert (final["_move_loss"] == ended).all()
            assert_close(final["move_loss"][ended], losses[ended])
            last = map(solved, info["final_obs"][ended], over[ended])
            assert_close(final["move_values"][ended], list(last))
            losses[ended] = 0
        assert_close(info["move_loss"], losses)
        if mode is AutoresetMode.DISABLED and ended.any():
            plain.reset(options={"reset_mask": ended})
            observations, info = envs.reset(options={"reset_mask": ended})
            assert not info["move_loss"][ended].any()
        if mode is not AutoresetMode.NEXT_STEP:
            over = ended = np.zeros(4, bool)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_single_envs_give_what_the_vector_env_does(mode, rng):
    ours = gym.make_vec(ID, 3, autoreset_mode=mode, feedback=True)
    theirs = gym.make_vec(ID, 3, "sync", {"autoreset_mode": mode}, feedback=True)
    assert_same(ours.reset(seed=7), theirs.reset(seed=7))
    for _ in range(20):
        actions = mostly_legal(ours.action_masks(), rng)
        assert_same(step := ours.step(actions), theirs.step(actions))
        if mode is AutoresetMode.DISABLED and step[2].any():
            assert_same(*(each.reset(options={"reset_mask": step[2]}) for each in (ours, theirs)))


@pytest.mark.parametrize("game", ["classic", "probabilistic-3x4", "probabilistic-4x4"])
def test_other_solved_games(game):
    env = gym.make(ID, game=game, feedback=True)
    (observation, info), over = env.reset(seed=0), False
    while not over:
        assert_close(info["move_values"], solved(observation, game=game))
        observation, _, over, _, info = env.step(info["action_mask"].argmax())
    assert not info["move_values"].any()


def test_set_boards_and_states():
    env = gym.make(ID, feedback=True, grid=POOL).unwrapped
    env.reset(seed=0)
    for options in ({"board": "x...o...."}, {"grid": GRID}, {"board": "x...o....", "grid": GRID}):
        observation, info = env.reset(options=options)
        assert info["move_loss"] == 0
        assert_close(info["move_values"], solved(observation))
        info = env.step(np.where(info["action_mask"], info["move_values"], 1).argmin())[4]
        assert info["move_loss"] > 0
    state, twin = env.get_state(), copy.deepcopy(env)
    env.reset()
    assert_same(env.set_state(state)[1], info)
    assert_same(env.step(8), twin.step(8))


def test_stable_baselines3(rng):
    sb3 = pytest.importorskip("ptt_env.sb3", exc_type=ImportError)
    envs, endings = sb3.make_vec_env(n_envs=4, seed=0, feedback=True), 0
    observations, infos = envs.reset(), envs.reset_infos
    assert [info["move_loss"] for info in infos] == [0] * 4
    for _ in range(15):
        before = np.array(list(map(solved, observations)))
        assert_close([info["move_values"] for info in infos], before)
        actions = mostly_legal(envs.action_masks(), rng)
        observations, _, over, infos = envs.step(actions)
        losses = before.max(axis=1) - before[range(4), actions]
        assert_close([info["move_loss"] for info in infos], losses)
        for row in np.flatnonzero(over):
            assert_close(envs.reset_infos[row]["move_values"], solved(observations[row]))
        endings += over.sum()
    assert endings > 4


def test_pettingzoo(rng, solves):
    aec = pytest.importorskip("ptt_env.aec", exc_type=ImportError)
    env = aec.env(feedback=True)
    for seed in range(12):
        env.reset(seed=seed)
        loss = 0
        while True:
            seen, _, over, _, _ = env.last()
            values = solved(seen["observation"], over)
            for player, info in env.infos.items():
                assert_close(info["move_values"], values * (player == env.agent_selection))
                assert_close(info["move_loss"], loss)
            if over:
                break
            env.step(action := mostly_legal(seen["action_mask"][None], rng)[0])
            loss = values.max() - values[action]
    solves.clear()
    env = aec.env(feedback=True, grid=GRID)
    env.reset()
    env.reset()
    assert len(solves) == 1


def test_against_optimal_the_losses_add_up_to_the_regret(rng):
    pool = sample_grids(20)
    envs = gym.make_vec(ID, 8000, opponent="optimal", grid=pool, feedback=True)
    info, playing, sums = envs.reset(seed=0)[1], np.ones(8000, bool), np.zeros(8000)
    while playing.any():
        _, _, over, _, info = envs.step(legal_actions(info["action_mask"], rng))
        sums += info["move_loss"] * playing
        playing &= ~over
    assert margin(sums) < 0.005
    assert sums.mean() == pytest.approx(analyse("random", grid=pool).regret, abs=margin(sums))


@pytest.mark.parametrize("grid", [None, POOL])
def test_it_shares_its_solutions_with_the_opponent(grid, solves, rng):
    envs = gym.make_vec(ID, 16, opponent="optimal", grid=grid, feedback=True)
    envs.reset(seed=0)
    for _ in range(20):
        envs.step(legal_actions(envs.action_masks(), rng))
    assert len(solves) == len(set(solves)) >= 5


def test_refusals(monkeypatch):
    aec = pytest.importorskip("ptt_env.aec", exc_type=ImportError)
    monkeypatch.setattr("ptt_support.memory.free_memory", lambda: 10**8)
    for make in (lambda **a: gym.make(ID, **a), lambda **a: gym.make_vec(ID, 2, **a), aec.env):
        with pytest.raises(PttError, match="ultimate is not solved"):
            make(game="ultimate", feedback=True)
        with pytest.raises(PttError, match="at 344 MB each would take"):
            make(game="probabilistic-4x4", feedback=True)
        with pytest.raises(PttError, match="feedback must be true or false"):
            make(feedback="loss")


def test_gymnasiums_checker():
    check_env(gym.make(ID, feedback=True).unwrapped)


def test_tianshou():
    data = pytest.importorskip("tianshou.data")
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.env import DummyVectorEnv
    from tianshou.utils.net.common import Net

    envs = DummyVectorEnv([lambda: gym.make(ID, feedback=True)] * 2)
    net, buffer = Net(state_shape=54, action_shape=9), data.VectorReplayBuffer(40, 2)
    policy = DiscreteQLearningPolicy(model=net, action_space=envs.action_space[0])
    data.Collector(policy, envs, buffer).collect(n_step=40, reset_before_collect=True)
    assert_close(buffer.info.move_values, list(map(solved, buffer.obs_next, buffer.done)))
    assert buffer.info.move_loss.any()


def test_torchrl():
    library = pytest.importorskip("torchrl.envs")
    aec = pytest.importorskip("ptt_env.aec", exc_type=ImportError)
    import torch
    from torchrl.data import Unbounded

    env = library.GymWrapper(gym.make(ID, feedback=True), categorical_action_encoding=True)
    specs = [Unbounded(shape, dtype=torch.float64) for shape in ((9,), ())]
    env.set_info_dict_reader(library.default_info_dict_reader(list(KEYS), specs))
    steps = env.rollout(20, break_when_any_done=False)
    values = steps["move_values"]
    assert_close(values, list(map(solved, steps["observation"].numpy())))
    losses = values.max(dim=1).values - values[range(20), steps["action"]]
    assert_close(steps["next", "move_loss"], losses)
    both = library.PettingZooWrapper(aec.env(feedback=True), use_mask=True, seed=0)
    assert both.rollout(3)["player_0", "info", "move_values"].any()


@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_minari(monkeypatch, tmp_path):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(gym.make(ID, feedback=True), record_infos=True)
    (_, info), over = env.reset(seed=0), False
    while not over:
        _, _, over, _, info = env.step(info["action_mask"].argmax())
    env.create_dataset("ptt/feedback-v0")
    (game,) = minari.load_dataset("ptt/feedback-v0").iterate_episodes()
    values = game.infos["move_values"][:-1]
    assert_close(values, list(map(solved, game.observations[:-1])))
    losses = values.max(axis=1) - values[range(len(values)), game.actions]
    assert_close(game.infos["move_loss"], [0, *losses])


def test_move_values_agree_with_an_independent_solver():
    cases = [
        (board, each["grid"], [found["moves"].get(str(cell), 0) for cell in range(1, 10)])
        for each in REFERENCE.values()
        for board, found in each["boards"].items()
    ]
    boards, grids, values = zip(*cases[::-1], strict=True)
    assert_close(move_values(boards, grids), values)
    assert_close(move_values(["........."] * 2, GRID), [solve(GRID).moves()] * 2)
    assert move_values(["xx.oo...."], game="classic").tolist() == [[0, 0, 1, 0, 0, 0.5, 0, 0, 0]]


def test_move_values_solves_each_grid_once_in_bounded_memory(solves, rng):
    pool, picks = sample_grids(2000), rng.permutation(4000) % 2000
    boards = rng.permuted(np.tile([1, -1, 1, 0, 0, 0, 0, 0, 0], (4000, 1)), axis=1)
    move_values(boards[:1], GRID)  # which loads the kernels
    solves.clear()
    tracemalloc.start()
    values = move_values(boards, pool[picks])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(solves) == 2000
    assert peak < 50e6  # all the solutions take 178 MB
    for row in range(0, 4000, 97):
        assert_close(values[row], np.nan_to_num(solve(pool[picks[row]]).moves(boards[row])))


@pytest.mark.parametrize(
    ("boards", "grids", "game", "cause"),
    [
        (["........."] * 3, POOL, "probabilistic", "one for each of the 3 boards"),
        (["........."], None, "probabilistic", "give one grid"),
        ([".........", "xxx......"], GRID, "probabilistic", r"boards\[1\].*already over"),
        (["." * 81], None, "ultimate", "not solved"),
    ],
)
def test_move_values_refuses(boards, grids, game, cause):
    with pytest.raises(PttError, match=cause):
        move_values(boards, grids, game=game)


def test_the_distilled_network_beats_the_rule_of_thumb_after_few_samples():
    pytest.importorskip("torch")
    task = types.SimpleNamespace(game="probabilistic", seed=0, budget=50_000)
    task.make_vec = lambda count, **arguments: gym.make_vec(ID, count, **arguments)
    agent, tracker = runpy.run_path(str(ROOT / "examples/distil.py"))["learn"](task), Tracker()
    assert tracker.record(0, agent)["regret"] < tracker.record(0, "best-odds")["regret"] - 0.01


@pytest.mark.parametrize("options", [{"opponent": "optimal"}, {"feedback": True}])
def test_new_grids_are_solved_on_several_threads_with_the_same_games(options, monkeypatch):
    solving, solve_rows, played = [], backward._solve_rows, []

    def noted(*arguments):
        solving[-1].add(threading.get_ident())
        solve_rows(*arguments)

    monkeypatch.setattr(backward, "_solve_rows", noted)
    for count, threads in (200, 1), (200, 3), (8, 3):
        solving.append(set())
        envs = gym.make_vec(ID, count, threads=threads, **options)
        steps = [envs.reset(seed=1)]
        steps += (envs.step(steps[-1][-1]["action_mask"].argmax(axis=1)) for _ in range(6))
        played.append(steps)
    np.testing.assert_equal(played[0], played[1])
    assert [threads == {threading.get_ident()} for threads in solving] == [True, False, True]
    with pytest.raises(PttError, match="threads"):
        gym.make_vec(ID, 2, threads=0)


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_a_forked_process_solves_on_threads_of_its_own():
    code = f"""
import multiprocessing, gymnasium, ptt_env
def solve():
    gymnasium.make_vec({ID!r}, 200, feedback=True, threads=2).reset(seed=0)
solve()
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.apply_async(solve).get(30)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
