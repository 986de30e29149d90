"""A task counts a learner's samples, keeps it on its track, and keeps runs' luck apart."""

import copy
import subprocess
import sys

import numpy as np
import pytest

import agents
from ptt_env import PttError, as_agent, sample_grids
from ptt_env.bench.tasks import Task
from ptt_env.codes import Winner

BUDGET = 10**6


def task_for(track="model-free", seed=0, budget=BUDGET):
    return Task("probabilistic", seed, budget, track)


class Mine:
    """An opponent of the learner's own, which counts its moves."""

    moves = 0
    # A vector env first looks for memory on a few fixed games, and those answers are no moves.
    fixed = frozenset(grid.tobytes() for grid in sample_grids(6))

    def __call__(self, position):
        self.moves += position.grid.tobytes() not in self.fixed
        return position.legal.argmax()


def pick(masks, rng):
    return (rng.random(np.shape(masks)) * masks).argmax(axis=-1)


def play_single(task, opponent, rng):
    env, over = task.make(opponent=opponent), True
    for _ in range(200):
        if over:
            env.reset()
        over = env.step(pick(env.action_masks(), rng))[2]
    return 200


def play_vector(mode, **arguments):
    def play(task, opponent, rng):
        envs = task.make_vec(7, opponent=opponent, autoreset_mode=mode, **arguments)
        (_, info), done, moves = envs.reset(seed=1), np.zeros(7, bool), 0
        for _ in range(40):
            moves += 7 - (done.sum() if mode == "NextStep" else 0)
            _, _, over, cut, info = envs.step(pick(info["action_mask"], rng))
            if (done := over | cut).any() and mode == "Disabled":
                envs.reset(options={"reset_mask": done})
                info = {"action_mask": envs.action_masks()}
        return moves

    return play


def play_sb3(task, opponent, rng):
    pytest.importorskip("stable_baselines3")
    envs = task.make_sb3(7, opponent=opponent)
    envs.reset()
    for _ in range(40):
        envs.step(pick(envs.action_masks(), rng))
    return 7 * 40


VECTORS = {mode: play_vector(mode) for mode in ("NextStep", "SameStep", "Disabled")}
VECTORS["truncated"] = play_vector("NextStep", max_episode_steps=2)
KINDS = VECTORS | {"single": play_single, "sb3": play_sb3}


@pytest.mark.parametrize("kind", KINDS)
def test_the_count_is_the_learners_own(kind, rng):
    for opponents in (["random"], [Mine()], ["random", Mine()], ["td"], [None])[
        : 4 + (kind in VECTORS)
    ]:
        task = task_for("solver-assisted")
        moves = KINDS[kind](task, opponents if opponents[1:] else opponents[0], rng)
        own = getattr(opponents[-1], "moves", 0)
        assert task.samples == moves + own
        assert bool(own) == isinstance(opponents[-1], Mine)


def test_all_its_envs_and_a_later_opponent_count(rng):
    task, mine = task_for(), Mine()
    envs = task.make_vec(5, first="opponent")
    envs.set_opponent(mine)
    envs.set_opponent(envs.opponent)  # which must not count twice
    envs.reset()
    assert play_single(task, "random", rng) + 5 == task.samples == 200 + mine.moves


def test_the_step_that_passes_the_budget_by_more_than_two_percent_raises():
    task = task_for(budget=1000)
    envs = task.make_vec(10, autoreset_mode="SameStep")
    envs.reset()
    for _ in range(102):
        envs.step(envs.action_masks().argmax(axis=1))
    with pytest.raises(PttError, match="1,030 samples, but the budget is 1,000"):
        envs.step(envs.action_masks().argmax(axis=1))
    assert task.samples == 1020


def test_the_error_explains_that_sb3_rounds_up():
    sb3 = pytest.importorskip("stable_baselines3")
    task = task_for(budget=1000)
    with pytest.raises(PttError, match=r"may pass by 2%; Stable-Baselines3 rounds up"):
        sb3.PPO("MlpPolicy", task.make_sb3(4), n_epochs=1).learn(task.budget)


@pytest.mark.parametrize("opponent", ["random", None])
def test_a_control_pays_for_losing_and_names_the_loser(opponent):
    def play(is_control):
        task = Task("probabilistic", 0, BUDGET, "model-free", is_control)
        envs = task.make_vec(50, opponent=opponent)
        envs.reset()
        steps = [envs.step(envs.action_masks().argmax(axis=1)) for _ in range(12)]
        return np.array([(step[1], step[4]["winner"]) for step in steps]).transpose(1, 0, 2)

    (rewards, winners), (paid, named) = play(False), play(True)
    assert rewards.any() and (paid == -rewards).all()
    other = {Winner.AGENT: Winner.OPPONENT, Winner.OPPONENT: Winner.AGENT}
    assert named.ravel().tolist() == [other.get(each, each) for each in winners.ravel()]


def started(env):
    env.reset()
    return env


def sb3_with_options(task, **options):
    pytest.importorskip("stable_baselines3")
    (envs := task.make_sb3(2)).set_options(options)
    envs.reset()


GRID = sample_grids(1, seed=9)[0]
NEEDS_THE_RULES = [
    lambda task: task.make().reset(options={"board": "x...o...."}),
    lambda task: task.make_vec(2).reset(options={"board": "x...o...."}),
    lambda task: sb3_with_options(task, board="x...o...."),
    lambda task: (env := started(task.make())).set_state(env.get_state()),
]
NEEDS_THE_SOLVER = [
    lambda task: task.make(opponent="optimal"),
    lambda task: task.make_vec(2, opponent=["random", "td-net:epsilon=0.5"]),
    lambda task: task.make_vec(2, opponent=as_agent(agents.make("td"), name="mine")),
    lambda task: task.make().set_opponent("best-odds"),
    lambda task: task.make().set_wrapper_attr("opponent", "td"),
    lambda task: task.make(grid="wild"),
    lambda task: Task("classic", 0, 1, task.track).make(observation="index").P,
    lambda task: task.make_vec(2, opponent=None, feedback=True),
    lambda task: task.make_vec(2).reset(options={"grid": GRID}),
    lambda task: sb3_with_options(task, grid=GRID),
]
NEVER = [
    lambda task: task.make(grid="benchmark"),
    lambda task: task.make_vec(2, grid=[GRID, sample_grids(9, "benchmark-wild")[8]]),
    lambda task: task.make().reset(options={"grid": sample_grids(1, "benchmark")[0]}),
    lambda task: copy.deepcopy(task.make()).reset(),
]


@pytest.mark.parametrize(
    ("track", "allowed", "refused"),
    [
        ("model-free", [], NEEDS_THE_RULES + NEEDS_THE_SOLVER + NEVER),
        ("model-based", NEEDS_THE_RULES, NEEDS_THE_SOLVER + NEVER),
        ("solver-assisted", NEEDS_THE_RULES + NEEDS_THE_SOLVER, NEVER),
    ],
)
def test_each_track_refuses_what_it_must(track, allowed, refused):
    for deed in allowed:
        deed(task_for(track))
    for deed in refused:
        with pytest.raises(PttError, match=r"needs the track|on a test set|cannot be counted"):
            deed(task_for(track))


def test_runs_share_no_grids_whatever_they_seed_and_each_repeats():
    def grids(run, seed):
        task, found = task_for(seed=run), []
        for envs in (task.make_vec(16), task.make_vec(16)):
            found += [row[3::6].tobytes() for row in envs.reset(seed=seed)[0]]
            found += [bytes(envs.single_action_space.sample() for _ in range(20))]
        return found

    for seed in (None, 0):
        assert grids(0, seed) == grids(0, seed)
        assert not {*grids(0, seed)} & {*grids(1, seed), *grids(1, 1), *grids(1, 0)}
    assert len({*grids(0, None)}) == 34


UNCOUNTED = """
import importlib.util

import gymnasium as gym
from ptt_env import PttError
from ptt_env.bench.guards import OwnCode
from ptt_env.bench.training import Training

ID = "ptt/TicTacToe-v1"
makers = [lambda: gym.make(ID), lambda: gym.make_vec(ID, 2)]
if importlib.util.find_spec("pettingzoo"):
    makers.append(importlib.import_module("ptt_env.aec").env)


def learn(task):
    for make in makers:
        try:
            make()
        except PttError as error:
            assert "would not be counted" in str(error)
        else:
            raise AssertionError("an env was made")
    return task.make()


Training("classic", 0, 100, "model-free", own_code=OwnCode({}, ()))(lambda: learn, None)
"""


def test_a_learner_can_make_no_env_that_is_not_counted():
    """It runs in a process of its own, since the refusal lasts as long as the process."""
    subprocess.run([sys.executable, "-c", UNCOUNTED], check=True)
