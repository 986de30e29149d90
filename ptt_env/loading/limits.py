"""The time and the memory that users' agents may take."""

import os

from ptt_support.memory import free_memory
from ptt_support.processes import most_open_files
from ptt_support.settings import Option, Setting

TIME_VARIABLE = "PTT_AGENT_SECONDS"
MEMORY_VARIABLE = "PTT_AGENT_GB"
MOVES_A_LOAD = 4  # where no flag sets the limits, loading may take as long as this many moves
SECONDS_A_POSITION = 0.01  # added for a batch, which in exact analysis holds 100,000 positions

_SHARE_OF_FREE_MEMORY = 0.25  # for one thread's agents, so four workers take at most half
_FILES_AN_AGENT = 8  # four pipes, and as many again for whatever else needs files


def seconds_a_move() -> float:
    """The limit on a move, in the commands and environments that have no `--move-time`."""
    return _from_environment(TIME_VARIABLE, 30.0)


def gigabytes() -> float:
    return _from_environment(MEMORY_VARIABLE, 4.0)


def _from_environment(name: str, default: float) -> float:
    setting = Setting(name, float, False, Option("", low=0.1, high=1e6), default)
    return float(setting.read(os.environ.get(name) or default))


def most_live(size: float) -> int:
    """How many agents of this many bytes one thread may keep running. A duel needs two."""
    by_memory = int(_SHARE_OF_FREE_MEMORY * free_memory() / max(size, 1))
    return max(2, min(by_memory, most_open_files() // _FILES_AN_AGENT))
