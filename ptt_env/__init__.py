"""Probabilistic Tic-Tac-Toe for Gymnasium. Importing this package registers the environments."""

import gymnasium

from ptt_env.agent import Agent, as_agent
from ptt_env.errors import PttError
from ptt_env.games import ENV_IDS
from ptt_env.grids.files import read_grids
from ptt_env.grids.source import sample_grids
from ptt_env.model import symmetries, transitions
from ptt_env.positions import Position, Positions
from ptt_env.solver.solution import solve

__all__ = [
    "Agent",
    "Position",
    "Positions",
    "PttError",
    "as_agent",
    "read_grids",
    "sample_grids",
    "solve",
    "symmetries",
    "transitions",
]

for _game, _id in ENV_IDS.items():
    gymnasium.register(
        _id,
        entry_point="ptt_env.envs.single:TicTacToeEnv",
        vector_entry_point="ptt_env.envs.vector:TicTacToeVectorEnv",
        kwargs={"game": _game},
        # The env makes these checks itself. Unwrapped, it is quicker and its methods are in reach.
        order_enforce=False,
        disable_env_checker=True,
    )
