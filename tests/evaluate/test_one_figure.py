"""Each kind of agent gets the same regret by every route. A new route is one line of ROUTES."""

import functools
import json
import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from evaluate import Tracker, analyse, run_tournament
from evaluate.analysis.analyst import Analyst
from evaluate.play.session import Session
from ptt_env import PttError, sample_grids, solve, tabular
from ptt_env.games import get_game
from ptt_env.grids.source import grid_source
from ptt_env.loading.registry import make_player
from ptt_support.executors import run_tasks
from train.bench import bench

pytestmark = pytest.mark.filterwarnings("ignore:.*by an illegal move")

POOL = sample_grids(4, "benchmark")
SOLUTIONS = [solve(grid) for grid in POOL]
ENV = "ptt/ProbabilisticTicTacToe-v1"
ON_THE_POOL = ("--grid", "benchmark", "--grids", len(POOL), "--declare-exact", "--json")
GAMES, EXPLORING, ILLEGAL_AT = 200, 0.3, 6
EXACT = 1e-9  # the margin of a figure that is called exact

# All take the cell with the best odds. Those with memory look at the odds only when a game begins.
PRELUDE = f"""
import numpy as np
from ptt_env import as_agent

def best(legal, grid):
    return np.where(legal, grid @ [1, 0, -1], -2).argmax(axis=-1)

def plain(position):
    return best(position.legal, position.grid)

class Remembering:
    grid = None
    def reset(self):
        self.grid = None
    def __call__(self, position):
        self.grid = position.grid if self.grid is None else self.grid
        return best(position.legal, self.grid)

class Learner:  # its reset() starts learning afresh
    def __init__(self):
        self.weights = np.array([1.0, 0, -1])
    def reset(self):
        self.weights = np.zeros(3)
    def act(self, position):
        return np.where(position.legal, position.grid @ self.weights, -2).argmax()

def hiding(position, seen=[None]):
    if seen[0] is None or position.legal.sum() >= 8:
        seen[0] = position.grid
    return best(position.legal, seen[0])

def drawing(position, own=np.random.default_rng(7)):
    exploring = own.random() < {EXPLORING}
    return own.choice(position.legal.nonzero()[0]) if exploring else plain(position)

def straying(position):
    return position.legal.argmin() if position.legal.sum() == {ILLEGAL_AT} else plain(position)
"""
KINDS = {
    "plain": "plain",
    "batched": "as_agent(lambda p: best(p.legal, p.grids[p.grid_index]), batched=True)",
    "with_reset": "Remembering()",
    "bound_method": "Remembering().__call__",
    "owner_has_reset": "Learner().act",
    "hidden_memory": "hiding",
    "own_generator": "drawing",
    "with_epsilon": f"__import__('agents').make(plain, epsilon={EXPLORING})",
    "sometimes_illegal": "straying",
}
EXACT_KINDS = {"plain", "batched", "owner_has_reset", "with_epsilon", "sometimes_illegal"}
FILES = [f"class/{kind}.py" for kind in KINDS]


@functools.cache
def true_regret(kind):
    """From the decision process, which shares no loop with the routes."""
    returns = []
    for grid in POOL:
        model = tabular(grid)
        legal, free = model.legal, model.legal.sum(axis=1, keepdims=True)
        policy = np.eye(9)[np.where(legal, grid @ [1, 0, -1], -2).argmax(axis=1)]
        if kind in ("own_generator", "with_epsilon"):
            policy = (1 - EXPLORING) * policy + EXPLORING * legal / free
        if kind == "sometimes_illegal":
            policy = np.where(free == ILLEGAL_AT, np.eye(9)[legal.argmin(axis=1)], policy)
        returns.append(model.start @ model.values(policy)[0])
    return -np.mean(returns) / 2


def objects():
    return [runpy.run_path(file)["agent"] for file in FILES]


def figure(regret, margin, estimated):
    return regret, margin if estimated else EXACT


def by_analyse(agent):
    found = analyse(agent, grid=POOL, declare_exact=True, games=GAMES)
    return figure(found.regret, found.margins["regret"], found.estimated)


def by_tracker(agent):
    point = Tracker(grid=POOL).record(0, agent)
    return figure(point["regret"], 0.02, "estimated" in point)  # a point has no margin


def by_exact(ptt):
    rows = json.loads(ptt("exact", *FILES, *ON_THE_POOL, "--games", GAMES, "--no-exploitability"))
    return [figure(row["regret"], row["margins"]["regret"], row["estimated"]) for row in rows]


def by_report(ptt):
    with pytest.MonkeyPatch.context() as patch:  # one test set and fewer games, to be quick
        patch.setattr("evaluate.analysis.grids.SHIFTED", ())
        patch.setattr("evaluate.report.card.Analyst", functools.partial(Analyst, games=GAMES))
        (test,) = json.loads(ptt("report", *FILES, *ON_THE_POOL[2:]))["tests"]
    found = (test["regrets"][kind] for kind in KINDS)
    return [figure(each["regret"], each["margin"], each["estimated"]) for each in found]


def by_tournament(_):
    settings = {"grid": "benchmark", "grids": len(POOL), "exact": True, "declare_exact": True}
    settings |= {"exploitability": False, "games": GAMES, "workers": 1}
    board = run_tournament(FILES, challenger="optimal", **settings)
    rows = [next(row for row in board.agents if row.name == kind) for kind in KINDS]
    for kind, row in zip(KINDS, rows, strict=True):
        assert abs(row.regret - true_regret(kind)) < 1.5 * row.regret_margin, kind
    return [figure((row.exact or row).regret, row.regret_margin, not row.exact) for row in rows]


def by_grading(ptt):
    words = ("--against", "optimal", "--exact", "--games", GAMES, "--workers", 1, "--out", "out")
    ptt("grade", "class", *ON_THE_POOL, *words)
    rows = (json.loads(Path(f"out/records/{kind}.json").read_text()) for kind in KINDS)
    return [figure(r["regret"], r["regret_margin"], not r.get("regret_is_exact")) for r in rows]


def counted(score_of_game, games=3 * GAMES):
    """Where an illegal move is an error, that game is lost."""
    scores = np.zeros(games)
    for seed in range(games):
        try:
            scores[seed] = score_of_game(seed)
        except PttError as error:
            assert "illegal action" in str(error)
    return 0.5 - scores.mean(), 2 * scores.std() / games**0.5


def as_an_envs_opponent(agent):
    env = gym.make(ENV, opponent=agent)

    def game(seed):
        observation, _ = env.reset(seed=seed, options={"grid": POOL[seed % len(POOL)]})
        over = False
        while not over:
            action = SOLUTIONS[seed % len(POOL)].policy([observation[::6] - observation[1::6]])
            observation, reward, over, *_ = env.step(action.argmax())
        return (1 - reward) / 2

    return counted(game)


def as_a_vector_envs_opponent(file):
    """The compiled env refuses an agent with memory, and its advice is followed."""
    arguments = {"opponent": file, "grid": POOL}
    try:
        envs = gym.make_vec(ENV, 8, **arguments)
    except PttError as error:
        assert 'vectorization_mode="sync"' in str(error)
        assert Path(file).stem in ("with_reset", "bound_method", "hidden_memory")
        envs = gym.make_vec(ENV, 2, "sync", **arguments)
    scores = []
    observations, _ = envs.reset(seed=0)
    while len(scores) < 3 * GAMES:
        cells = observations.reshape(-1, 9, 6)
        actions = [perfect_move(each) for each in cells]
        try:
            observations, rewards, over, *_ = envs.step(np.array(actions))
        except PttError as error:
            assert "illegal action" in str(error)
            envs.close()
            return None  # which ends every game of the batch, so there is no figure
        scores += list((1 - rewards[over]) / 2)
    envs.close()
    return 0.5 - np.mean(scores), 2 * np.std(scores) / len(scores) ** 0.5


def perfect_move(cells):
    if not cells[:, 2].any():  # the game is over
        return 0
    number = np.abs(POOL - cells[:, 3:]).sum(axis=(1, 2)).argmin()
    return SOLUTIONS[number].policy([cells[:, 0] - cells[:, 1]]).argmax()


def by_bench(_):
    """One learner returns the agent that its seed names."""
    Path("learner.py").write_text(
        f"{PRELUDE}\ndef learn(task):\n    return eval({[*KINDS.values()]}[task.seed])\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("train.bench.running._tests", lambda *_: {"benchmark": POOL})
        # With fewer games, to be quick, for which it must be measured in this process.
        patch.setattr("train.bench.measuring.analyst_for", functools.partial(Analyst, games=GAMES))
        patch.setattr(
            "train.bench.running.run_tasks", lambda run, tasks, *_, **__: run_tasks(run, tasks, 1)
        )
        seeds = [*range(len(KINDS))]
        entry = bench("learner.py", track="model-based", budgets=100, seeds=seeds, quiet=True).entry
    return [figure(run.regret, 0.02, run.estimated) for run in entry.runs]


def in_play(agent):
    played, players = get_game("probabilistic"), {"x": make_player(agent), "o": OPTIMAL}

    def game(seed):
        session = Session(played, grid_source(played, POOL), players, seed, "random")
        while not session.winner:
            session.let_agent_play()
        return {"x": 1, "tie": 0.5, "o": 0}[session.winner]

    return counted(game)


OPTIMAL = make_player("optimal")
ROUTES = {
    "analyse": lambda _: map(by_analyse, objects()),
    "Tracker": lambda _: map(by_tracker, objects()),
    "ptt exact": by_exact,
    "ptt report": by_report,
    "ptt tournament": by_tournament,
    "ptt grade": by_grading,
    "an env": lambda _: map(as_an_envs_opponent, objects()),
    "ptt bench": by_bench,
    "a vector env": lambda _: map(as_a_vector_envs_opponent, FILES),
    "ptt play": lambda _: map(in_play, objects()),
}


@pytest.mark.parametrize("route", ROUTES)
def test_every_kind_of_agent_gets_its_true_regret(route, ptt):
    Path("class").mkdir()
    for file, agent in zip(FILES, KINDS.values(), strict=True):
        Path(file).write_text(f"{PRELUDE}\nagent = {agent}\n")
    for kind, found in zip(KINDS, ROUTES[route](ptt), strict=True):
        if (route, kind, found) == ("a vector env", "sometimes_illegal", None):
            continue
        regret, margin = found
        # An interval over four grids is wide, but the true figure is on the same four.
        assert abs(regret - true_regret(kind)) <= min(1.5 * margin, 0.06), kind
        if route not in ("an env", "a vector env", "ptt play"):
            assert (margin == EXACT) == (kind in EXACT_KINDS), kind
