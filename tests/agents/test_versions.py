"""An agent's version must be raised whenever its play changes, since stored games rest on it."""

import hashlib

import numpy as np
import pytest

import agents
from evaluate import analyse
from evaluate.arena.duels import Block, play_duel
from evaluate.arena.referee import Referee
from ptt_env import sample_grids
from ptt_env.games import get_game
from ptt_env.loading.registry import agent_classes
from ptt_env.solver.grid_batch import GridBatch

GRIDS = {"probabilistic": 100, "classic": 50, "ultimate": 2, "probabilistic-ultimate": 2}

# By name and version. A new digest needs a new version, here and in the agent's class.
PLAY = {
    ("random", 1): "ad47e04a6caf",
    ("optimal", 1): "dbe7865d89a0",
    ("alphabeta", 1): "5d55defbd1af",
    ("best-odds", 1): "fdb6afb0d43d",
    ("conquer-aggressive", 1): "21e8150d85aa",
    ("conquer-defensive", 1): "f6578395955e",
    ("forward-sampling", 1): "ba4f3c049868",
    ("line-weights", 1): "0060eaaa4d31",
    ("lookahead", 1): "e57dac972488",
    ("mcts", 1): "ccabca97cbe3",
    ("posterior-mean", 1): "20f654787a1c",
    ("ppo", 1): "42732ed19f14",
    ("prior-mean", 1): "12b5b5fb3e1c",
    ("sun", 1): "b800c4e6baa3",
    ("td", 2): "513743b7d98b",
    ("td-net", 1): "c783d8aad530",
    ("thompson", 1): "fc642b420eb9",
    ("tie-fast", 1): "1d43c8120b89",
    ("win-fast", 1): "2d10c12ed307",
}


def digest_of_play(name):
    """A digest of every move of some games against `random`, or of two matches' losses."""
    agent = agents.make(name)
    digest = hashlib.sha256()
    for game in (game for game in GRIDS if game in agent.games):
        grids = GridBatch(get_game(game), sample_grids(GRIDS[game], game=game))
        duel = play_duel(Block(0, 0, grids), (Referee(agent), Referee(agents.make("random"))))
        digest.update(np.asarray(duel.traces, "<i8").tobytes())
    if "hidden-odds" in agent.games and name != "random":
        found = analyse(agent, game="hidden-odds", grid=sample_grids(2), games=40)
        digest.update(np.round(found.regret_by_game, 6).tobytes())
    return digest.hexdigest()[:12]


@pytest.mark.parametrize("name", agent_classes())
def test_play_is_that_of_the_declared_version(name):
    assert digest_of_play(name) == PLAY[name, agent_classes()[name].version]
