"""95% intervals of means over independent samples."""

import functools
import math
from collections.abc import Iterable

import numpy as np

from ptt_support.arrays import Floats

_IMAGINED = 3  # events beyond those seen, as in the rule of three
_IMAGINED_IN_A_TAIL = 16  # since a few samples from a long tail understate its events too
_ROUNDING = 1e-9


@functools.cache
def critical_value(samples: float) -> float:
    """Student's t for a two-sided 95% interval."""
    from scipy.special import stdtrit  # late, since it takes a tenth of a second

    return float(stdtrit(samples - 1, 0.975))


def margin(samples: Floats, skewed: bool = False) -> float | None:
    """Half the interval of the mean; None for a single sample.

    Where a few `skewed` samples may hold most of the sum, it allows for events as in `RunningMean`.
    """
    if len(samples) < 2:
        return None
    mean = RunningMean.of([samples], 0.0)
    added_variance = _IMAGINED_IN_A_TAIL * mean.outlier**2 if skewed else 0.0
    return mean.margin(added_variance)


def differ(first: Floats, second: Floats) -> bool:
    """Whether Welch's test tells the means of two sets of samples apart, at the 5% level."""
    gap = abs(float(first.mean() - second.mean()))
    counts = np.array([len(first), len(second)])
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / counts  # of the means
    error = math.sqrt(variances.sum())
    if error < _ROUNDING:
        return gap > _ROUNDING
    freedom = error**4 / float((variances**2 / (counts - 1)).sum())
    return gap > critical_value(freedom + 1) * error


class RunningMean:
    """A mean, taken a part at a time, whose interval also holds for few samples and rare events.

    Student's interval is too narrow where the mean hangs on events that were seen a few times or
    never. So the variance is widened by three imagined events. Their size is the largest of the
    samples' deviation, the size of the outliers seen (the third moment over the second), and,
    while the samples hardly ever change, `event`: what one rare event would do to a sample.
    """

    def __init__(self, event: float) -> None:
        self.event = event
        self.count = 0
        self._sums = np.zeros(3)  # of the first three powers of the distance from the origin
        self._origin = 0.0  # the first sample
        self._changes = 0  # how often a sample differed from the one before it

    @classmethod
    def of(cls, parts: Iterable[Floats], event: float) -> "RunningMean":
        mean = cls(event)
        for samples in parts:
            mean.add(samples)
        return mean

    def add(self, samples: Floats) -> None:
        if not self.count:
            self._origin = float(samples[0])
        shifted = samples - self._origin
        squares = shifted * shifted
        self._sums += shifted.sum(), squares.sum(), squares @ shifted
        self._changes += int(np.count_nonzero(np.abs(np.diff(samples)) > _ROUNDING))
        self.count += len(samples)

    @property
    def mean(self) -> float:
        return self._origin + float(self._sums[0]) / self.count

    @property
    def outlier(self) -> float:
        second, third = self._central_moments()
        return abs(third) / second if second > _ROUNDING**2 else 0.0

    @property
    def imagined_variance(self) -> float:
        """What the imagined events add to the variance of the sum."""
        variance, _ = self._central_moments()
        unseen_event = self.event / (1 + self._changes / 2)
        return _IMAGINED * max(math.sqrt(variance), self.outlier, unseen_event) ** 2

    def margin(self, added_variance: float | None = None) -> float:
        """Half the interval, from two samples on. `added_variance` replaces the imagined one."""
        if added_variance is None:
            added_variance = self.imagined_variance
        count = self.count
        variance, _ = self._central_moments()
        variance_of_sum = variance * count * count / (count - 1) + added_variance
        return critical_value(count) * math.sqrt(variance_of_sum) / count

    def _central_moments(self) -> tuple[float, float]:
        """The samples' second and third moments about their mean."""
        first, second, third = (self._sums / self.count).tolist()
        return max(second - first**2, 0.0), third - 3 * first * second + 2 * first**3
