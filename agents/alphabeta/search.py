"""Depth-limited alpha-beta over any rule set. At chance nodes it prunes by Ballard's Star1."""

from typing import NamedTuple

import numpy as np

from agents.alphabeta.evaluation import FINISHED, CellWeights, OwnEvaluation
from agents.value_network.evaluator import Evaluator, use_grid, value_of
from ptt_env.rules.base import GOOD, LIVE, LOST, WON, State
from ptt_env.rules.moves import count_moves, nth_move
from ptt_support.arrays import Floats, Ints
from ptt_support.compiled import inline, kernel, recursive

_MARGIN = 1e-9  # by which a later move must beat the best, so that rounding decides nothing


class Search(NamedTuple):
    has_odds: bool
    ordering: bool
    pruning: bool
    evaluation: CellWeights | OwnEvaluation  # used where there is no evaluator
    moves: Ints  # [depth]: that level's moves, in search order
    promise: Floats  # [depth]: their keys in that order
    visited: Ints  # one element: a count of positions


@kernel
def search_all(
    start: State,
    search: Search,
    evaluator: Evaluator | None,
    depth: int,
    every_move: bool,
    grids: Floats,
    states: Ints,
    grid_index: Ints,
    values: Floats,
) -> None:
    """Write the value of the first best move, or with `every_move` the value of each."""
    for row in range(len(states)):
        state = start.load(states[row])
        grid = grids[grid_index[row]]
        use_grid(evaluator, grid_index[row])
        best = -np.inf
        chosen = 0
        for n in range(_list_moves(search, evaluator, state, grid, depth)):
            action = search.moves[depth, n]
            alpha = -np.inf if every_move else best
            value = _move_value(search, evaluator, state, grid, action, depth, alpha, np.inf)
            if every_move:
                values[row, action] = value
            if value > best + _MARGIN:
                best, chosen = value, action
        values[row, chosen] = best


@recursive
def _move_value(
    search: Search,
    evaluator: Evaluator | None,
    state: State,
    grid: Floats,
    action: int,
    depth: int,
    alpha: float,
    beta: float,
) -> float:
    """The move's value if that lies between alpha and beta, or else a bound beyond them."""
    if not search.pruning:
        alpha, beta = -np.inf, np.inf
    total = 0.0
    unseen = 1.0
    for outcome in range(3 if search.has_odds else 1):
        chance = grid[action, outcome] if search.has_odds else 1.0
        if chance == 0:
            continue
        unseen = max(unseen - chance, 0.0)
        slack = unseen * FINISHED  # the most that the remaining outcomes can add or take
        low = (alpha - total - slack) / chance
        high = (beta - total + slack) / chance
        after = state.play(action, outcome)
        search.visited[0] += 1
        if depth == 1 or after.result() != LIVE:
            reply = _static_value(search, evaluator, after, grid, depth - 1)
        else:
            reply = -np.inf
            for n in range(_list_moves(search, evaluator, after, grid, depth - 1)):
                answer = search.moves[depth - 1, n]
                floor = max(-high, reply)
                value = _move_value(search, evaluator, after, grid, answer, depth - 1, floor, -low)
                reply = max(reply, value)
                if reply >= -low:
                    break
        total -= chance * reply
        if -reply <= low:
            return min(total + slack, alpha)
        if -reply >= high:
            return max(total - slack, beta)
    return total


@inline
def _static_value(
    search: Search, evaluator: Evaluator | None, state: State, grid: Floats, depth_left: int
) -> float:
    if state.result() == LIVE:
        if evaluator is None:  # which is settled in compiling, and costs nothing
            return search.evaluation.evaluate(state)
        return FINISHED * value_of(evaluator, state, grid)
    # With odds, a bonus for quick wins would trade winning chances for speed.
    worth = FINISHED * (1 if search.has_odds else 1 + depth_left)
    return worth * (int(state.result() == WON) - int(state.result() == LOST))


@inline
def _list_moves(
    search: Search, evaluator: Evaluator | None, state: State, grid: Floats, depth: int
) -> int:
    """Sort the moves by the static value of their successors, and return their number."""
    moves = search.moves[depth]
    promise = search.promise[depth]
    count = count_moves(state)
    for n in range(count):
        action = nth_move(state, n)
        key = 0.0
        if search.ordering and depth > 1:
            for outcome in range(3 if search.has_odds else GOOD + 1):
                after = state.play(action, outcome)
                key -= grid[action, outcome] * _static_value(search, evaluator, after, grid, depth)
        at = n
        while at and promise[at - 1] < key:
            moves[at] = moves[at - 1]
            promise[at] = promise[at - 1]
            at -= 1
        moves[at] = action
        promise[at] = key
    return count
