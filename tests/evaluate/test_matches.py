"""Measuring agents on the game with hidden odds."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import agents
from agents.planners import PosteriorMean
from evaluate import Tracker, analyse
from evaluate.analysis.figures import mean_gap
from ptt_env import PttError, as_agent, solve
from ptt_env.grids.samplers import SAMPLERS, cell_odds
from tests.support import GRID

GAME = "hidden-odds"
AGENTS = """
import numpy as np
from ptt_env import as_agent

def by_counts(position):
    return np.argmax(position.legal * (1 + position.counts[:, 0]))

@as_agent(batched=True)
def by_history(positions):
    draws = positions.history.sum(axis=1).reshape(-1, 9, 6)
    return np.argmax(positions.legal * (1 + draws[..., 3]), axis=1)

class Remembering:
    def begin_game(self):
        self.good = np.zeros(9)

    def __call__(self, position):
        self.good += position.history[position.steps - 1].reshape(9, 6)[:, 3]
        return np.argmax(position.legal * (1 + self.good))

by_memory = Remembering()

def peeking(position):
    return position.legal * position.grid[:, 0]
"""


@pytest.fixture
def own():
    Path("own.py").write_text(AGENTS)
    exec(AGENTS, defined := {})
    return defined


@pytest.mark.parametrize(
    ("name", "grids", "regret", "at_the_end"),
    [
        ("random", 1000, 0.325, 0.33),
        ("prior-mean", 1000, 0.192, 0.19),
        ("thompson", 200, 0.128, 0.074),
        ("posterior-mean", 200, 0.078, 0.045),
    ],
)
def test_the_known_regrets(name, grids, regret, at_the_end):
    found = analyse(name, game=GAME, grids=grids)
    assert found.estimated
    assert found.regret == pytest.approx(regret, abs=0.01)
    assert np.mean(found.regret_by_game[15:]) == pytest.approx(at_the_end, abs=0.015)
    assert np.mean(found.regret_by_game) == pytest.approx(found.regret)


def test_the_planners_prior_is_the_samplers():
    odds, chances = cell_odds(SAMPLERS["abraham"])
    assert chances @ odds == pytest.approx([0.5625, 0.175, 0.2625])
    counts = np.array([[[300, 100, 100], [2000, 100, 0]]])
    guess = PosteriorMean().guess(counts, None)
    np.testing.assert_allclose(guess[0], [[0.6, 0.2, 0.2], [0.95, 0.05, 0]], atol=0.005)


def test_the_losses_add_up_to_what_the_counted_score_falls_short_of_the_best():
    found = analyse("prior-mean", game=GAME, grid=GRID, games=40_000)
    assert solve(GRID, game=GAME).value() == pytest.approx(found.first.score + found.first.regret)
    for figures in (found, found.first, found.second):
        counted = figures.win + figures.tie / 2
        assert figures.win + figures.loss + figures.tie == pytest.approx(1)
        assert figures.score == pytest.approx(counted, abs=figures.margins["win"])
        assert figures.margins["win"] < 0.01

    by_grid = analyse("random", game=GAME).by_grid
    gap, margin = mean_gap(by_grid["score"] - by_grid["win"] - by_grid["tie"] / 2)
    assert abs(gap) < margin < 0.01


def test_positions_hold_the_match_so_far_and_nothing_of_the_grid():
    def seen_on(grid):
        seen = []
        watcher = as_agent(lambda p: seen.append(p) or p.legal, batched=True)
        analyse(watcher, game=GAME, grid=grid, games=60)
        return seen

    ours = seen_on(GRID)
    theirs = seen_on(GRID + 1e-7 * np.array([-1, 1, 0]))  # too little to change a draw
    assert pickle.dumps(ours) == pickle.dumps(theirs)
    assert max(map(len, ours)) == 3
    for positions in ours:
        history = positions.history.reshape(len(positions), -1, 9, 6)
        cells = positions.observation.reshape(-1, 9, 6)
        counts = positions.counts
        assert (history[..., 3:].sum(axis=1) == counts).all()
        assert (history[range(len(positions)), positions.steps - 1, :, :3] == cells[..., :3]).all()
        assert np.allclose(cells[..., 3:], counts / (counts.sum(axis=2, keepdims=True) + 3))
    for asking in (lambda: positions.grids, positions.move_values):
        with pytest.raises(PttError, match="hides its grid"):
            asking()


def test_an_agent_gets_one_figure_however_it_is_written(own, ptt):
    names = ["by_counts", "by_history", "by_memory"]
    found = [analyse(own[name], game=GAME, grids=3, games=120).regret_by_game for name in names]
    files = [f"own.py:{name}" for name in names]
    printed = ptt("exact", *files, "--game", GAME, "--grids=3", "--games=120", "--json")
    for by_game in found + [row["regret_by_game"] for row in json.loads(printed)]:
        assert by_game == pytest.approx(found[0])


def test_an_illegal_move_gives_away_its_game_and_no_other():
    with pytest.warns(UserWarning, match="100.00% of its games"):
        found = analyse(lambda position: 9, game=GAME, grids=30)
    assert found.loss == 1
    assert found.score == pytest.approx(0, abs=0.02)
    assert min(found.regret_by_game) > 0.6


def test_the_tracker_and_check_measure_by_game(own, ptt):
    tracker = Tracker(GAME)
    point = tracker.record(0, own["by_history"])
    assert point["estimated"]
    assert point["regret"] == pytest.approx(np.mean(tracker.regret_by_game))
    printed = ptt("check", "own.py:by_history", "--game", GAME)
    regret, *by_game = (word for word in printed.split("Its regret is")[1].split() if "0." in word)
    assert float(regret) == pytest.approx(point["regret"], abs=0.03)
    assert len(by_game[1:]) == 20


@pytest.mark.parametrize("command", ["exact", "check"])
def test_an_agent_that_asks_for_the_grid_is_told_why_not(command, own, refused):
    assert "hides its grid" in refused(command, "own.py:peeking", "--game", GAME)


def test_only_these_of_the_zoo_play_it():
    assert set(agents.names(GAME)) == {"random", "prior-mean", "thompson", "posterior-mean"}
    with pytest.raises(PttError, match="mcts does not play hidden-odds"):
        analyse("mcts", game=GAME)


@pytest.mark.parametrize(
    "words",
    [
        *(["train td"], ["train td-net"], ["train ppo"], ["tournament"], ["grade", "."]),
        *(["report", "random"], ["solve"], ["positions"], ["play"], ["explain", "random"]),
    ],
    ids=lambda words: words[0],
)
def test_other_commands_say_that_they_do_not_play_it(words, refused):
    assert "this command does not play hidden-odds" in refused(*words, "--game", GAME)
    assert not list(Path().iterdir())
