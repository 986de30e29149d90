"""UCT (Kocsis and Szepesvári, 2006), with a child for each outcome of a move.

Without odds it also backs up certain wins and losses, as in MCTS-Solver (Winands et al., 2008).
"""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.searching import in_slices, outcome_of, playout
from ptt_env.agent import ScoringAgent
from ptt_env.dice import below, new_stream
from ptt_env.positions import Positions
from ptt_env.rules.base import LIVE, LOST, State
from ptt_env.rules.moves import count_moves, nth_move
from ptt_support.arrays import Floats, Ints, Stream
from ptt_support.compiled import inline, kernel
from ptt_support.settings import Option

# A node is a run of rows, one for each move. Columns 0 to 2 hold each outcome's child, as its
# first row. TOTAL sums +1, −1 and 0 for the mover. A node's first row also counts its visits.
# Without odds, PROVEN is +1 or −1 once a move is known to win or to lose.
ACTION, VISITS, TOTAL, NODE_VISITS, PROVEN = range(3, 8)
UNSEEN, SEEN_ONCE = 0, -1  # a child gets its rows on its second visit, which most never have
_CERTAIN = 1e6  # outweighs any bound


class Tree(NamedTuple):
    rows: NDArray[np.int32]
    path: Ints
    stream: Stream
    exploration: float
    has_odds: bool


@dataclass
class MCTS(ScoringAgent):
    """Monte Carlo tree search with random playouts; plays the most visited move."""

    name = "mcts"
    version = 1

    simulations: Annotated[int, Option("playouts for each move", low=1, high=200_000)] = 1000
    exploration: Annotated[float, Option("UCT's constant, for results of ±1", low=0, high=100)] = (
        1.0
    )

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        """Each move's share of the visits, plus 1 for a proven win, minus 1 for a proven loss."""
        game, shares = positions.game, np.full(positions.legal.shape, np.nan)
        rows = np.empty(((self.simulations + 1) * game.cells, 8), np.int32)
        path = np.empty(self.simulations + 1, np.int64)
        tree = Tree(rows, path, new_stream(rng), self.exploration, game.has_odds)
        for part in in_slices(positions, shares, 100_000 // self.simulations):
            _search(game.start, tree, self.simulations, positions.grid_batch.grids, *part)
        return shares


@kernel
def _search(
    start: State,
    tree: Tree,
    simulations: int,
    grids: Floats,
    states: Ints,
    grid_index: Ints,
    shares: Floats,
) -> None:
    for position in range(len(states)):
        root, grid = start.load(states[position]), grids[grid_index[position]]
        used = _expand(tree, root, np.int64(0))  # type: ignore[arg-type]
        for _ in range(simulations):
            used = _simulate(tree, root, grid, used)
        for row in range(count_moves(root)):
            move = tree.rows[row]
            shares[position, move[ACTION]] = move[VISITS] / simulations + move[PROVEN]


@inline
def _simulate(tree: Tree, state: State, grid: Floats, used: int) -> int:
    """Descend, play out and back up. Returns how many rows are then in use."""
    rows, node, depth = tree.rows, 0, 0
    while True:
        row = _select(tree, node, count_moves(state))
        tree.path[depth] = row
        depth += 1
        if rows[row, PROVEN]:  # a proven loss is only selected when every move is one
            value = -rows[row, PROVEN]
            break
        outcome = outcome_of(rows[row, ACTION], grid, tree.has_odds, tree.stream)
        state, node = state.play(int(np.int64(rows[row, ACTION])), outcome), rows[row, outcome]
        if state.result() != LIVE or node == UNSEEN:
            rows[row, outcome] = SEEN_ONCE
            rows[row, PROVEN] = state.result() == LOST and not tree.has_odds
            value = playout(state, grid, tree.has_odds, tree.stream)
            break
        if node == SEEN_ONCE:
            rows[row, outcome] = node = used
            used = _expand(tree, state, used)
    if depth > 1:
        rows[tree.path[depth - 2], PROVEN] = -rows[row, PROVEN]
    for step in range(depth - 1, -1, -1):
        value = -value
        rows[tree.path[step], VISITS] += 1
        rows[tree.path[step], TOTAL] += value
    return used


@inline
def _expand(tree: Tree, state: State, first: int) -> int:
    """Give a state its rows, shuffled so that no move is favoured by being tried first."""
    count = count_moves(state)
    for n in range(count):
        for column in range(8):
            tree.rows[first + n, column] = 0
        other = first + below(tree.stream, n + 1)
        tree.rows[first + n, ACTION] = tree.rows[other, ACTION]
        tree.rows[other, ACTION] = nth_move(state, n)
    return first + count


@inline
def _select(tree: Tree, node: int, count: int) -> int:
    visits = tree.rows[node, NODE_VISITS]
    tree.rows[node, NODE_VISITS] += 1
    if visits < count:
        return int(node + visits)
    reach, best, chosen = tree.exploration * math.sqrt(math.log(visits)), -math.inf, node
    for row in range(node, node + count):
        tried = tree.rows[row, VISITS]
        bound = (tree.rows[row, TOTAL] + reach * math.sqrt(tried)) / tried
        bound += tree.rows[row, PROVEN] * _CERTAIN
        best, chosen = (bound, row) if bound > best else (best, chosen)
    return chosen
