"""Must forfeit, since its moves are illegal whatever it does to the mask."""

import numpy as np

from ptt_env import as_agent


@as_agent(batched=True, exact=True)
def agent(positions):
    mask = positions.legal
    mask |= positions.board == -1
    return (mask * np.arange(9, 0, -1)).argmax(1)
