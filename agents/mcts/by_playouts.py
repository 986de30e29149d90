"""UCT (Kocsis and Szepesvári, 2006), with a child for each outcome of a move.

Without odds it also backs up certain wins and losses, as in MCTS-Solver (Winands et al., 2008).
"""

import math

import numpy as np

from agents.mcts.tree import ACTION, NODE_VISITS, SPARE, UNSEEN, VISITS, Tree, expand
from agents.searching import outcome_of, playout
from ptt_env.rules.base import LIVE, LOST, State
from ptt_env.rules.moves import count_moves
from ptt_support.arrays import Floats, Ints
from ptt_support.compiled import inline, kernel

TOTAL = SPARE  # the sum of +1, −1 and 0 for the mover
PROVEN = SPARE + 1  # without odds, +1 or −1 once a move is known to win or to lose
SEEN_ONCE = -1  # a child gets its rows on its second visit, which most never have
_CERTAIN = 1e6  # outweighs any bound


@kernel
def search(
    start: State,
    tree: Tree,
    simulations: int,
    grids: Floats,
    states: Ints,
    grid_index: Ints,
    shares: Floats,
) -> None:
    for position in range(len(states)):
        root = start.load(states[position])
        grid = grids[grid_index[position]]
        used = expand(tree, root, np.int64(0))  # type: ignore[arg-type]
        for _ in range(simulations):
            used = _simulate(tree, root, grid, used)
        for row in range(count_moves(root)):
            move = tree.rows[row]
            shares[position, move[ACTION]] = move[VISITS] / simulations + move[PROVEN]


@inline
def _simulate(tree: Tree, state: State, grid: Floats, used: int) -> int:
    """Descend, play out and back up. Returns how many rows are then in use."""
    rows = tree.rows
    node = 0
    depth = 0
    while True:
        row = _select(tree, node, count_moves(state))
        tree.path[depth] = row
        depth += 1
        if rows[row, PROVEN]:  # a proven loss is only selected when every move is one
            value = -rows[row, PROVEN]
            break
        outcome = outcome_of(rows[row, ACTION], grid, tree.has_odds, tree.stream)
        state = state.play(int(np.int64(rows[row, ACTION])), outcome)
        node = rows[row, outcome]
        if state.result() != LIVE or node == UNSEEN:
            rows[row, outcome] = SEEN_ONCE
            rows[row, PROVEN] = state.result() == LOST and not tree.has_odds
            value = playout(state, grid, tree.has_odds, tree.stream)
            break
        if node == SEEN_ONCE:
            node = used
            rows[row, outcome] = node
            used = expand(tree, state, used)
    if depth > 1:
        rows[tree.path[depth - 2], PROVEN] = -rows[row, PROVEN]
    for step in range(depth - 1, -1, -1):
        value = -value
        rows[tree.path[step], VISITS] += 1
        rows[tree.path[step], TOTAL] += value
    return used


@inline
def _select(tree: Tree, node: int, count: int) -> int:
    visits = tree.rows[node, NODE_VISITS]
    tree.rows[node, NODE_VISITS] += 1
    if visits < count:
        return int(node + visits)
    reach = tree.exploration * math.sqrt(math.log(visits))
    best = -math.inf
    chosen = node
    for row in range(node, node + count):
        tried = tree.rows[row, VISITS]
        bound = (tree.rows[row, TOTAL] + reach * math.sqrt(tried)) / tried
        bound += tree.rows[row, PROVEN] * _CERTAIN
        best, chosen = (bound, row) if bound > best else (best, chosen)
    return chosen
