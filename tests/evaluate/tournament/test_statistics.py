import numpy as np
import pytest

import agents
from evaluate import analyse
from evaluate.duels import Block, block_ranges, play_duel
from evaluate.tournament.config import Config
from evaluate.tournament.entrants import admit, as_player
from evaluate.tournament.plan import Plan
from evaluate.tournament.ratings import fit_ratings
from evaluate.tournament.standings import standings
from ptt_env import sample_grids
from ptt_env.games import get_game
from ptt_env.grids.source import grid_source
from ptt_env.solver.grid_batch import GridBatch

NAMES = ["optimal", "random", "td"]


def test_intervals_cover_the_exact_values():
    """Fresh grids from a pool, whose exact means are known."""
    pool, game = sample_grids(64, seed=99), get_game("probabilistic")
    scores = np.array(
        [[analyse(a, against=b, grid=pool, blunders=0).score for b in NAMES] for a in NAMES]
    )
    games = 1e9 * (1 - np.eye(3))
    ratings, _ = fit_ratings(scores * games, games, np.zeros((3, 3)))
    truth = {"rating": ratings[2], "score": scores[2, :2].mean(), "regret": 0.5 - scores[2, 0]}
    source = grid_source(game, lambda rng: pool[rng.integers(len(pool))])
    entrants = [e for e, _ in admit([as_player(n, Config()) for n in NAMES], Config(), 1, False)]
    covered = dict.fromkeys([*truth, "pairing"], 0)
    for seed in range(200):
        plan, entries = Plan(Config(games=400, seed=seed), source, entrants, None, entrants[0]), {}
        for duel in plan.missing_duels(entries):
            entries |= plan.duel_task(*duel).run().entries
        ranked, pairings = standings(plan, entries)
        td, pairing = next(agent for agent in ranked if agent.name == "td"), pairings[2]
        for key, exact in truth.items():
            covered[key] += abs(td[key] - exact) <= td[f"{key}_margin"]
        covered["pairing"] += abs(pairing["score"] - scores[1, 2]) <= pairing["score_margin"]
    assert all(184 <= count <= 196 for count in covered.values()), covered


def test_ratings_are_on_the_elo_scale():
    games = 1e9 * (1 - np.eye(2))
    ratings, _ = fit_ratings(games * [[0, 10 / 11], [1 / 11, 0]], games, np.zeros((2, 2)))
    assert ratings == pytest.approx([1700, 1300])


@pytest.mark.parametrize("count", [4, 1e8])
def test_perfect_records_keep_finite_ratings_and_some_doubt(count):
    games = count * (1 - np.eye(4))
    ratings, spread = fit_ratings(np.triu(games), games, np.zeros((4, 4)))
    assert (np.diff(ratings) < 0).all()
    assert np.abs(ratings).max() < 10_000
    assert (np.diag(spread) > 50**2).all()


def test_both_seats_meet_the_same_dice():
    twins = agents.make("a=line-weights"), agents.make("b=line-weights")
    block = Block(0, 0, GridBatch(get_game("probabilistic"), sample_grids(200)))
    outcomes = play_duel(block, twins).outcomes
    assert (outcomes.sum(axis=1) == 2).all()
    assert set(outcomes[:, 0]) == {0, 1, 2}


def test_a_longer_run_begins_with_the_same_blocks():
    assert list(block_ranges(5000)) == list(block_ranges(9000))[:19]
    assert [n for block in block_ranges(7777) for n in block] == list(range(7777))
