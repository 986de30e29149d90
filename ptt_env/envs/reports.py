"""What the kernel reports of a step, and the vector env's `info` of it."""

from typing import Any, NamedTuple

import numpy as np

from ptt_env.envs.stepping import REPORT_KEYS, TO_MOVE
from ptt_support.arrays import Bools, Bytes, Floats, Floats32, Ints

Info = dict[str, Any]

_FLAG_KEYS = tuple(f"_{key}" for key in REPORT_KEYS)


class Frame(NamedTuple):
    """What a step shows of each game."""

    observations: Floats32  # (count, cells * 6)
    masks: Bytes  # (count, cells)
    report: Ints  # (REPORT_KEYS, count)
    rewards: Floats  # (count,)
    over: Bools  # (count,)


def vector_info(frame: Frame, self_play: bool, present: Bools | None = None) -> Info:
    """The info in Gymnasium's vector form, where `_key` says which envs have `key`."""
    masks = frame.masks
    report = frame.report
    if present is not None:  # a restart may yet alter the frame
        masks = masks.copy()
        report = report.copy()
    keys = TO_MOVE + 1 if self_play else TO_MOVE  # `to_move` comes last
    flags = np.empty((keys + 1, len(masks)), np.bool_)
    flags[:] = True if present is None else present
    info: Info = {"action_mask": masks, "_action_mask": flags[-1]}
    for row in range(keys):
        info[REPORT_KEYS[row]] = report[row]
        info[_FLAG_KEYS[row]] = flags[row]
    return info
