"""What the kernel reports of a step, and the vector env's `info` of it."""

from typing import Any, NamedTuple

import numpy as np

from ptt_env.envs.stepping import EXTRA
from ptt_env.games import Game
from ptt_env.rules.moves import FEATURES
from ptt_support.arrays import Bools, Bytes, Floats, Floats32, Ints

Info = dict[str, Any]


class Frame(NamedTuple):
    """What a step shows of each game."""

    observations: Floats32  # (count, cells * 6)
    masks: Bytes  # (count, cells)
    report: Ints  # (REPORT_KEYS and one more, count)
    rewards: Floats  # (count,)
    over: Bools  # (count,)


def new_frame(game: Game, count: int) -> Frame:
    return Frame(
        np.empty((count, game.cells * FEATURES), np.float32),
        np.empty((count, game.cells), np.int8),
        np.empty((EXTRA + 1, count), np.int64),
        np.empty(count),
        np.empty(count, np.bool_),
    )


def vector_info(frame: Frame, keys: dict[str, str], present: Bools | None = None) -> Info:
    """The info in Gymnasium's vector form, where `_key` says which envs have `key`.

    `keys` has those two names for each row of the report.
    """
    masks = frame.masks
    report = frame.report
    if present is not None:  # a restart may yet alter the frame
        masks = masks.copy()
        report = report.copy()
    flags = np.empty((len(keys) + 1, len(masks)), np.bool_)
    flags[:] = True if present is None else present
    info: Info = {"action_mask": masks, "_action_mask": flags[-1]}
    for row, (key, flag_key) in enumerate(keys.items()):
        info[key] = report[row]
        info[flag_key] = flags[row]
    return info
