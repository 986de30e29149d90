"""The games that the value network plays against itself, and the targets that they give it."""

from typing import NamedTuple

import numpy as np

from agents.value_network.evaluator import Evaluator, use_grid, value_of
from agents.value_network.features import usual_view
from ptt_env.rules.base import LIVE, State
from ptt_env.rules.dice import draw_outcome, uniform
from ptt_env.rules.moves import count_moves, nth_move, random_move, store
from ptt_support.arrays import Floats, Floats32, Ints, Stream
from ptt_support.compiled import inline, kernel


class Turns(NamedTuple):
    """A row for each turn played. Values are the mover's, between −1 and 1."""

    states: Ints
    games: Ints  # which is also the number of its grid
    targets: Floats
    estimates: Floats  # what the network made of the state
    move_values: Floats32  # on a single board, by square, turned as the features are
    traces: Floats  # λ after a greedy move, and 0 after an exploratory one

    @classmethod
    def empty(cls, start: State, rows: int) -> "Turns":
        states = np.empty((rows, len(start)), np.int64)
        games = np.empty(rows, np.int64)
        move_values = np.empty((rows, start.board_cells()), np.float32)
        return cls(states, games, np.empty(rows), np.empty(rows), move_values, np.empty(rows))


@kernel
def self_play(
    start: State,
    evaluator: Evaluator,
    grids: Floats,
    streams: Stream,
    games: Ints,
    epsilon: float,
    td_lambda: float,
    turns: Turns,
) -> int:
    """Play the games of these numbers, and return how many rows of `turns` that filled."""
    longest = len(turns.states) // len(games)
    row = 0
    for game in games:
        grid, stream = grids[game], streams[game]
        state = start
        first = row
        use_grid(evaluator, game)
        while state.result() == LIVE and row - first < longest:
            store(state, turns.states[row])
            turns.games[row] = game
            turns.estimates[row] = value_of(evaluator, state, grid)
            action, turns.targets[row] = best_move(evaluator, state, grid, turns.move_values[row])
            turns.traces[row] = td_lambda
            if uniform(stream) < epsilon:
                action = random_move(state, stream)
                turns.traces[row] = 0.0
            state = state.play(action, draw_outcome(stream, grid[action]))
            row += 1
        # Passing back the next turn's error, and not its value, keeps the dice out of the target.
        for turn in range(row - 2, first - 1, -1):
            error = turns.targets[turn + 1] - turns.estimates[turn + 1]
            turns.targets[turn] -= turns.traces[turn] * error
    return row


@inline
def best_move(
    evaluator: Evaluator, state: State, grid: Floats, move_values: Floats32
) -> tuple[int, float]:
    """The move with the best expected successor, and that expectation. It notes all the moves'."""
    best = -np.inf
    chosen = nth_move(state, 0)
    mine, theirs = state.marks(0)
    geometry = evaluator.geometry
    view = geometry.views[usual_view(mine, theirs, grid[: len(move_values)], geometry, move_values)]
    for square in range(len(move_values)):
        move_values[square] = -1  # which an illegal move keeps
    for n in range(count_moves(state)):
        action = nth_move(state, n)
        value = 0.0
        for outcome in range(3):
            if grid[action, outcome] > 0:
                after = state.play(action, outcome)
                value -= grid[action, outcome] * value_of(evaluator, after, grid)
        if state.boards() == 1:
            move_values[view[action]] = value
        best, chosen = (value, action) if value > best else (best, chosen)
    return chosen, best
