"""The answers of `model.pl`, by summing over its possible worlds directly."""

import numpy as np

from agents.problog_model import WIN, WIN_MINUS_LOSE, Queries
from ptt_env.arrays import Floats, Ints
from ptt_env.compiled import inline, kernel
from ptt_env.rules.base import BAD, BITS, COUNT, FULL, GOOD, LINE_SETS, LIVE, LOST, NEUTRAL, NTH, WON
from ptt_env.rules.moves import empty_cells
from ptt_env.rules.small import Small

_LINES_HELD = (np.arange(FULL + 1)[:, None] & LINE_SETS == LINE_SETS) @ (1 << np.arange(8))


def answer(queries: Queries) -> Floats:
    positions, answers = queries.positions, queries.blank_answers()
    _answer(positions.states, positions.odds.grids, positions.grid_index, *queries[1:], answers)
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
    answers: Floats,
) -> None:
    for row in range(len(states)):
        state, grid = Small(states[row, 0], states[row, 1]), grids[grid_index[row]]
        empty, lines = empty_cells(state, 0), counted[row]
        held, gain = (state.mine, GOOD) if goal == WIN else (state.theirs, BAD)
        for n in range(COUNT[candidates[row]]):
            cell = NTH[candidates[row], n]
            if goal == WIN_MINUS_LOSE:
                answers[row, cell] = _mended(state, grid, cell, horizon)
            else:
                answers[row, cell] = _paper(grid, empty, lines, held, empty, cell, gain, horizon)


@kernel
def _paper(
    grid: Floats, picks: int, lines: int, held: int, empty: int, cell: int, gain: int, turns: int
) -> float:
    """The chance that one player completes one of `lines`, if this turn's pick is `cell`.

    That player holds `held`, and gains a cell on this turn by the outcome `gain`.
    """
    total, picked = 0.0, 1 << cell
    for outcome in range(3):
        chance = grid[cell, outcome] if empty & picked else 1.0 * (outcome == NEUTRAL)
        after = held | picked if outcome == gain else held & ~picked  # a marked cell is voided
        left = empty if outcome == NEUTRAL else empty & ~picked
        if _LINES_HELD[after] & lines:
            total += chance
        elif turns > 1 and chance > 0:
            later = 0.0
            for n in range(COUNT[picks]):
                pick = NTH[picks, n]
                if turns > 2:
                    later += _paper(grid, picks, lines, after, left, pick, BAD - gain, turns - 1)
                else:  # the last turn, where nearly all the worlds are, needs no call
                    completes = _LINES_HELD[after | 1 << pick] & lines != 0
                    later += grid[pick, BAD - gain] * (BITS[left, pick] * completes)
            total += chance * later / COUNT[picks]
    return total


@inline
def _won_minus_lost(after: Small) -> int:
    return int(after.result() == LOST) - int(after.result() == WON)


@kernel
def _mended(state: Small, grid: Floats, cell: int, turns: int) -> float:
    """P(win) − P(lose) for the mover, under the true rules with uniform picks after `cell`."""
    total = 0.0
    for outcome in range(3):
        after, chance = state.play(cell, outcome), grid[cell, outcome]
        if after.result() != LIVE or turns == 1:
            total += chance * _won_minus_lost(after)
        elif chance > 0:
            empty, later = empty_cells(after, 0), 0.0
            for n in range(COUNT[empty]):
                pick = NTH[empty, n]
                if turns > 2:
                    later += _mended(after, grid, pick, turns - 1)
                else:
                    later += grid[pick, GOOD] * _won_minus_lost(after.play(pick, GOOD))
                    later += grid[pick, BAD] * _won_minus_lost(after.play(pick, BAD))
            total -= chance * later / COUNT[empty]
    return total
