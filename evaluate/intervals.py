"""95% intervals. The grid is the unit: games on one grid are not independent of each other."""

import math

from ptt_env.arrays import Floats

_NORMAL = 1.959963984540054


def critical_value(samples: int) -> float:
    """Student's t for a two-sided 95% interval."""
    freedom = samples - 1
    if freedom >= 30:  # within 1e-4 here, and spares the commands the import of SciPy
        return _NORMAL + 2.37227 / freedom + 2.8225 / freedom**2
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def margin(by_grid: Floats) -> float | None:
    """Half the interval of the mean; None for a single grid."""
    count = len(by_grid)
    if count < 2:
        return None
    return critical_value(count) * float(by_grid.std(ddof=1)) / math.sqrt(count)
