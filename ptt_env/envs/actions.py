"""Checking the caller's actions, since the kernel checks no bounds."""

from typing import Any

import numpy as np

from ptt_env.envs.batch import Batch
from ptt_env.positions import match
from ptt_support.arrays import Ints
from ptt_support.errors import PttError


def read_actions(batch: Batch, actions: Any) -> Ints:
    """One action a game, checked for the kernel. Those of finished games are ignored."""
    batch.require_started()
    try:
        array = np.asarray(actions)
    except ValueError:  # a ragged list
        array = np.asarray(None)
    if array.shape != (batch.count,) or array.dtype.kind not in "iu":
        raise PttError(
            f"actions must be integers of shape ({batch.count},), "
            f"not {array.dtype} of shape {array.shape}"
        )
    checked: Ints = array.astype(np.int64)
    unsigned = checked.view(np.uint64)  # so that a negative action is too large
    if unsigned[unsigned.argmax()] >= batch.game.cells:  # `max` takes longer to start
        checked = np.where(batch.finished(), 0, checked)
        out_of_range = checked.view(np.uint64) >= batch.game.cells
        if out_of_range.any():
            row = int(out_of_range.argmax())
            require_legal(batch, row, int(array[row]))
    if batch.raises:
        allowed = batch.masks()[np.arange(batch.count), checked] | batch.truncated()
        if not allowed.all():
            row = int(allowed.argmin())
            require_legal(batch, row, int(checked[row]))
    return checked


def require_legal(batch: Batch, row: int, action: int) -> None:
    """Raise for an action that is out of range or against the rules."""
    try:
        state = batch.game.start.load(batch.slots["state"][row].tolist())
        match.require_legal(batch.game, state, match.read_action(action, batch.game.cells))
    except PttError as error:
        where = f"env {row}: " if batch.count > 1 else ""
        raise type(error)(f"{where}action {action} is illegal: {error}") from None
