"""The three forms of observation."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ptt_env.games import Game
from ptt_env.rules.moves import FEATURES
from ptt_support.arrays import Bytes, Floats32
from ptt_support.errors import PttError
from ptt_support.settings import read_choice


class Encoding:
    def __init__(self, game: Game, kind: str, most_evidence: int = 1) -> None:
        self.kind = read_choice(kind, ("flat", "dict", "index"), "observation")
        self.cells = game.cells
        self._high = np.tile(np.repeat([1, most_evidence], FEATURES // 2), game.cells)
        if kind == "index":
            if game.drawing.nested:
                raise PttError(f"observation='index' is for one board; {game} has too many boards")
            # The board index as a weighted sum of the flat observation.
            self._index_weights = np.outer(3.0 ** np.arange(self.cells), [1, 2, 0, 0, 0, 0]).ravel()

    def action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self.cells)

    def observation_space(self) -> spaces.Space[Any]:
        if self.kind == "index":
            return spaces.Discrete(3**self.cells)
        flat = spaces.Box(0.0, self._high.astype(np.float32), dtype=np.float32)
        if self.kind == "flat":
            return flat
        mask = spaces.Box(0, 1, (self.cells,), np.int8)
        return spaces.Dict({"observation": flat, "action_mask": mask})

    def present(self, flat: Floats32, mask: Bytes) -> Any:
        """The observation of one game or of a batch. It keeps `flat` and copies `mask`."""
        if self.kind == "flat":
            return flat
        if self.kind == "dict":
            return {"observation": flat, "action_mask": mask.copy()}
        return (flat @ self._index_weights).astype(np.int64)

    def split(self, flat: Floats32, masks: Bytes) -> list[Any]:
        """A batch as one observation a game."""
        if self.kind == "dict":
            return [self.present(*pair) for pair in zip(flat, masks, strict=True)]
        return list(self.present(flat, masks))
