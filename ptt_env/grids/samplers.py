"""The built-in samplers, which draw each cell's odds in twentieths."""

from typing import NamedTuple

import numpy as np

from ptt_env.rules.dice import draw_after, skip_draws, start_stream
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

# [swapped, 32 × neutral + good]: one cell's odds, so that writing them is one copy.
_NEUTRAL, _GOOD = np.divmod(np.arange(21 * 32), 32)
_PLAIN = np.stack([_GOOD, _NEUTRAL, 20 - _GOOD - _NEUTRAL], axis=1) / 20
_ODDS = np.stack([_PLAIN, _PLAIN[:, ::-1]])


def cell_odds(sampler: Sampler) -> tuple[Floats, Floats]:
    """All the odds that a cell can get, shape (kinds, 3), and the chance of each."""
    neutrals = sampler.most_neutral - sampler.least_neutral + 1
    goods = sampler.total - _NEUTRAL - sampler.least_good + 1
    has_neutral = np.isin(_NEUTRAL - sampler.least_neutral, range(neutrals))
    possible = has_neutral & (sampler.least_good <= _GOOD) & (sampler.total >= _GOOD + _NEUTRAL)
    return _ODDS[sampler.swapped, possible], 1 / (neutrals * goods[possible])


@inline
def sample_grid(stream: Stream, sampler: Sampler, grid: Floats) -> None:
    neutrals = sampler.most_neutral - sampler.least_neutral + 1
    place, odds = skip_draws(stream, len(grid)), _ODDS[sampler.swapped]
    for cell in range(len(grid)):
        bits = draw_after(place, cell)  # each half of one draw serves one choice
        neutral = sampler.least_neutral + (np.int64(bits >> np.uint64(32)) * neutrals >> 32)
        goods = sampler.total - neutral - sampler.least_good + 1
        good = sampler.least_good + (np.int64(bits & np.uint64(0xFFFFFFFF)) * goods >> 32)
        row = odds[np.uint64(32 * neutral + good)]
        grid[cell, 0], grid[cell, 1], grid[cell, 2] = row[0], row[1], row[2]


@kernel
def sample_numbered(
    stream: Stream, stream_key: int, first: int, sampler: Sampler, grids: Floats
) -> None:
    for row in range(len(grids)):
        start_stream(stream, stream_key, first + row)
        sample_grid(stream, sampler, grids[row])
