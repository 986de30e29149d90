"""The zoo with its options, the forms of a spec, and users' own agents."""

import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import agents
from evaluate import analyse
from ptt_env import Agent, Position, Positions, PttError, as_agent
from ptt_env.agent import ScoringAgent
from tests.released.folders import STORED
from tests.released.interface import ALL, ENV_IDS, MEMBERS

BOARDS = ["x...o....", "xo..x...o", ".o.x....."]
STRATEGIES = ["win-fast", "conquer-aggressive", "tie-fast", "conquer-defensive", "lookahead"]


@pytest.fixture
def positions(grid):
    return Positions.from_boards(BOARDS, grid)


def scores(spec, positions):
    return np.nan_to_num(agents.make(spec).scores(positions, np.random.default_rng(0)), nan=-999)


def policy(agent, positions):
    return agent.policy(positions, np.random.default_rng(0))


@pytest.mark.parametrize(
    "spec",
    [
        *(f"{name}:horizon=4" for name in STRATEGIES),
        "forward-sampling:samples=7",
        "forward-sampling:tie=0",
        "alphabeta:depth=1",
        "mcts:simulations=20",
        "mcts:exploration=5",
        "td:run=stored/td",
        "ppo:run=stored/ppo",
    ],
)
def test_an_option_changes_the_scores(spec, positions):
    name = spec.partition(":")[0]
    if "run=" in spec:
        positions = Positions.from_boards(BOARDS, game="classic")
        shutil.copytree(STORED / "491ced9" / name, f"stored/{name}")
        assert np.allclose(scores(spec, positions), scores(f"stored/{name}", positions))
    assert not np.allclose(scores(spec, positions), scores(name, positions))


def test_alphabetas_pruning_ordering_and_evaluation(positions, rng):
    plain = scores("alphabeta:ordering=false,pruning=false", positions)
    assert np.allclose(plain, scores("alphabeta", positions))
    Path("judge.py").write_text(
        "def corner(board):\n"
        "    with open('calls', 'a') as calls:\n"
        "        calls.write('.')\n"
        "    return 7 * int(board[8])\n"
    )
    empty, calls = Positions.from_boards(["." * 9], game="classic"), set()
    for options in ("", ",ordering=false", ",pruning=false"):
        agent = agents.make(f"alphabeta:depth=3,evaluation=judge.py:corner{options}")
        Path("calls").write_text("")
        assert agent.policy(empty, rng).argmax() == 8
        calls.add(Path("calls").read_text())
    assert len(calls) == 3


@pytest.mark.parametrize("name", ["win-fast", "tie-fast"])
def test_a_problog_model_of_ones_own(name, grid):
    seen = Positions.from_boards(["xx.oo.x.o"], grid)
    Path("mine.pl").write_text("pick(1, Cell) :- initial(Cell, empty).\n0.25::win.\n0.125::lose.\n")
    own = scores(f"{name}:horizon=2,engine=problog,model=mine.pl", seen)
    assert set(np.abs(own[own > -999]).round(9)) in ({0.25}, {0.125})


@pytest.mark.parametrize(
    ("spec", "name", "action"),
    [
        ("mine.py", "mine", 1),
        ("end=mine.py:last", "end", 8),
        ("team", "team", 1),
        ("team.agent:last", "team.agent:last", 8),
    ],
)
def test_the_forms_of_a_spec(spec, name, action, mine, positions):
    Path("team").mkdir()
    shutil.copy(mine, "team/agent.py")
    agent = agents.make(spec)
    assert (agent.name, policy(agent, positions)[0, action]) == (name, 1)


def test_positions(positions, grid):
    assert all(hasattr(positions, name) for name in MEMBERS["positions"])
    assert len(positions) == 3
    assert positions.board[0].tolist() == [1, 0, 0, 0, -1, 0, 0, 0, 0]
    assert positions.legal.tolist() == (positions.board == 0).tolist()
    assert np.allclose(positions.grids[positions.grid_index], grid)
    assert np.allclose(positions.observation.reshape(3, 9, 6)[..., 3:], grid)
    game = Positions.from_boards("." * 81, game="ultimate", rule="free").game
    found = {name: getattr(game, name) for name in MEMBERS["game"]}
    assert found == {"name": "ultimate", "rule": "free", "cells": 81}
    sent = Positions.from_boards("." * 81 + "@5", game="ultimate")
    assert sent.legal[0].nonzero()[0].tolist() == list(range(36, 45))


def test_a_function_gets_a_position_and_returns_weights(positions, grid):
    seen = []
    agent = as_agent(lambda position: seen.append(position) or np.ones(9))
    assert np.allclose(policy(agent, positions)[0], positions.legal[0] / 7)
    assert (agent.exact, set(agent.games) >= ALL) == (False, True)
    assert isinstance(seen[0], Position)
    assert all(hasattr(seen[0], name) for name in MEMBERS["position"])
    assert isinstance(seen[0].rng, np.random.Generator)
    assert np.allclose(seen[0].grid, grid)
    for name in ("board", "legal", "observation"):
        assert getattr(seen[0], name).tolist() == getattr(positions, name)[0].tolist()


def test_as_agent_as_a_decorator(positions):
    @as_agent(batched=True, exact=True, games=("classic",), name="lowest")
    def agent(batch):
        return batch.legal.argmax(axis=1)

    assert (agent.name, agent.exact, tuple(agent.games)) == ("lowest", True, ("classic",))
    assert policy(agent, positions).argmax(axis=1).tolist() == [1, 2, 0]
    with pytest.raises(PttError):
        gym.make(ENV_IDS["ultimate"], opponent=agent)


def test_subclasses_are_analysed_exactly():
    class Uniform(Agent):
        games, exact = ("classic",), True

        def policy(self, positions, rng):
            return positions.legal / positions.legal.sum(axis=1, keepdims=True)

    class Indifferent(ScoringAgent):
        exact = True

        def scores(self, positions, rng):
            return np.where(positions.legal, 0.0, np.nan)

    for agent in (Uniform(), Indifferent()):
        assert analyse(agent, game="classic").regret == pytest.approx(0.436324, abs=1e-6)
