"""Training, validation and test grids never meet, unless the user names them."""

import itertools
from pathlib import Path

import pytest

from evaluate import analyse, run_tournament
from evaluate.analysis.analyst import Analyst
from evaluate.analysis.grids import grids_by_test
from evaluate.arena.duels import Block
from ptt_env.games import get_game
from ptt_env.grids.source import grids_for
from train import td, td_net
from train.judge import judging_source

SHAPE = "probabilistic-2x3-2"  # which has no benchmark


def as_set(grids):
    return set(map(bytes, grids))


def first_met(game, seed=0):
    return as_set(td.Config(game=game, seed=seed).trainer().deal(0, 1000)[0])


def test_the_three_purposes_share_no_grid_whatever_their_seeds():
    game = get_game("probabilistic")
    found = []
    for purpose in ("training", "validation", "test"):
        sources = (grids_for(purpose, game, seed=seed) for seed in range(3))
        found.append(set().union(*(as_set(source.take(0, 1000)) for source in sources)))
    assert [len(grids) for grids in found] == [3000, 1000, 3000]
    assert all(one.isdisjoint(other) for one, other in itertools.combinations(found, 2))


@pytest.mark.parametrize("settings", [{}, {"grids": 5}])
def test_a_tournament_plays_on_no_grid_that_training_met(settings, monkeypatch):
    played = set()

    def watched(seed, first, grid_batch, *more):
        played.update(as_set(grid_batch.grids))
        return Block(seed, first, grid_batch, *more)

    monkeypatch.setattr("evaluate.tournament.tasks.Block", watched)
    run_tournament(["random", "td"], games=20, workers=1, **settings)
    assert len(played) == settings.get("grids", 10)
    assert played.isdisjoint(first_met("probabilistic"))


def test_a_shape_without_a_benchmark_is_analysed_on_no_grid_that_training_met(ptt, monkeypatch):
    analysed = []
    make = Analyst.__init__

    def watched(self, game, grids, **settings):
        analysed.append(as_set(grids))
        make(self, game, grids, **settings)

    monkeypatch.setattr(Analyst, "__init__", watched)
    ptt("exact", "random", "--game", SHAPE, "--blunders", 0)
    analyse("random", game=SHAPE, blunders=0)
    assert analysed == [as_set(grids_by_test(get_game(SHAPE))["abraham"])] * 2
    assert analysed[0].isdisjoint(first_met(SHAPE))


@pytest.mark.parametrize("purpose", ["validation", "test"])
def test_a_run_on_a_pool_of_an_unsolved_game_is_judged_on_other_grids(purpose):
    config = td_net.Config(game="probabilistic-ultimate", grids=5)
    judged = judging_source(config, purpose).take(0, 100)
    assert as_set(judged).isdisjoint(as_set(config.source().pool))


def test_playing_on_training_grids_is_said_only_where_the_user_named_them(ptt):
    Path("grid.csv").write_text("0.8,0.1,0.1\n" * 9)
    for run, grids in ("sampled", ("--grids", 5)), ("named", ("--grid", "grid.csv")):
        ptt("train td", "--episodes", 100, *grids, "--out", run)
        printed = ptt("tournament", run, "random", "--games", 20, "--workers", 1, *grids)
        assert ("was trained on grids that it is measured on" in printed) == (run == "named")
