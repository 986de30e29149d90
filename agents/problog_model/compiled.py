"""The answers of `model.pl`, by summing over its possible worlds directly.

Nearly all worlds differ only in the last turn, and there only a pick that completes a line matters.
So the last turn is a table look-up and a sum over a cell or two, not another level of recursion.
"""

from typing import Any

import numpy as np

from agents.problog_model.queries import ALL_LINES, WIN, WIN_MINUS_LOSE, Queries
from ptt_env.rules.base import BAD, COUNT, FULL, GOOD, LINE_SETS, LIVE, LOST, NEUTRAL, NTH, WON
from ptt_env.rules.moves import empty_cells
from ptt_env.rules.small import Small
from ptt_support.arrays import Floats, Ints
from ptt_support.compiled import inline, kernel

_SETS = np.arange(FULL + 1)
_LINES_HELD = ((_SETS[:, None] & LINE_SETS) == LINE_SETS) @ (1 << np.arange(8))  # [marks]
_COMPLETING: Any = sum(  # [lines, marks]: the cells that would complete one of the lines
    (np.arange(ALL_LINES + 1)[:, None] & _LINES_HELD[_SETS | 1 << cell] > 0) * np.int16(1 << cell)
    for cell in range(9)
)


def answer(queries: Queries) -> Floats:
    positions = queries.positions
    answers = queries.blank_answers()
    _answer(
        positions.states,
        positions.grid_batch.grids,
        positions.grid_index,
        queries.candidates,
        queries.counted,
        queries.goal,
        queries.horizon,
        np.empty((3, FULL + 1)),
        answers,
    )
    return answers


@kernel
def _answer(
    states: Ints,
    grids: Floats,
    grid_index: Ints,
    candidates: Ints,
    counted: Ints,
    goal: int,
    horizon: int,
    sums: Floats,
    answers: Floats,
) -> None:
    """`sums[outcome, cells]` is kept at the total odds of that outcome over a set of cells."""
    for row in range(len(states)):
        if row == 0 or grid_index[row] != grid_index[row - 1]:
            _add_up(grids[grid_index[row]], sums)
        state = Small(states[row, 0], states[row, 1])
        empty = empty_cells(state, 0)
        lines = counted[row]
        held, gain = (state.mine, GOOD) if goal == WIN else (state.theirs, BAD)
        for n in range(COUNT[candidates[row]]):
            cell = NTH[candidates[row], n]
            if goal == WIN_MINUS_LOSE:
                answers[row, cell] = _mended(sums, state, cell, horizon)
            else:
                answers[row, cell] = _paper(sums, empty, lines, held, empty, cell, gain, horizon)


@inline
def _add_up(grid: Floats, sums: Floats) -> None:
    for outcome in range(3):
        sums[outcome, 0] = 0.0
        for cell in range(9):
            for lower in range(1 << cell):
                sums[outcome, 1 << cell | lower] = sums[outcome, lower] + grid[cell, outcome]


@kernel
def _paper(
    sums: Floats, picks: int, lines: int, held: int, empty: int, cell: int, gain: int, turns: int
) -> float:
    """The chance that one player completes one of `lines`, if this turn's pick is `cell`.

    That player holds `held`, and gains a cell on this turn by the outcome `gain`.
    """
    total = 0.0
    for outcome in range(3):
        chance, after, left = _paper_draw(sums, held, empty, cell, gain, outcome)
        later = 0.0
        if _LINES_HELD[after] & lines:
            later = COUNT[picks]
        elif turns == 2:
            later = sums[BAD - gain, _COMPLETING[lines, after] & left]
        elif turns > 2 and chance > 0:
            for n in range(COUNT[picks]):
                pick = NTH[picks, n]
                if turns == 3:
                    later += _paper_last_two(sums, picks, lines, after, left, pick, BAD - gain)
                else:
                    later += _paper(sums, picks, lines, after, left, pick, BAD - gain, turns - 1)
        total += chance * later
    return total / COUNT[picks]  # type: ignore[no-any-return]


@inline
def _paper_draw(
    sums: Floats, held: int, empty: int, cell: int, gain: int, outcome: int
) -> tuple[float, int, int]:
    """An outcome's chance, and `held` and `empty` after it. Picking a marked cell voids it."""
    picked = 1 << cell
    gained = picked & empty if outcome == gain else 0
    return (
        sums[outcome, picked],
        held & ~picked | gained,
        empty if outcome == NEUTRAL else empty & ~picked,
    )


@inline
def _paper_last_two(
    sums: Floats, picks: int, lines: int, held: int, empty: int, cell: int, gain: int
) -> float:
    """`_paper` for two turns, without a call or a branch."""
    total = 0.0
    for outcome in range(3):
        chance, after, left = _paper_draw(sums, held, empty, cell, gain, outcome)
        last = sums[BAD - gain, _COMPLETING[lines, after] & left] / COUNT[picks]
        total += chance * max(last, int(_LINES_HELD[after] & lines != 0))
    return total


@kernel
def _mended(sums: Floats, state: Small, cell: int, turns: int) -> float:
    """P(win) − P(lose) for the mover, under the true rules with uniform picks after `cell`."""
    total = 0.0
    for outcome in range(3):
        after = state.play(cell, outcome)
        chance = sums[outcome, 1 << cell]
        empty = empty_cells(after, 0)
        theirs = 0.0
        if after.result() != LIVE or turns == 1:
            theirs = int(after.result() == WON) - int(after.result() == LOST)
        elif turns == 2:
            wins = sums[GOOD, _COMPLETING[ALL_LINES, after.mine] & empty]
            losses = sums[BAD, _COMPLETING[ALL_LINES, after.theirs] & empty]
            theirs = (wins - losses) / COUNT[empty]
        elif chance > 0:
            for n in range(COUNT[empty]):
                theirs += _mended(sums, after, NTH[empty, n], turns - 1)
            theirs /= COUNT[empty]
        total -= chance * theirs
    return total
