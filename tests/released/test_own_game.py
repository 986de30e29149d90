"""A game from another package, and an agent that says what it needs of a game."""

import json
import shutil
from pathlib import Path

import gymnasium as gym
import pytest

from ptt_env import PttError, as_agent
from ptt_env.games import Needs
from tests.released.folders import STORED
from tests.released.interface import ALL, ENV_IDS
from tests.released.test_launching import python

WITH_ODDS = ALL - {"classic", "ultimate"}
SOLVED = ALL - {"ultimate", "probabilistic-ultimate"}
PROGRAM = """
import gymnasium as gym, ptt_env, ptt_launch

certain = [[1, 0, 0]] * 10
(only,) = ptt_env.transitions("xx... ....o", 2, certain, game="avoid")
assert (only.reward, only.terminated) == (-1, True)
assert len(ptt_env.symmetries("avoid")) == 4
env = gym.make("toy/Avoid-v0", grid=certain)
env.reset(seed=0, options={"board": "xx... ....o"})
assert env.step(2)[1:3] == (-1, True)
ptt_launch.main()
"""


def test_a_game_that_an_entry_point_registers():
    """It runs in a process of its own, since a game cannot be taken out again."""
    shutil.copy(STORED / "6a9b8ff/toy_game.py", ".")
    info = Path("toy-1.dist-info")
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: toy\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[ptt.games]\navoid = toy_game\n")
    listed = json.loads(python("-c", PROGRAM, "agents", "--game", "avoid-solved", "--json"))
    assert {"random", "optimal", "mcts", "alphabeta"} <= {row["name"] for row in listed}


@pytest.mark.parametrize(
    ("needs", "games"), [({}, ALL), ({"solver": True}, SOLVED), ({"odds": True}, WITH_ODDS)]
)
def test_needs(needs, games):
    agent = as_agent(lambda position: position.legal, games=Needs(**needs))
    assert ALL & set(agent.games) == games
    for game in ALL - games:
        with pytest.raises(PttError):
            gym.make(ENV_IDS[game], opponent=agent)
