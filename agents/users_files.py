"""Which files a user's evaluation or model reads, so that they count in an agent's fingerprint."""

import contextlib
import functools
from collections.abc import Callable
from pathlib import Path

import cloudpickle
import numpy as np

from ptt_env.games import get_game
from ptt_env.loading import limits
from ptt_env.loading.messages import Source
from ptt_env.loading.subprocess_agent import SubprocessAgent
from ptt_env.positions.base import Position, sample_position
from ptt_support.arrays import Bools
from ptt_support.errors import PttError, describe


def files_read_by(job: Callable[[], object], name: str) -> tuple[Path, ...]:
    """Run the job as a user's agent is run, in a new process that notes the files that it reads.

    In this process, a module that is already imported would not be read again. An exception in the
    job is passed over, since play will meet it again and report it.
    """
    try:
        pickled = cloudpickle.dumps(functools.partial(_run_and_move, job))
    except Exception as error:
        raise PttError(f"{name} cannot be sent to a process: {describe(error)}") from None
    seconds = limits.MOVES_A_LOAD * limits.seconds_a_move()
    player = SubprocessAgent(Source.of_pickle(pickled), name, seconds, keeps_log=True)
    with contextlib.closing(player):
        position = sample_position(get_game("classic"))
        player.answer(position, np.random.default_rng(0), forgiving=True)
        player.take_activity()
    return player.files


def _run_and_move(job: Callable[[], object], position: Position) -> Bools:
    job()
    return position.legal
