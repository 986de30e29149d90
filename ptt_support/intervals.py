"""95% intervals of means over independent samples."""

import math

from ptt_support.arrays import Floats


def critical_value(samples: int) -> float:
    """Student's t for a two-sided 95% interval."""
    from scipy.special import stdtrit  # late, since it takes a tenth of a second

    return float(stdtrit(samples - 1, 0.975))


def margin(samples: Floats) -> float | None:
    """Half the interval of the mean; None for a single sample."""
    count = len(samples)
    if count < 2:
        return None
    return critical_value(count) * float(samples.std(ddof=1)) / math.sqrt(count)
