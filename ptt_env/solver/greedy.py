"""From a table of board values to the moves' values and the best moves."""

import numpy as np

from ptt_env.arrays import Floats, Ints
from ptt_env.compiled import kernel
from ptt_env.positions import Positions
from ptt_env.solver.graph import (
    CELL,
    TIE_TOLERANCE,
    Graph,
    board_number,
    graph,
    move_value,
    rows_of,
)


def optimal_values(positions: Positions) -> Floats:
    return positions.odds.values(positions.grid_index)


def move_values(positions: Positions, values: Floats) -> Floats:
    """Shape (batch, 9), NaN where illegal. `values` has a row a grid, or one row for all."""
    return _rate(positions, values, np.full((len(positions), 9), np.nan), as_policy=False)


def best_moves(positions: Positions, values: Floats) -> Floats:
    """Equal probabilities for the moves of the highest value."""
    return _rate(positions, values, np.zeros((len(positions), 9)), as_policy=True)


def _rate(positions: Positions, values: Floats, out: Floats, as_policy: bool) -> Floats:
    grids, grid_index = positions.odds.grids, positions.grid_index
    _rate_moves(graph(), positions.states, grids, grid_index, values, as_policy, out)
    return out


@kernel
def _rate_moves(
    tables: Graph,
    states: Ints,
    grids: Floats,
    grid_index: Ints,
    values: Floats,
    as_policy: bool,
    out: Floats,
) -> None:
    for position in range(len(states)):
        grid, rates = grids[grid_index[position]], out[position]
        table = values[grid_index[position] if len(values) > 1 else 0]
        rows = rows_of(tables, board_number(tables, states[position]))
        best = -np.inf
        for row in rows:
            value = move_value(tables.moves[row], grid, table)
            rates[tables.moves[row, CELL]] = value
            best = max(best, value)
        if as_policy:
            tied = 0
            for row in rows:
                tied += rates[tables.moves[row, CELL]] >= best - TIE_TOLERANCE
            share = 1.0 / tied
            for row in rows:
                cell = tables.moves[row, CELL]
                rates[cell] = share * (rates[cell] >= best - TIE_TOLERANCE)
