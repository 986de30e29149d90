"""Probabilistic Tic-Tac-Toe for Gymnasium. Importing this package registers the environments."""

from ptt_env.agent import Agent, as_agent
from ptt_env.grids.files import read_grids
from ptt_env.grids.source import sample_grids
from ptt_env.model import symmetries, transitions
from ptt_env.positions import Position, Positions
from ptt_env.solver.solution import solve
from ptt_launch import put_zoo_last
from ptt_support.errors import PttError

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

put_zoo_last()
