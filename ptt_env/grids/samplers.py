"""The built-in samplers, which draw each cell's odds in twentieths."""

from typing import NamedTuple

import numpy as np

from ptt_env.dice import draw_bits, start_stream
from ptt_support.arrays import Floats, Stream
from ptt_support.compiled import inline, kernel


class Sampler(NamedTuple):
    """Neutral is uniform between its bounds, and good from `least_good` to `total` − neutral."""

    least_neutral: int
    most_neutral: int
    least_good: int
    total: int = 20
    swapped: int = 0  # 1 if good and bad then change places


SHIFTED = {  # for testing an agent away from the grids that it was trained on
    "traps": Sampler(1, 6, 6, swapped=1),
    "sticky": Sampler(8, 16, 0),
    "sharp": Sampler(0, 1, 17),
    "wild": Sampler(0, 12, 0),
}
SAMPLERS = {"abraham": Sampler(1, 6, 6), "sun": Sampler(1, 6, 6, total=19)} | SHIFTED
NO_SAMPLER = Sampler(0, 0, 0, total=0)  # for a kernel, which cannot be given None

_TWENTIETHS = np.arange(21) / 20


@inline
def sample_grid(stream: Stream, sampler: Sampler, grid: Floats) -> None:
    neutrals = sampler.most_neutral - sampler.least_neutral + 1
    for cell in range(len(grid)):
        bits = draw_bits(stream)  # each half of one draw serves one choice
        neutral = sampler.least_neutral + (np.int64(bits >> np.uint64(32)) * neutrals >> 32)
        goods = sampler.total - neutral - sampler.least_good + 1
        good = sampler.least_good + (np.int64(bits & np.uint64(0xFFFFFFFF)) * goods >> 32)
        good = 20 - good - neutral if sampler.swapped else good
        grid[cell, 0] = _TWENTIETHS[good]
        grid[cell, 1] = _TWENTIETHS[neutral]
        grid[cell, 2] = _TWENTIETHS[20 - good - neutral]


@kernel
def sample_numbered(
    stream: Stream, stream_key: int, first: int, sampler: Sampler, grids: Floats
) -> None:
    for row in range(len(grids)):
        start_stream(stream, stream_key, first + row)
        sample_grid(stream, sampler, grids[row])
