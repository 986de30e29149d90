"""The search without playouts: it evaluates a new node's successors and backs up expectiminimax."""

import math

import numpy as np

from agents.mcts.tree import ACTION, NODE_VISITS, SPARE, UNSEEN, VISITS, Tree, expand
from agents.searching import outcome_of
from agents.value_network.evaluator import Evaluator, use_grid, value_of
from ptt_env.rules.base import LIVE, State
from ptt_env.rules.dice import start_stream
from ptt_env.rules.moves import count_moves, nth_move
from ptt_support.arrays import Floats, Ints
from ptt_support.compiled import inline, kernel

END = SPARE  # where the node's rows end
EXPECTED = 3  # `worths` has a row for each move: what each outcome is worth, and then their mean


@kernel
def search(
    start: State,
    tree: Tree,
    worths: Floats,
    evaluator: Evaluator,
    budget: int,
    grids: Floats,
    states: Ints,
    grid_index: Ints,
    scores: Floats,
) -> None:
    for position in range(len(states)):
        root = start.load(states[position])
        grid = grids[grid_index[position]]
        use_grid(evaluator, grid_index[position])
        start_stream(tree.stream, 0, 0)  # so that a position's scores depend on nothing else
        state = root
        used = 0  # rows
        spent = 0  # evaluations
        depth = 0
        while spent < budget:
            if state.result() == LIVE:
                node = used
                used = expand(tree, state, used)
                spent += _evaluate_moves(tree, worths, evaluator, state, grid, node)
                _back_up(tree, worths, grid, depth, node)
            else:
                spent += 1
            state, depth = _descend(tree, worths, root, grid)
        for row in range(count_moves(root)):
            scores[position, tree.rows[row, ACTION]] = (1 + worths[row, EXPECTED]) / 2


@kernel
def look_one_ahead(
    start: State,
    evaluator: Evaluator,
    grids: Floats,
    states: Ints,
    grid_index: Ints,
    scores: Floats,
) -> None:
    """What `search` gives with a budget of 1. Without the tree it compiles a third sooner."""
    for position in range(len(states)):
        state = start.load(states[position])
        grid = grids[grid_index[position]]
        use_grid(evaluator, grid_index[position])
        for n in range(count_moves(state)):
            action = nth_move(state, n)
            expected = 0.0
            for outcome in range(3):
                if grid[action, outcome] > 0:
                    worth = -value_of(evaluator, state.play(action, outcome), grid)
                    expected += grid[action, outcome] * worth
            scores[position, action] = (1 + expected) / 2


@inline
def _evaluate_moves(
    tree: Tree, worths: Floats, evaluator: Evaluator, state: State, grid: Floats, first: int
) -> int:
    """Value each move of a new node, and return how many positions that took."""
    count = count_moves(state)
    spent = 0
    for row in range(first, first + count):
        action = int(np.int64(tree.rows[row, ACTION]))
        tree.rows[row, END] = first + count
        worths[row, EXPECTED] = 0.0
        for outcome in range(3):
            if grid[action, outcome] > 0:
                worths[row, outcome] = -value_of(evaluator, state.play(action, outcome), grid)
                worths[row, EXPECTED] += grid[action, outcome] * worths[row, outcome]
                spent += 1
    return spent


@inline
def _descend(tree: Tree, worths: Floats, state: State, grid: Floats) -> tuple[State, int]:
    """Go down to a state that has no node. `path` gets each step's node, row and outcome."""
    rows = tree.rows
    node = 0
    depth = 0
    while True:
        rows[node, NODE_VISITS] += 1
        reach = tree.exploration * math.sqrt(math.log(rows[node, NODE_VISITS] + 1))
        best = -math.inf
        row = node
        for other in range(node, rows[node, END]):
            bound = worths[other, EXPECTED] + reach / math.sqrt(rows[other, VISITS] + 1)
            best, row = (bound, other) if bound > best else (best, row)
        rows[row, VISITS] += 1
        outcome = outcome_of(rows[row, ACTION], grid, tree.has_odds, tree.stream)
        tree.path[depth, 0], tree.path[depth, 1], tree.path[depth, 2] = node, row, outcome
        state = state.play(int(np.int64(rows[row, ACTION])), outcome)
        node = rows[row, outcome]
        depth += 1
        if node == UNSEEN:
            return state, depth


@inline
def _back_up(tree: Tree, worths: Floats, grid: Floats, depth: int, child: int) -> None:
    """Hang a new node at the end of the path, and bring the moves above it up to date."""
    for step in range(depth - 1, -1, -1):
        node, row, outcome = tree.path[step, 0], tree.path[step, 1], tree.path[step, 2]
        best = -math.inf
        for reply in range(child, tree.rows[child, END]):
            best = max(best, worths[reply, EXPECTED])
        chance = grid[tree.rows[row, ACTION], outcome]
        worths[row, EXPECTED] += chance * (-best - worths[row, outcome])
        tree.rows[row, outcome] = child
        worths[row, outcome] = -best
        child = node
