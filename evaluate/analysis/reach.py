"""Exact figures from only the boards that a game can reach, by following its probability forward.

A draw that marks a cell never leads back, so the boards are taken in layers, by their number of
marks. Within a layer, neutral draws pass the turn to and fro on one board, which has a closed form.
"""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from evaluate.analysis.blunders import Costs, given_away
from evaluate.analysis.result import SEATS, Result, score_of, seat_scores
from ptt_env.agent.exactness import ask_exactly, require_no_draws
from ptt_env.agent.player import Player
from ptt_env.positions.base import Positions
from ptt_env.rules.base import BAD, GOOD, LIVE, LOST, NEUTRAL, WON, State
from ptt_env.rules.moves import board_index, store
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Bools, Floats, Ints
from ptt_support.compiled import inline, kernel

AGENT, OPPONENT = range(2)
MOST_MOVES = 3_000_000  # that one layer of one grid may hold; all of 3×4 has a third of that

# Larger arrays leave the cache, and the system maps each anew, which more than doubles the time.
_BOARDS_A_LAYER = 2**16
_BOARDS_A_CALL = 2**14
_LEAST_BATCH = 64

_EMPTY = -1
_SCATTER = 0x1E3779B97F4A7C15  # a multiplier that spreads keys over the hash table


class TooManyBoards(Exception):
    """The two players together reach more boards than are worth listing."""


class Layer(NamedTuple):
    """Boards with one number of marks, in the order of their grids."""

    states: Ints  # [mover, board]: as seen by the AGENT and by the OPPONENT
    grid_index: Ints
    arrivals: Floats  # [mover, board, seat]: the chance that a marking draw leads there

    def pieces(self, count: int) -> list["Layer"]:
        """Copies of the first `count` boards, cut between grids into pieces of a handy size."""
        grid_index = self.grid_index[:count]
        cuts = np.unique(grid_index.searchsorted(grid_index[::_BOARDS_A_LAYER]))
        parts = (slice(*ends) for ends in itertools.pairwise([*cuts, count]))
        return [
            Layer(self.states[:, at].copy(), grid_index[at].copy(), self.arrivals[:, at].copy())
            for at in parts
        ]


class _Side:
    """One side's probabilities on the boards of a layer, filled in as the boards are reached."""

    def __init__(self, agent: Player, positions: Positions) -> None:
        self.agent = agent
        self.positions = positions
        self.policy = np.zeros((len(positions), positions.game.cells))
        self.passes = np.zeros(len(positions))  # the chance of a neutral draw
        self.asked = np.zeros(len(positions), np.bool_)
        self.illegal: list[int] = []  # the boards on which it has no legal move
        self.reason = ""

    def reach(self, boards: Bools) -> None:
        rows = np.flatnonzero(boards & ~self.asked)
        if len(rows) and not (self.agent.is_shipped or self.asked.any()):
            require_no_draws(self.agent, self.positions.select(rows), boards=8)  # of each layer
        size = len(boards) if self.agent.is_shipped else _BOARDS_A_CALL
        for first in range(0, len(rows), size):
            self._ask(rows[first : first + size])

    def _ask(self, rows: Ints) -> None:
        shown = rows
        if self.agent.batched and not self.agent.is_shipped:
            # A JAX function compiles for each size of batch, so repeats fill it to a power of two.
            shown = np.resize(rows, max(1 << (len(rows) - 1).bit_length(), _LEAST_BATCH))
        answers = ask_exactly(self.agent, self.positions.select(shown))
        odds = self.positions.grids, self.positions.grid_index
        _keep(answers.probabilities, rows, *odds, self.policy, self.passes)
        self.illegal += [int(rows[row]) for row in answers.faults if row < len(rows)]
        self.reason = self.reason or answers.reason
        self.asked[rows] = True


def measure_reachable_boards(
    agent: Player, opponent: Player, grid_batch: GridBatch, with_costs: bool = False
) -> Result:
    """Raises `TooManyBoards`."""
    count = len(grid_batch)
    endings = np.zeros((count, SEATS, 3))  # the chances of a win, a loss and a tie
    forfeits = np.zeros((2, count, SEATS))  # [mover]: the chance of its illegal move
    costs = []
    reason = ""
    for layer, us, them, turns in _walk(agent, opponent, grid_batch, np.arange(count), endings):
        if with_costs:
            visits = turns[AGENT].mean(axis=1)
            loss, played = given_away(us.positions, us.policy)
            cost = visits * loss
            costs.append(Costs(layer.states[AGENT], cost, cost, visits, layer.grid_index, played))
        for mover, rows in enumerate((us.illegal, them.illegal)):
            np.add.at(forfeits[mover], layer.grid_index[rows], turns[mover, rows])
        reason = reason or us.reason
    endings[:, :, LOST - WON] += forfeits[AGENT]
    endings[:, :, 0] += forfeits[OPPONENT]
    rates = endings[:, None]
    best = seat_scores(grid_batch.starting_values())
    return Result(rates, score_of(rates), best, costs, float(forfeits[AGENT].mean()), reason)


def limit_questions(
    agent: Player, opponent: Player, grid_batch: GridBatch, grids: Ints, most: list[float]
) -> None:
    """Raise `TooManyBoards` once a player has spread its answer on more than its `most` boards.

    Other answers are not counted, so that a player which picks one move is always exact.
    """
    spread = np.zeros(2)
    endings = np.zeros((len(grid_batch), SEATS, 3))
    for _, *sides, _ in _walk(agent, opponent, grid_batch, grids, endings):
        spread += [(np.count_nonzero(side.policy, axis=1) > 1).sum() for side in sides]
        if (spread > most).any():
            raise TooManyBoards


def _walk(
    agent: Player, opponent: Player, grid_batch: GridBatch, grids: Ints, endings: Floats
) -> Iterator[tuple[Layer, _Side, _Side, Floats]]:
    """Each layer of these grids, with both sides and their turns there. It fills in `endings`."""
    states = np.tile(np.array(grid_batch.game.start), (2, len(grids), 1))
    arrivals = np.repeat(np.eye(SEATS)[:, None], len(grids), axis=1)
    waiting = [Layer(states, grids, arrivals)]
    while waiting:
        layer = waiting.pop()
        us, them = _ask_layer(agent, opponent, layer, grid_batch)
        turns = np.empty_like(layer.arrivals)
        turns[AGENT] = layer.arrivals[AGENT] + them.passes[:, None] * layer.arrivals[OPPONENT]
        turns[AGENT] /= (1 - us.passes * them.passes)[:, None]
        turns[OPPONENT] = layer.arrivals[OPPONENT] + us.passes[:, None] * turns[AGENT]
        yield layer, us, them, turns
        waiting += reversed(_next_layer(layer, grid_batch, us.policy, them.policy, turns, endings))


def _ask_layer(
    agent: Player, opponent: Player, layer: Layer, grid_batch: GridBatch
) -> tuple[_Side, _Side]:
    us, them = (
        _Side(each, Positions(states, grid_batch, layer.grid_index))
        for each, states in zip((agent, opponent), layer.states, strict=True)
    )
    arrived = layer.arrivals[..., 0] + layer.arrivals[..., 1] > 0
    them.reach(arrived[OPPONENT])
    us.reach(arrived[AGENT] | (them.passes > 0))
    them.reach(us.passes > 0)
    return us, them


def _next_layer(
    layer: Layer,
    grid_batch: GridBatch,
    ours: Floats,
    theirs: Floats,
    turns: Floats,
    endings: Floats,
) -> list[Layer]:
    game = grid_batch.game
    moves = np.count_nonzero(ours) + np.count_nonzero(theirs)
    grids = 1 + np.count_nonzero(np.diff(layer.grid_index))
    if moves > MOST_MOVES * grids:
        raise TooManyBoards
    room = 2 * int(moves)
    states = np.empty((2, room, len(game.start)), np.int64)
    after = Layer(states, np.empty(room, np.int64), np.empty((2, room, SEATS)))
    most_of_a_grid = min(room, 3**game.cells)
    table = np.full(2 << most_of_a_grid.bit_length(), _EMPTY, np.int32)
    keys = np.empty(room, np.int64)
    played = game.start, grid_batch.grids, layer, (ours, theirs), turns
    return after.pieces(_spread(*played, table, keys, after, endings))


@kernel
def _keep(
    answers: Floats, rows: Ints, grids: Floats, grid_index: Ints, policy: Floats, passes: Floats
) -> None:
    """Fill in these rows: the answers scaled to a sum of 1, and the chance of a neutral draw."""
    for answer in range(len(rows)):
        row = rows[answer]
        total = 0.0
        for cell in range(policy.shape[1]):
            total += answers[answer, cell]
        scale = 1 / total if total else 0.0
        neutral = 0.0
        for cell in range(policy.shape[1]):
            chance = answers[answer, cell] * scale
            policy[row, cell] = chance
            neutral += chance * grids[grid_index[row], cell, NEUTRAL]
        passes[row] = neutral


@kernel
def _spread(
    start: State,
    grids: Floats,
    layer: Layer,
    policies: tuple[Floats, Floats],
    turns: Floats,
    table: Any,
    keys: Ints,
    after: Layer,
    endings: Floats,
) -> int:
    """Pass each board's turns on to its successors, and return how many of those are live."""
    used = 0
    first = 0  # the row of this grid's first successor
    for board in range(len(layer.grid_index)):
        grid = layer.grid_index[board]
        if board and grid != layer.grid_index[board - 1]:
            first = used
        for mover in range(2):
            state = start.load(layer.states[mover, board])
            policy = policies[mover][board]
            for cell in range(len(policy)):
                for outcome in (GOOD, BAD):
                    chance = policy[cell] * grids[grid, cell, outcome]
                    if chance == 0:
                        continue
                    seen = state.play(cell, outcome)
                    seen = seen.turned() if mover == AGENT else seen
                    if seen.result() != LIVE:
                        for seat in range(SEATS):
                            flow = chance * turns[mover, board, seat]
                            endings[grid, seat, seen.result() - WON] += flow
                        continue
                    row = _find_or_add(seen, grid, first, table, keys, after, used)
                    used += row == used
                    for seat in range(SEATS):
                        after.arrivals[1 - mover, row, seat] += chance * turns[mover, board, seat]
    return used


@inline
def _find_or_add(
    state: State, grid: int, first: int, table: Any, keys: Ints, layer: Layer, used: int
) -> int:
    """A board's row in `layer`, by a hash table with linear probing. A new one gets `used`.

    Rows before `first` are other grids', and count as empty, so one small table serves all.
    """
    key = board_index(state)
    at = key * _SCATTER >> 32 & len(table) - 1
    while table[at] >= first:
        if keys[table[at]] == key:
            return int(np.int64(table[at]))
        at = at + 1 & len(table) - 1
    table[at] = used
    keys[used] = key
    layer.grid_index[used] = grid
    store(state, layer.states[AGENT, used])
    store(state.turned(), layer.states[OPPONENT, used])
    for mover in range(2):
        for seat in range(SEATS):
            layer.arrivals[mover, used, seat] = 0.0
    return used
