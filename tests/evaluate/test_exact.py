import json

import numpy as np
import pytest
from scipy import stats

import agents
from evaluate import analyse
from evaluate.analysis.figures import ENOUGH_GRIDS, mean_gap
from ptt_env import as_agent, sample_grids
from ptt_support.intervals import margin
from tests.support import GRID_FILE, REFERENCE


def rates(figures):
    return [figures.win, figures.loss, figures.tie]


@pytest.mark.parametrize("grid", REFERENCE)
@pytest.mark.parametrize("name", [n for n in REFERENCE["sun"]["agents"] if n in agents.names()])
def test_reference_rates(name, grid):
    known = REFERENCE[grid]["agents"][name]
    _, loss, tie = known["against_optimal"]
    for against in ("random", "optimal"):
        found = analyse(name, against=against, grid=REFERENCE[grid]["grid"])
        assert rates(found) == pytest.approx(known[f"against_{against}"], abs=1e-9)
        assert found.exploitability == pytest.approx(known["exploitability"], abs=1e-9)
        assert found.regret == pytest.approx(loss + tie / 2 - 0.5, abs=1e-9)


def test_classic_by_seat():
    random = analyse("random", against="random", game="classic")
    assert rates(random.first)[:2] == pytest.approx([0.5849, 0.2881], abs=5e-5)
    assert rates(random.second)[:2] == pytest.approx([0.2881, 0.5849], abs=5e-5)
    assert analyse("optimal", game="classic").tie == pytest.approx(1)


def test_the_mean_and_interval_are_those_of_the_grids():
    grids = sample_grids(11)
    regrets = [analyse("td", grid=grid).regret for grid in grids]
    found = analyse("td", grid=grids)
    assert found.regret == pytest.approx(np.mean(regrets))
    outlier = stats.moment(regrets, 3) / stats.moment(regrets, 2)  # 16 such are imagined
    error = np.hypot(stats.sem(regrets), 4 * outlier / len(grids))
    assert found.margins["regret"] == pytest.approx(stats.t.ppf(0.975, 10) * error)
    assert found.exploitability > found.regret


@pytest.mark.parametrize("name", ["td-net", "ppo", "td"])
def test_intervals_over_grids_cover_the_mean_from_enough_grids_on(name, rng):
    """A few grids hold most of a good agent's regret."""
    found = analyse(name, grid="abraham", grids=400, seed=5, exploitability=False, blunders=0)
    for count in (ENOUGH_GRIDS, 50):
        drawn = map(mean_gap, rng.choice(found.by_grid["regret"], (2000, count)))
        assert np.mean([abs(mean - found.regret) <= half for mean, half in drawn]) >= 0.92


def test_fewer_grids_are_said_to_be_too_few(ptt):
    with pytest.warns(UserWarning, match="too few grids"):
        analyse("td", grids=29)
    for command in ("exact", "td"), ("report", "td"), ("tournament", "td", "sun", "--exact"):
        assert "too few grids" in ptt(*command, "--grids", 3)
    assert "too few" not in ptt("exact", "td", "--grids", 30)


@pytest.mark.parametrize(("grids", "tabled"), [(2, 12.706), (11, 2.228), (31, 2.042), (121, 1.980)])
def test_critical_values(grids, tabled):
    """From a printed table of Student's t. The score of perfect play is not skewed by much."""
    scores = np.linspace(0, 1, grids)
    assert margin(scores) == pytest.approx(tabled * scores.std(ddof=1) / grids**0.5, rel=3e-4)


@pytest.mark.parametrize("exploitability", [True, False])
def test_the_costs_of_all_boards_add_up_to_the_regret(exploitability):
    found = analyse("sun", grids=11, exploitability=exploitability)
    assert sum(found.regret_by_marks) == pytest.approx(found.regret)
    assert found.regret_by_marks[8] == 0 < found.regret_by_marks[0]


def test_a_planted_blunder_is_the_only_one():
    @as_agent(batched=True, exact=True)
    def careless(positions):
        policy = agents.make("optimal").policy(positions, None)
        policy[(positions.board == [0, 0, 0, 0, -1, 0, 0, 0, 0]).all(axis=1)] = np.eye(9)[1]
        return policy

    (blunder,) = analyse(careless, game="classic").blunders
    assert (blunder.board, blunder.played, blunder.best, blunder.loss) == ("....o....", 2, 1, 0.5)
    assert blunder.visits == pytest.approx(1 / 18)


def test_exact_command(ptt):
    (found,) = json.loads(ptt("exact", "random", "--grid", GRID_FILE, "--json"))
    known = REFERENCE["abraham"]["agents"]["random"]["against_optimal"]
    assert (found["agent"], found["against"]) == ("random", "optimal")
    assert [found[key] for key in ("win", "loss", "tie")] == pytest.approx(known)
    assert "Blunder 1 of random" in ptt("exact", "random", "--grids", "3")


def test_solve_command(ptt):
    found = json.loads(ptt("solve", "--grid", GRID_FILE, "--board", "xox..oxo.", "--json"))
    known = REFERENCE["abraham"]["boards"]["xox..oxo."]
    assert found["moves"] == pytest.approx(known["moves"])
    assert (found["value"], found["best"]) == (pytest.approx(known["value"]), [5])
    assert "0.5876 *" in ptt("solve", "--grid", GRID_FILE)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["solve", "--board", "xxx......"], "already over"),
        (["solve", "--board", "xx"], "has 2 cells"),
        (["solve", "--grid", "benchmark"], "choose one with --pick"),
        (["solve", "--grid", "abrahm"], "did you mean 'abraham'"),
        (["solve", "--game", "ultimate"], "not solved"),
        (["solve", "--game", "classic", "--grid", GRID_FILE], "has no odds"),
        (["solve", "--bord", "x"], "did you mean '--board'"),
        (["exact"], "at least one agent"),
        (["exact", "td", "--game", "clasic"], "did you mean 'classic'"),
        (["exact", "td", "--grids", "1001"], "benchmark has 1,000"),
        (["exact", "td", "--grid", "sun", "--grids", "1e14"], "of memory is free"),
    ],
)
def test_mistakes(words, cause, refused):
    assert cause in refused(*words)


@pytest.mark.parametrize("game", ["probabilistic", "classic"])
@pytest.mark.parametrize("name", ["optimal", "random", "td"])
def test_the_shortcuts_equal_asking(name, game):
    agent, grids = agents.make(name), sample_grids(3, game=game)
    asked = as_agent(lambda positions: agent.policy(positions, None), batched=True, exact=True)
    quick, slow = (analyse(each, against="sun", game=game, grid=grids) for each in (agent, asked))
    for figure, by_grid in slow.by_grid.items():
        np.testing.assert_allclose(quick.by_grid[figure], by_grid, atol=1e-13)
