"""The value of every move in a batch of games, and the loss of the move just made."""

from typing import Any

import numpy as np

from ptt_env.envs.dealer import Dealer
from ptt_env.envs.stepping import LOOK, MOVE, Slots
from ptt_env.rules.base import LIVE
from ptt_support.arrays import Bytes, Ints
from ptt_support.settings import Option, Setting

FEEDBACK = Setting("feedback", bool, False, Option("exact values and losses in info"), False)


class Feedback:
    """Feedback reads the dealer's solutions, as an opponent does, and draws no random number."""

    def __init__(self, dealer: Dealer) -> None:
        dealer.require_room_for_solutions()
        self._dealer = dealer
        self._rows = np.arange(dealer.count)
        self.values = np.zeros((dealer.count, dealer.source.cells))
        self.losses = np.zeros(dealer.count)

    def update(self, slots: Slots, commands: Bytes, actions: Ints) -> None:
        """After the commands were carried out: judge their moves, and value the new positions.

        A finished game's values are all 0, so the move that only restarts it loses nothing.
        """
        best = self.values.T.copy().max(axis=0)  # far quicker than along short rows
        np.copyto(self.losses, best - self.values[self._rows, actions], where=commands == MOVE)
        self.losses[commands > LOOK] = 0  # these games have just begun
        self.values = self._dealer.label(slots["state"].copy(), slots["grid"].copy())
        self.values[np.flatnonzero(slots["ending"] != LIVE)] = 0

    def of_game(self, row: int) -> dict[str, Any]:
        """The loss stays a NumPy float, since TorchRL's reader of `info` asks for its dtype."""
        return {"move_values": self.values[row].copy(), "move_loss": self.losses[row]}

    def of_all(self) -> dict[str, Any]:
        """The arrays are copies, so that the next loss is safe from what the caller does."""
        return {"move_values": self.values.copy(), "move_loss": self.losses.copy()}
