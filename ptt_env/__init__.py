"""Probabilistic Tic-Tac-Toe for Gymnasium. Importing this package registers the environments."""

import os
import sys
from typing import TYPE_CHECKING

from ptt_env.agent import Agent, as_agent
from ptt_env.grids.files import read_grids
from ptt_env.grids.source import sample_grids
from ptt_env.positions.base import Position, Positions
from ptt_env.positions.labels import move_values
from ptt_env.positions.model import symmetries, transitions
from ptt_env.solver.solution import solve
from ptt_env.uses import IN_A_RUN
from ptt_launch import put_zoo_last
from ptt_support.errors import PttError
from ptt_support.lazy import lazy_names

if TYPE_CHECKING:
    from ptt_env.envs.decision_process import tabular

__all__ = [
    "Agent",
    "Position",
    "Positions",
    "PttError",
    "as_agent",
    "move_values",
    "read_grids",
    "sample_grids",
    "solve",
    "symmetries",
    "tabular",
    "transitions",
]

__getattr__ = lazy_names(__name__, tabular="ptt_env.envs.decision_process")  # it imports SciPy

put_zoo_last()

if IN_A_RUN in os.environ:
    from ptt_env.bench.guards import refuse_uncounted_envs

    sys.addaudithook(refuse_uncounted_envs)
