"""From the kernel's report to rewards and `info`, in both versions.

Version 1 gives `winner` and `reason` as codes at every step. Version 0 gives them as words, and
only when a game ends.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from ptt_env.envs.stepping import REASON, REPORT_KEYS, TO_MOVE, WINNER
from ptt_support.arrays import Bools, Bytes, Floats, Floats32, Ints
from ptt_support.errors import PttError, brief

Info = dict[str, Any]

# By code. NONE is −1, and so takes the last entry.
WINNERS = ("agent", "opponent", "tie", None)
REASONS = ("line", "full board", "illegal move", None)

_WINNERS, _REASONS = np.array(WINNERS, object), np.array(REASONS, object)


class Frame(NamedTuple):
    """What a step shows of each game."""

    observations: Floats32  # (count, cells * 6)
    masks: Bytes  # (count, cells)
    report: Ints  # (REPORT_KEYS, count)
    rewards: Floats  # (count,)
    over: Bools  # (count,)


def read_version(version: Any) -> int:
    if type(version) is not int or version not in (0, 1):
        raise PttError(f"version must be 0 or 1, not {brief(version)}")
    return version


def result_info(version: int, winner: int, reason: int, winners: Any = WINNERS) -> Info:
    """`winner` and `reason` for one game."""
    if version:
        return {"winner": winner, "reason": reason}
    return {} if winner < 0 else {"winner": winners[winner], "reason": REASONS[reason]}


@functools.cache
def _rows(version: int, self_play: bool) -> list[tuple[int, str, str]]:
    """The rows of the report that `info` has at every step, each with its two keys."""
    rows = [*range(TO_MOVE if version else WINNER), *[TO_MOVE] * self_play]
    return [(row, REPORT_KEYS[row], f"_{REPORT_KEYS[row]}") for row in rows]


def vector_info(version: int, self_play: bool, frame: Frame, present: Bools | None = None) -> Info:
    """In Gymnasium's vector form, where `_key` says which envs have `key`."""
    masks, report = frame.masks, frame.report
    if present is not None:  # a restart may yet alter the frame
        masks, report = masks.copy(), report.copy()
    rows = _rows(version, self_play)
    flags = np.empty((len(rows) + 1, len(masks)), np.bool_)
    flags[:] = True if present is None else present
    info: Info = {"action_mask": masks, "_action_mask": flags[-1]}
    for number, (row, key, flag_key) in enumerate(rows):
        info[key], info[flag_key] = report[row], flags[number]
    if not version and (over := frame.over & flags[0]).any():
        info["winner"], info["_winner"] = _WINNERS.take(report[WINNER]), over
        info["reason"], info["_reason"] = _REASONS.take(report[REASON]), over.copy()
    return info
