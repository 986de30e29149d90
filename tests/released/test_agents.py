"""The zoo with its options, the forms of a spec, and users' own agents."""

import pkgutil
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import agents
from evaluate import analyse
from ptt_env import Agent, Position, Positions, PttError, as_agent, sample_grids
from ptt_env.agent import ScoringAgent
from tests.released import interface_6a9b8ff as added
from tests.released.interface import AGENTS, ALL, ENV_IDS, KEYS, MEMBERS, STORED

BOARDS = ["x...o....", "xo..x...o", ".o.x....."]
ROWS = [*AGENTS.items(), *added.AGENTS.items()]
STRATEGIES = [name for name, row in AGENTS.items() if "horizon" in row[3]]


@pytest.fixture
def positions(grid):
    return Positions.from_boards(BOARDS, grid)


def scores(spec, positions):
    return np.nan_to_num(agents.make(spec).scores(positions, np.random.default_rng(0)), nan=-999)


def policy(agent, positions):
    return agent.policy(positions, np.random.default_rng(0))


@pytest.mark.parametrize("name", AGENTS)
def test_each_agent_plays_its_games(name):
    agent, (_, games, exact, _) = agents.make(name), AGENTS[name]
    assert isinstance(agent, Agent)
    assert all(hasattr(agent, member) for member in MEMBERS["agent"])
    assert games <= set(agent.games)
    assert agent.exact >= exact
    for game in games:
        assert name in agents.names(game)
        odds = sample_grids(1, game=game)[0]
        seen = Positions.from_boards(["xo".ljust(len(odds), ".")], odds, game=game)
        assert policy(agent, seen)[seen.legal].sum() == pytest.approx(1)


@pytest.mark.parametrize("name", added.AGENTS)
def test_each_agent_that_is_for_a_larger_board_plays_on_it(name):
    odds = sample_grids(1, game="probabilistic-3x4")[0]
    seen = Positions.from_boards("xo.. .... ....", odds, game="probabilistic-3x4")
    assert policy(agents.make(name), seen)[seen.legal].sum() == pytest.approx(1)


@pytest.mark.parametrize(("name", "row"), [(name, row) for name, row in ROWS if row[0]])
def test_each_entry_point_is_the_agent_of_that_name(name, row, positions):
    entry_point, _, _, options = row
    made = pkgutil.resolve_name(entry_point)(**options)
    assert policy(made, positions).tolist() == policy(agents.make(name), positions).tolist()


def test_the_list_of_agents(ptt, ptt_json):
    listed = {row["name"]: row for row in ptt_json("agents")}
    for name, (_, games, exact, options) in ROWS:
        row = listed[name]
        assert KEYS["agents"] <= set(row)
        assert games <= set(row["games"])
        assert row["exact"] >= exact
        assert {key: row["options"][key]["default"] for key in options} == options
        assert all(KEYS["agents option"] <= set(option) for option in row["options"].values())
    ultimate = [row["name"] for row in ptt_json("agents --game ultimate")]
    assert ultimate == agents.names("ultimate")
    assert "optimal" not in ultimate
    assert "simulations=1000" in ptt("agents")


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


@pytest.mark.parametrize("name", STRATEGIES)
def test_the_problog_engine_and_a_model_of_ones_own(name, grid):
    seen = Positions.from_boards(["xx.oo.x.o"], grid)
    compiled = scores(f"{name}:horizon=2", seen)
    assert np.allclose(scores(f"{name}:horizon=2,engine=problog", seen), compiled)
    Path("mine.pl").write_text("pick(1, Cell) :- initial(Cell, empty).\n0.25::win.\n0.125::lose.\n")
    own = scores(f"{name}:horizon=2,engine=problog,model=mine.pl", seen)
    assert set(np.abs(own[own > -999]).round(9)) in ({0.25}, {0.125})


def test_a_stable_baselines3_zip_and_trusted(positions):
    ppo = pytest.importorskip("stable_baselines3").PPO
    model = ppo("MlpPolicy", gym.make(ENV_IDS["probabilistic"]), seed=0)
    model.save("mine.zip")
    tensor = model.policy.obs_to_tensor(positions.observation.copy())[0]
    logits = model.policy.get_distribution(tensor).distribution.logits.detach().numpy()
    best = np.where(positions.legal, logits, -np.inf).argmax(axis=1)
    assert scores("mine.zip", positions).argmax(axis=1).tolist() == best.tolist()
    ppo("MultiInputPolicy", gym.make(ENV_IDS["probabilistic"], observation="dict")).save("dict.zip")
    with pytest.raises(PttError, match="trusted"):
        agents.make("dict.zip")
    trusted = agents.make("ppo:run=dict.zip,trusted=true")
    assert policy(trusted, positions)[positions.legal].sum() == pytest.approx(len(BOARDS))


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
