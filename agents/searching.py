"""What the searching agents share."""

from collections.abc import Iterator

from ptt_env.positions.base import Positions
from ptt_env.rules.base import GOOD, LIVE, LOST, WON, State
from ptt_env.rules.dice import draw_outcome
from ptt_env.rules.moves import random_move
from ptt_support.arrays import Floats, Ints, Stream
from ptt_support.compiled import inline


def in_slices(positions: Positions, out: Floats, size: int) -> Iterator[tuple[Ints, Ints, Floats]]:
    """States, grid indices and rows of `out`, a few at a time, since Ctrl-C waits for a kernel."""
    size = max(size, 1)
    for first in range(0, len(positions), size):
        rows = slice(first, first + size)
        yield positions.states[rows], positions.grid_index[rows], out[rows]


@inline
def outcome_of(action: int, grid: Floats, has_odds: bool, stream: Stream) -> int:
    return draw_outcome(stream, grid[action]) if has_odds else GOOD


@inline
def playout(state: State, grid: Floats, has_odds: bool, stream: Stream) -> int:
    """+1, −1 or 0 for the mover, after uniformly random play to the end."""
    sign = 1
    while state.result() == LIVE:
        action = random_move(state, stream)
        state = state.play(action, outcome_of(action, grid, has_odds, stream))
        sign = -sign
    return sign * (int(state.result() == WON) - int(state.result() == LOST))
