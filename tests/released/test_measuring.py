"""Epsilon, estimates, declared exactness, luck-free scores and openings."""

import pytest

import agents
from evaluate import analyse, run_tournament
from ptt_env import Positions, as_agent
from tests.released import interface as first
from tests.released.interface_6a9b8ff import KEYS, MEMBERS


@as_agent(batched=True)
def lowest(positions):
    return positions.legal.argmax(axis=1)


def test_each_form_of_epsilon(mine, rng):
    positions = Positions.from_boards("xx.oo..ox", game="classic")
    for agent in (
        agents.make("line-weights:epsilon=0.3"),
        agents.make("mine.py:epsilon=0.3"),
        agents.make(lowest, epsilon=0.3),
    ):
        assert agent.policy(positions, rng)[0, [2, 5, 6]] == pytest.approx([0.8, 0.1, 0.1])
        assert all(hasattr(agent, member) for member in MEMBERS["agent"])
        agent.close()
    assert agents.make("optimal", epsilon=0.3).exact


def test_an_estimate_and_a_declared_figure(ptt_json, mine, grid):
    (printed,) = ptt_json("exact mine.py --grid grid.csv --declare-exact --no-exploitability")
    assert KEYS["exact"] <= set(printed)
    assert (printed["estimated"], printed["exploitability"]) == (False, None)
    assert sum(printed["regret_by_marks"]) == pytest.approx(printed["regret"])
    exact = analyse(as_agent(lowest, exact=True), grid=grid)
    assert (exact.regret, exact.estimated) == (pytest.approx(printed["regret"]), False)
    estimate = analyse(lowest, grid=grid, games=1000)
    assert (estimate.estimated, estimate.exploitability) == (True, None)
    assert estimate.regret == pytest.approx(exact.regret, abs=0.03)


def test_comparing_two_agents(ptt_json):
    one, other = ptt_json("exact sun best-odds --grids 3")
    assert first.KEYS["figures"] <= set(other["difference"])
    assert other["difference"]["regret"] == pytest.approx(other["regret"] - one["regret"])
    sun, best = (analyse(name, grids=3) for name in ("sun", "best-odds"))
    assert best.compare(sun).regret == pytest.approx(other["difference"]["regret"])
    assert (len(sun.by_grid["regret"]), sun.by_grid["regret"].mean()) == (
        3,
        pytest.approx(sun.regret),
    )


def test_luck_free_scores():
    board = run_tournament({"a": "optimal", "b": "optimal"}, games=20, grids=3, workers=1)
    assert KEYS["results"] <= set(board.results)
    assert (board.results["scoring"], board.results["pool"]) == ("luck-free", 3)
    assert KEYS["results agent"] <= set(board.agents[0])
    assert KEYS["pairing"] <= set(board.pairings[0])
    assert board.pairings[0].luck_free_score == pytest.approx(0.5)
    assert board.agents[0].name == board.agents[0]["name"]


def test_openings(ptt_json, refused):
    line = "tournament line-weights alphabeta:depth=1 --game classic --games 40 --workers 1"
    plain, opened = ptt_json(line), ptt_json(line, "--openings", 2)
    assert (plain["config"]["openings"], opened["config"]["openings"]) == (0, 2)
    assert plain["pairings"][0]["distinct_games"] == 2
    assert opened["pairings"][0]["distinct_games"] > 20
    assert "openings" in refused(line, "--openings", 9)
    ultimate = ptt_json("tournament a=random b=random --game ultimate --games 4 --workers 1")
    assert ultimate["config"]["openings"] == 2
