import functools
import operator
from collections import Counter

import numpy as np
import pytest

import agents
from evaluate import analyse, run_tournament
from evaluate.arena.duels import Block, block_ranges, play_duel
from evaluate.arena.entrants import admit, player_for
from evaluate.arena.referee import Referee
from evaluate.tournament.config import Config
from evaluate.tournament.plan import Plan
from evaluate.tournament.ratings import fit_ratings
from evaluate.tournament.standings import standings
from ptt_env import sample_grids
from ptt_env.games import get_game
from ptt_env.grids.source import grid_source, grids_for
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.executors import run_tasks
from ptt_support.intervals import RunningMean

NAMES = ["optimal", "random", "td"]


@functools.cache
def setting(name):
    """Fresh grids from a pool, and the exact scores of each agent against each on that pool."""
    game = get_game(name)
    pool = sample_grids(64, seed=99) if game.has_odds else None
    scores = [
        [analyse(a, against=b, game=name, grid=pool, blunders=0).score for b in NAMES]
        for a in NAMES
    ]
    sampler = (lambda rng: pool[rng.integers(len(pool))]) if game.has_odds else None
    return grid_source(game, sampler), np.array(scores)


def coverage(game, games):
    """Of 200 seeds, in how many each of td's intervals holds the exact value."""
    (source, scores), many = setting(game), 1e9 * (1 - np.eye(3))
    ratings, _ = fit_ratings(scores * many, many, np.zeros((3, 3)))
    players = [player_for(name, Config(game=game)) for name in NAMES]
    entrants, covered = [e for e, _ in admit(players, Config(game=game))], Counter()
    for seed in range(200):
        config, entries = Config(game=game, games=games, seed=seed), {}
        plan = Plan(config, grids_for("test", config.get_game(), source, seed=seed), entrants, None)
        with run_tasks(operator.call, map(plan.duel_task, plan.missing_duels({})), 1) as results:
            for done in results:
                entries |= done.stored
        ranked, pairings = standings(plan, entries)
        td = next(agent for agent in ranked if agent.name == "td")
        covered["rating"] += abs(td.rating - ratings[2]) <= td.rating_margin
        covered["regret"] += abs(td.regret - 0.5 + scores[2, 0]) <= td.regret_margin
        exact = {"td": scores[2, :2].mean(), "optimal": scores[0, 2], "random": scores[1, 2]}
        for (name, score), row in zip(exact.items(), [td, *pairings[1:]], strict=True):
            assert 0 <= row.score_low <= row.score <= row.score_high <= 1
            covered[f"counted {name}"] += row.score_low <= score <= row.score_high
            covered[f"luck-free {name}"] += abs(row.luck_free_score - score) <= row.luck_free_margin
    return covered


def test_intervals_cover_the_exact_values_and_no_more():
    covered = coverage("probabilistic", 200)
    assert all(184 <= count <= 196 for count in covered.values()), covered


@pytest.mark.parametrize(("game", "games"), [("probabilistic", 4), ("classic", 20)])
def test_intervals_hold_for_few_games_and_rare_events(game, games):
    covered = coverage(game, games)
    assert min(covered.values()) >= 184, covered


@pytest.mark.parametrize("expected_events", [0.5, 2.5, 4, 10])
def test_a_mean_of_rare_events_is_covered(expected_events, rng):
    chance, covered = expected_events / 200, 0
    for samples in rng.random((400, 2, 100)) < chance:
        mean = RunningMean(event=1)
        for part in samples:
            mean.add(part.astype(float))
        covered += abs(mean.mean - chance) <= mean.margin()
    assert covered >= 0.94 * 400


def test_without_the_luck_a_tournament_tells_ppo_from_optimal():
    board = run_tournament(["ppo", "optimal", "tie-fast", "line-weights"], workers=1)
    best, ppo = board.agents[:2]
    assert (best.name, ppo.name, best.tied_with_next) == ("optimal", "ppo", False)
    direct = next(p for p in board.pairings if (p.a, p.b) == ("optimal", "ppo"))
    assert direct.luck_free_score == pytest.approx(0.5 + ppo.regret)
    assert np.median([p.score_margin / p.luck_free_margin for p in board.pairings]) >= 2


def test_without_odds_there_is_no_luck_to_take_out():
    (pairing,) = run_tournament(["sun", "random"], game="classic", openings=3, workers=1).pairings
    assert pairing.luck_free_score == pytest.approx(pairing.score)


def test_openings_vary_games_that_would_repeat():
    def play(**settings):
        roster = ["alphabeta:depth=2", "alphabeta:depth=3"]
        return run_tournament(roster, game="ultimate", games=200, workers=1, **settings)

    fixed, varied = play(openings=0), play()
    assert fixed.pairings[0].distinct_games == 2
    assert "mostly repeat" in str(fixed)
    assert "1.000 (0.9" in str(fixed)
    assert varied.pairings[0].distinct_games > 150
    assert 0.2 < varied.pairings[0].score < 0.5
    assert "mostly repeat" not in str(varied)


def test_a_pool_that_goes_round_is_named_as_what_the_intervals_are_about():
    assert "about these 5 grids" in str(run_tournament(["td", "sun"], grids=5, games=20, workers=1))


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


@pytest.mark.parametrize("openings", [0, 3])
def test_both_seats_meet_the_same_dice_and_openings(openings):
    twins = [Referee(agents.make(f"{label}=line-weights")) for label in "ab"]
    block = Block(0, 0, GridBatch(get_game("probabilistic"), sample_grids(200)), openings)
    outcomes = play_duel(block, twins).outcomes
    assert (outcomes.sum(axis=1) == 2).all()
    assert set(outcomes[:, 0]) == {0, 1, 2}


def test_a_longer_run_begins_with_the_same_blocks():
    assert (
        list(block_ranges(get_game("classic"), 5000))
        == list(block_ranges(get_game("classic"), 9000))[:19]
    )
    assert [n for block in block_ranges(get_game("classic"), 7777) for n in block] == list(
        range(7777)
    )
