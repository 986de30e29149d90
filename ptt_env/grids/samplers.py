"""The two built-in samplers, which draw each cell's odds in twentieths."""

import numpy as np

from ptt_env.arrays import Floats, Stream
from ptt_env.compiled import inline, kernel
from ptt_env.dice import draw_bits, start_stream

# A sampler is named by the most twentieths that good and neutral may take together.
SAMPLERS = {"abraham": 20, "sun": 19}

_TWENTIETHS = np.arange(21) / 20


@inline
def sample_grid(stream: Stream, most: int, grid: Floats) -> None:
    """Neutral is uniform on 1..6, and good on 6..`most` − neutral."""
    for cell in range(len(grid)):
        bits = draw_bits(stream)  # each half of one draw serves one choice
        neutral = 1 + (np.int64(bits >> np.uint64(32)) * 6 >> 32)
        good = 6 + (np.int64(bits & np.uint64(0xFFFFFFFF)) * (most - neutral - 5) >> 32)
        grid[cell, 0] = _TWENTIETHS[good]
        grid[cell, 1] = _TWENTIETHS[neutral]
        grid[cell, 2] = _TWENTIETHS[20 - good - neutral]


@kernel
def sample_numbered(stream: Stream, stream_key: int, first: int, most: int, grids: Floats) -> None:
    for row in range(len(grids)):
        start_stream(stream, stream_key, first + row)
        sample_grid(stream, most, grids[row])
