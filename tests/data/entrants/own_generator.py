"""Must get the same results with 1 worker and with 2, whoever else is entered."""

import numpy as np

dice = np.random.default_rng(7)


def agent(position):
    return int(dice.choice(np.flatnonzero(position.legal)))
