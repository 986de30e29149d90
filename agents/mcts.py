"""UCT (Kocsis and Szepesvári, 2006), with a child for each outcome of a move.

Without odds it also backs up certain wins and losses, as in MCTS-Solver (Winands et al., 2008).
With an evaluator there are no playouts: a new node's successors are all evaluated, and what is
backed up is the expectiminimax value of the tree so far.
"""

import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.searching import in_slices, outcome_of, playout
from agents.value_network.evaluator import Evaluator, use_grid, value_of
from agents.value_network.guided import EvaluatorOption, Guided
from ptt_env.agent import ScoringAgent
from ptt_env.dice import below, new_stream, start_stream
from ptt_env.positions import Positions
from ptt_env.rules.base import LIVE, LOST, State
from ptt_env.rules.moves import count_moves, nth_move
from ptt_support.arrays import Floats, Ints, Stream
from ptt_support.compiled import inline, kernel
from ptt_support.settings import Option

MOST_SIMULATIONS = 200_000

# A node is a run of rows, one for each move. Columns 0 to 2 hold each outcome's child, as its
# first row. TOTAL sums +1, −1 and 0 for the mover. A node's first row also counts its visits.
# Without odds, PROVEN is +1 or −1 once a move is known to win or to lose.
ACTION, VISITS, TOTAL, NODE_VISITS, PROVEN = range(3, 8)
UNSEEN, SEEN_ONCE = 0, -1  # a child gets its rows on its second visit, which most never have
_CERTAIN = 1e6  # outweighs any bound
# With an evaluator, `worths` has a row for each move: what each outcome is worth, and their mean.
EXPECTED = 3
END = TOTAL  # which is then free to say where the node's rows end
_TRUST = 0.2  # scales the exploration, since an evaluator errs far less than a playout


class Tree(NamedTuple):
    rows: NDArray[np.int32]
    path: Ints
    stream: Stream
    exploration: float
    has_odds: bool


@dataclass
class MCTS(Guided, ScoringAgent):
    """Monte Carlo tree search with random playouts; plays the most visited move."""

    name = "mcts"
    version = 1

    simulations: Annotated[
        int,
        Option("playouts for each move, or positions to evaluate", low=1, high=MOST_SIMULATIONS),
    ] = 1000
    exploration: Annotated[float, Option("UCT's constant, for results of ±1", low=0, high=100)] = (
        1.0
    )
    evaluator: EvaluatorOption = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.evaluator is not None:
            self.exact = True

    def scores(self, positions: Positions, rng: np.random.Generator) -> Floats:
        """Each move's share of the visits, plus 1 for a proven win, minus 1 for a proven loss.

        With an evaluator, each move's expected score.
        """
        if self.networks is not None:
            return self._evaluated_scores(positions)
        game, shares = positions.game, np.full(positions.legal.shape, np.nan)
        rows = np.empty(((self.simulations + 1) * game.cells, 8), np.int32)
        path = np.empty(self.simulations + 1, np.int64)
        tree = Tree(rows, path, new_stream(rng), self.exploration, game.has_odds)
        for part in in_slices(positions, shares, 100_000 // self.simulations):
            _search(game.start, tree, self.simulations, positions.grid_batch.grids, *part)
        return shares

    def _evaluated_scores(self, positions: Positions) -> Floats:
        game, scores = positions.game, np.full(positions.legal.shape, np.nan)
        most = self.simulations + game.cells  # a row costs at least one evaluation
        rows, worths = np.empty((most, 8), np.int32), np.empty((most, 4))
        path = np.empty(3 * most, np.int64)
        tree = Tree(rows, path, np.empty(1, np.uint64), _TRUST * self.exploration, game.has_odds)
        evaluator, grids = self.evaluator_for(game), positions.grid_batch.grids
        assert evaluator
        for part in in_slices(positions, scores, 100_000 // self.simulations):
            _search_with(game.start, tree, worths, evaluator, self.simulations, grids, *part)
        return scores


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


@kernel
def _search_with(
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
        root, grid = start.load(states[position]), grids[grid_index[position]]
        use_grid(evaluator, grid_index[position])
        start_stream(tree.stream, 0, 0)  # so that a position's scores depend on nothing else
        state, used, spent, depth = root, 0, 0, 0
        while spent < budget:
            if state.result() == LIVE:
                node, used = used, _expand(tree, state, used)
                spent += _evaluate_moves(tree, worths, evaluator, state, grid, node)
                _back_up(tree, worths, grid, depth, node)
            else:
                spent += 1
            state, depth = _descend(tree, worths, root, grid)
        for row in range(count_moves(root)):
            scores[position, tree.rows[row, ACTION]] = (1 + worths[row, EXPECTED]) / 2


@inline
def _evaluate_moves(
    tree: Tree, worths: Floats, evaluator: Evaluator, state: State, grid: Floats, first: int
) -> int:
    """Returns how many positions that took."""
    spent, count = 0, count_moves(state)
    for row in range(first, first + count):
        action = int(np.int64(tree.rows[row, ACTION]))
        tree.rows[row, END], worths[row, EXPECTED] = first + count, 0.0
        for outcome in range(3):
            if grid[action, outcome] > 0:
                worths[row, outcome] = -value_of(evaluator, state.play(action, outcome), grid)
                worths[row, EXPECTED] += grid[action, outcome] * worths[row, outcome]
                spent += 1
    return spent


@inline
def _descend(tree: Tree, worths: Floats, state: State, grid: Floats) -> tuple[State, int]:
    """To a state that has no node. `path` gets each step's node, row and outcome."""
    rows, node, depth = tree.rows, 0, 0
    while True:
        rows[node, NODE_VISITS] += 1
        reach = tree.exploration * math.sqrt(math.log(rows[node, NODE_VISITS] + 1))
        best, row = -math.inf, node
        for other in range(node, rows[node, END]):
            bound = worths[other, EXPECTED] + reach / math.sqrt(rows[other, VISITS] + 1)
            best, row = (bound, other) if bound > best else (best, row)
        rows[row, VISITS] += 1
        outcome = outcome_of(rows[row, ACTION], grid, tree.has_odds, tree.stream)
        tree.path[3 * depth], tree.path[3 * depth + 1], tree.path[3 * depth + 2] = (
            node,
            row,
            outcome,
        )
        state, node = state.play(int(np.int64(rows[row, ACTION])), outcome), rows[row, outcome]
        depth += 1
        if node == UNSEEN:
            return state, depth


@inline
def _back_up(tree: Tree, worths: Floats, grid: Floats, depth: int, child: int) -> None:
    """Hang a new node at the end of the path, and bring the moves above it up to date."""
    for step in range(depth - 1, -1, -1):
        node, row, outcome = tree.path[3 * step], tree.path[3 * step + 1], tree.path[3 * step + 2]
        best = -math.inf
        for reply in range(child, tree.rows[child, END]):
            best = max(best, worths[reply, EXPECTED])
        chance = grid[tree.rows[row, ACTION], outcome]
        worths[row, EXPECTED] += chance * (-best - worths[row, outcome])
        tree.rows[row, outcome], worths[row, outcome], child = child, -best, node
